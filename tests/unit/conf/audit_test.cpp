#include "conf/audit/audit.hpp"

#include <gmock/gmock.h>

#include "tests/unit/conf/policies.hpp"

namespace cohort {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string team(const std::string& name, const std::string& fields = "nominalQuota: 8") {
  return manifest("ClusterQueue", name, "preemption: {reclaimWithinCohort: Any}, " + quota(fields));
}

// Two teams that own one node each.
class Audit : public testing::Test {
 protected:
  std::vector<std::string> warnings() {
    LoadedPolicy loaded = policyOf(policy);
    adoptCohorts(loaded.policy, {{"vision", partitions[0].qos}, {"speech", partitions[1].qos}});
    config.nodes = nodes;
    config.partitions = partitions;
    return audit(loaded.policy, loaded.origins, Levels(loaded.policy, 1, false), config);
  }

  std::string policy = a100() + team("vision") + team("speech");
  std::vector<Node> nodes{{"n1", {"a100"}, {{"gres/gpu", 8}}}, {"n2", {"a100"}, {{"gres/gpu", 8}}}, {"cpu1"}};
  std::vector<Partition> partitions{{"vision", "research", {true, true, true}, true, 1, false, "REQUEUE"},
                                    {"speech", "research", {true, true, true}, true, 1, false, "CANCEL"}};
  SlurmConfig config{{}, {}, "select/cons_tres_cohort", "priority/cohort", "preempt/cohort"};
};

TEST_F(Audit, IsSilentWhenAllAgree) { EXPECT_THAT(warnings(), IsEmpty()); }

TEST_F(Audit, FindsAQueueWithoutAPartition) {
  partitions[1].name = "speach";
  EXPECT_THAT(
      warnings(),
      ElementsAre("p.yaml:7: the queue 'speech' has no partition of that name; did you mean 'speach'?"));
}

TEST_F(Audit, FindsAFlavorWithoutNodes) {
  partitions[0].nodes = {false, false, true};
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("the partition 'vision' has no node of the flavor 'a100'")));
  nodes[0].features = nodes[1].features = {};
  EXPECT_THAT(warnings(),
              ElementsAre("p.yaml:1: the flavor 'a100' has no nodes: none has the feature 'a100'"));
}

TEST_F(Audit, AddsUpTheQuotasOfQueuesAndCohorts) {
  policy += manifest("Cohort", "research", quota("nominalQuota: 1"));
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("add up to 17, but its nodes have 16")));
}

TEST_F(Audit, ComparesPriorityTiersWithinATreeOnly) {
  partitions[1].priorityTier = 2;
  partitions[1].qos = "other";
  EXPECT_THAT(warnings(), IsEmpty());
  policy += manifest("Cohort", "other", "parentName: research");
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("differ in PriorityTier (1 and 2)")));
}

TEST_F(Audit, FindsPartitionSettingsThatDefeatThePolicy) {
  partitions[0].oversubscribes = true;
  partitions[0].preemptMode = "GANG,SUSPEND";
  partitions[0].qosGrpTres = partitions[1].qosGrpTres = "gres/gpu=16";
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("OverSubscribe"), HasSubstr("PreemptMode=GANG,SUSPEND"),
                                      HasSubstr("GrpTRES=gres/gpu=16")));
}

TEST_F(Audit, NeedsNoPreemptPluginToObserve) {
  config.preemptType = "preempt/qos";
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("needs PreemptType=preempt/cohort")));
  policy += settingsOf("mode: Observe");
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(Audit, FindsAnUnknownDefaultLevel) {
  policy += settingsOf("defaultTopology: {level: rack}");
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("names the level 'rack', but the levels are level0, node")));
}

TEST_F(Audit, FindsAGuaranteeLevelThatCannotBeOwned) {
  const auto warningsFor = [](const std::string& level) {
    const LoadedPolicy loaded = policyOf(settingsOf("guaranteeLevel: " + level));
    return audit(loaded.policy, loaded.origins, Levels(loaded.policy, 1, true));
  };
  EXPECT_THAT(warningsFor("level0"), IsEmpty());
  EXPECT_THAT(warningsFor("rack"), ElementsAre(HasSubstr("guaranteeLevel names the level 'rack'")));
  EXPECT_THAT(warningsFor("socket"), ElementsAre(HasSubstr("only whole nodes")));
}

TEST_F(Audit, FindsALimitWithoutACohort) {
  policy = a100() + team("vision", "nominalQuota: 8, lendingLimit: 4");
  EXPECT_THAT(warnings(), IsEmpty());
  partitions[0].qos = "";
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("'lendingLimit' has no effect")));
}

TEST_F(Audit, FindsAQueueThatLendsAndCannotReclaim) {
  const auto lender = [](const std::string& fields) {
    return a100() + team("vision") + manifest("ClusterQueue", "speech", quota(fields));
  };
  policy = lender("nominalQuota: 8");
  EXPECT_THAT(warnings(),
              ElementsAre(HasSubstr("'speech' lends its quota to the cohort 'research' and cannot")));
  policy = lender("nominalQuota: 8, lendingLimit: 0");
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(Audit, FindsGpusWithoutCpus) {
  const LoadedPolicy loaded = policyOf(a100() + manifest("ClusterQueue", "q", R"(resourceGroups: [{
    coveredResources: [cpu, gres/gpu],
    flavors: [{name: a100, resources: [{name: cpu, nominalQuota: 0}, {name: gres/gpu, nominalQuota: 8}]}]}])"));
  EXPECT_THAT(audit(loaded.policy, loaded.origins), ElementsAre(HasSubstr("a cpu quota of 0")));
}

TEST_F(Audit, CutsARepeatedWarningShort) {
  for (int i = 0; i < 25; ++i) policy += team("q" + std::to_string(i), "nominalQuota: 0");
  ASSERT_EQ(warnings().size(), 10);
  EXPECT_THAT(warnings().back(), testing::EndsWith("(and 15 more like it)"));
}

}  // namespace
}  // namespace cohort
