#include "conf/published.hpp"

#include <gmock/gmock.h>

#include "conf/observation.hpp"
#include "conf/policy_history.hpp"
#include "tests/unit/conf/policies.hpp"
#include "tests/unit/topology/scratch.hpp"

namespace cohort {
namespace {

using testing::HasSubstr;
using testing::Not;

std::vector<InputFile> owning(int gpus, const std::string& more = "") {
  return policyOf(a100() +
                  manifest("ClusterQueue", R"('q"\é')", quota("nominalQuota: " + std::to_string(gpus))) +
                  more)
      .manifests;
}

Amount quotaOf(const PolicyHistory& history, std::size_t version) {
  return history.policyOf(history.versions().at(version))
      .queues.at(0)
      .resourceGroups.at(0)
      .flavors.at(0)
      .quotas.at(0)
      .nominal;
}

TEST(PolicyHistory, GainsAVersionOnlyWhenThePolicyChanges) {
  PolicyHistory history;
  EXPECT_TRUE(history.add(100, owning(8), {}));
  EXPECT_FALSE(history.add(200, owning(8, "# A comment.\n"), {}));
  EXPECT_TRUE(history.add(300, owning(16), {}));
  EXPECT_TRUE(history.add(400, owning(16), {{R"(q"\é)", "research"}}));

  const PolicyHistory read = PolicyHistory::parse({"h", history.text()});
  ASSERT_EQ(read.versions().size(), 3);
  EXPECT_EQ(std::tuple(read.versions()[1].since, quotaOf(read, 0), quotaOf(read, 1)), std::tuple(300, 8, 16));
  EXPECT_EQ(read.policyOf(read.versions()[2]).queues[0].parent, "research");
  EXPECT_FALSE(read.isCut());

  const PolicyHistory newest = PolicyHistory::parse({"h", history.text(1)});
  EXPECT_EQ(std::tuple(newest.isCut(), newest.versions().size(), quotaOf(newest, 0)),
            std::tuple(true, 1, 16));
}

TEST(PolicyHistory, HoldsNothingButThePolicy) {
  PolicyHistory history;
  history.add(0,
              owning(8, "{apiVersion: v1, kind: Secret, data: hush}\n---\n# hush\n" +
                            manifest("Cohort", "c, annotations: {a: hush}")),
              {});
  EXPECT_THAT(history.text(), Not(HasSubstr("hush")));
}

TEST(PolicyHistory, NamesADamagedLine) {
  EXPECT_EQ(refusalOf([] {
              PolicyHistory::parse({"h", "slurm-cohort history 1\npolicy\t5\t0\n"});
            }),
            "h:2: the line is damaged");
}

TEST(Published, ItemsStandBesideTheSitesOwnParameters) {
  const Observation observation{7, {{"q", {1, 2, 3, 4, 5, 6}}}};
  const std::string parameters =
      "own=1," + publishedItem(kPublishedObservation, observationText(observation));
  EXPECT_EQ(parseObservation(findPublished(parameters, kPublishedObservation).value_or(InputFile())),
            observation);
  EXPECT_FALSE(findPublished(parameters, kPublishedPolicies));
  EXPECT_EQ(withoutPublished(parameters), "own=1");
  EXPECT_THROW(findPublished(parameters.substr(0, 50), kPublishedObservation), InputError);
}

TEST(ReadInput, RefusesALargeFileBeforeReadingIt) {
  const Scratch scratch;
  const auto path = scratch.write("sparse", "");
  std::filesystem::resize_file(path, std::size_t{1} << 36);
  EXPECT_THAT(refusalOf([&] { readInput(path, std::size_t{1} << 35); }), HasSubstr("the limit of 32768 MiB"));
}

}  // namespace
}  // namespace cohort
