#include "job/gres.hpp"

#include <gtest/gtest.h>

namespace cohort {
namespace {

TEST(Gres, ReadsTheFormsOfEveryRelease) {
  for (const char* text :
       {"gres:gpu:2", "gres/gpu:2", "gres/gpu=2", "gpu:2", "cpu=4,gres/gpu=2,license/x=1"}) {
    EXPECT_EQ(parseGres(text), (Resources{{"gres/gpu", 2}})) << text;
  }
  EXPECT_EQ(parseGres("gres:gpu"), (Resources{{"gres/gpu", 1}}));
  EXPECT_EQ(parseGres("gres:bandwidth:2K,gres:gpu:0"), (Resources{{"gres/bandwidth", 2048}}));
  EXPECT_EQ(parseGres(",:,="), Resources{});
}

TEST(Gres, CountsATypeUnderBothNames) {
  EXPECT_EQ(parseGres("gres:gpu:a100:2,gres/gpu:h100"),
            (Resources{{"gres/gpu", 3}, {"gres/gpu:a100", 2}, {"gres/gpu:h100", 1}}));
  EXPECT_EQ(parseGres("gres:gpu:1g.5gb=3"), (Resources{{"gres/gpu", 3}, {"gres/gpu:1g.5gb", 3}}));
  EXPECT_EQ(parseGres("gres:gpu:2080:1"), (Resources{{"gres/gpu", 1}, {"gres/gpu:2080", 1}}));
}

TEST(Gres, ReadsEverySuffixThatSlurmDoes) {
  EXPECT_EQ(
      parseGres("a:10GB,b:10GiB,c:10g,d:3kb"),
      (Resources{
          {"gres/a", 10'000'000'000}, {"gres/b", 10LL << 30}, {"gres/c", 10LL << 30}, {"gres/d", 3000}}));
  EXPECT_EQ(parseGres("gpu:40gb:2"), (Resources{{"gres/gpu", 2}, {"gres/gpu:40gb", 2}}));
  EXPECT_EQ(parseGres("gpu:9999999999P"), (Resources{{"gres/gpu", kMostAmount}}));
}

TEST(Gres, OfTwoRequestsForTheSameTheLaterCounts) {
  EXPECT_EQ(parseGresRequest("gres:gpu:4,gres:gpu:2"), (Resources{{"gres/gpu", 2}}));
  EXPECT_EQ(parseGresRequest("gpu:a:1,gpu:b:1"), parseGres("gpu:a:1,gpu:b:1"));
  EXPECT_EQ(parseGres("gpu:4,gpu:2"), (Resources{{"gres/gpu", 6}}));
}

}  // namespace
}  // namespace cohort
