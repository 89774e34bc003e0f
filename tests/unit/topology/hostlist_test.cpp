#include "topology/hostlist.hpp"

#include <gtest/gtest.h>

namespace cohort {
namespace {

using Names = std::vector<std::string>;

std::string refusal(const std::string& list) {
  try {
    expandHostlist(list);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Hostlist, ExpandsInTheOrderWritten) {
  EXPECT_EQ(expandHostlist("gpu[09-10,05], a"), (Names{"gpu09", "gpu10", "gpu05", "a"}));
  EXPECT_EQ(expandHostlist("r[1-2]n[1-2]"), (Names{"r1n1", "r1n2", "r2n1", "r2n2"}));
  EXPECT_EQ(expandHostlist("switch.2.[1-2]"), (Names{"switch.2.1", "switch.2.2"}));
  EXPECT_EQ(expandHostlist(""), Names{});
}

TEST(Hostlist, CompressesSortedAndWithoutRepeats) {
  EXPECT_EQ(compressHostlist(Names{"n03", "n01", "n02", "n01", "login"}), "login,n[01-03]");
  EXPECT_EQ(compressHostlist(Names{}), "");
}

TEST(Hostlist, RefusesWithTheCauseAndPrintsNothing) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"n[1-4", "do not match"},
      {"n1]", "do not match"},
      {"n[[1]]", "do not match"},
      {"n[4-1]", "runs backwards"},
      {"n[]", "numbers and ranges"},
      {"n[a-c]", "numbers and ranges"},
      {"n[1,]", "numbers and ranges"},
      {"n[1-99999999999999999999]", "numbers and ranges"},
      {"n[1-99999]", "65536"},
      {"a[1-9999]b[1-9999]c[1-9999]", "limit of 1000000"},
      {"n\xC2\xA0"
       "1",
       "ASCII"},
      {std::string(300, 'n'), "longer than"}};
  testing::internal::CaptureStderr();
  for (const auto& [list, cause] : cases) EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, refusal(list));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace cohort
