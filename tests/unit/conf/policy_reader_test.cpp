#include "conf/policy_reader.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "tests/unit/conf/policies.hpp"
#include "tests/unit/topology/scratch.hpp"

namespace cohort {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string queue(const std::string& spec) { return manifest("ClusterQueue", "q", spec) + a100(); }

std::string refusal(const std::string& text) {
  return refusalOf([&] { policyOf(text); });
}

Amount nominalOf(const std::string& written, const std::string& resource) {
  const Policy policy = policyOf(queue(quota("nominalQuota: " + written, resource))).policy;
  return policy.queues.at(0).resourceGroups.at(0).flavors.at(0).quotas.at(0).nominal;
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(PolicyReader, ReadsEveryFieldOfAQueue) {
  const LoadedPolicy loaded = policyOf(
      queue("cohortName: all, queueingStrategy: StrictFIFO, stopPolicy: Hold, fairSharing: {weight: 500m}, "
            "flavorFungibility: {whenCanBorrow: TryNextFlavor, preference: PreemptionOverBorrowing}, "
            "preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any, "
            "borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: -3}}, " +
            quota("nominalQuota: 8, borrowingLimit: 2, lendingLimit: 4", "nvidia.com/gpu")));
  EXPECT_THAT(loaded.warnings, IsEmpty());
  const ClusterQueue& read = loaded.policy.queues.at(0);
  EXPECT_EQ(std::tie(read.parent, read.strictFifo, read.stopPolicy, read.weight),
            std::tuple("all", true, StopPolicy::Hold, 0.5));
  EXPECT_EQ(std::tie(read.whenCanBorrow, read.preference),
            std::tuple(Search::TryNextFlavor, Preference::PreemptionOverBorrowing));
  EXPECT_EQ(std::tie(read.withinClusterQueue, read.reclaimWithinCohort, read.borrowWithinCohort,
                     read.maxPriorityThreshold),
            std::tuple(Preempts::LowerPriority, Preempts::Any, Preempts::LowerPriority, -3));
  const Quota& gpus = read.resourceGroups.at(0).flavors.at(0).quotas.at(0);
  EXPECT_EQ(std::tie(gpus.resource, gpus.nominal, gpus.borrowingLimit, gpus.lendingLimit),
            std::tuple("gres/gpu", 8, 2, 4));
}

TEST(PolicyReader, RefusesAnUnknownFieldOfItsOwnKindsOnly) {
  const auto refusal = [](const std::string& text) { return refusalOf([&] { policyOf(text); }); };
  EXPECT_EQ(refusal(settingsOf("mod: Observe")), "p.yaml:2: unknown field 'mod'; did you mean 'mode'?");
  EXPECT_THAT(refusal(settingsOf("queues: [{name: q, colour: red}]")), HasSubstr("the fields are name, "));
  EXPECT_THAT(refusal("{apiVersion: slurm-cohort/v1, kind: Settings, specs: {}}"),
              HasSubstr("did you mean 'spec'?"));
  EXPECT_THAT(policyOf(queue("colour: red")).warnings, ElementsAre(HasSubstr("unknown field 'colour'")));
  EXPECT_THAT(parseAcceptedPolicy({{"p.yaml", settingsOf("mod: Observe")}}).warnings,
              ElementsAre(HasSubstr("'mod'")));
}

TEST(PolicyReader, ReadsSettings) {
  const Settings settings =
      parsePolicy(
          {{"etc/p.yaml",
            queue("") +
                settingsOf(
                    "placement: BestFit, victimOrder: LeastLostWork, mode: Observe, metricsFile: m.prom, "
                    "reclaimPatience: 1:30, otherPreemptType: preempt/qos, nonRequeueableJobs: NeverBorrow, "
                    "defaultTopology: {mode: unconstrained}, hwloc: [{nodes: 'n[1-2]', file: /x.xml}], "
                    "queues: [{name: q, defaultTopology: {mode: required, level: rack}}]")}})
          .policy.settings;
  EXPECT_EQ(std::tie(settings.placement, settings.victimOrder, settings.observeOnly,
                     settings.onlyRequeueableBorrow),
            std::tuple(Strategy::MostAllocated, VictimOrder::LeastLostWork, true, true));
  EXPECT_EQ(std::tie(settings.metricsFile, settings.reclaimPatience, settings.otherPreemptType),
            std::tuple("etc/m.prom", 90, "preempt/qos"));
  EXPECT_EQ(settings.jobDefaults.topology, TopologyRequest{.implicit = true});
  EXPECT_EQ(settings.jobDefaults.queueTopology.at("q"),
            (TopologyRequest{.mode = Mode::Required, .level = "rack", .implicit = true}));
  EXPECT_THAT(settings.hwloc.at(0).nodes, ElementsAre("n1", "n2"));
}

TEST(PolicyReader, ReadsQuantitiesAsKubernetesDoes) {
  for (const char* eight : {"8", "'8'", "8000m", "8.0", "+8", "0.008k", "8e0", "80E-1", "8.9"})
    EXPECT_EQ(nominalOf(eight, "cpu"), 8) << eight;
  EXPECT_EQ(nominalOf("1.5Gi", "memory"), 1536);
  EXPECT_EQ(nominalOf("32G", "memory"), 30517);
  EXPECT_EQ(nominalOf("1000000000Ei", "memory"), kMostAmount);
  for (const char* bad : {"8 GPUs", "1.2.3", "32GB", "e3", "1e", "0x10", "''", ".inf"})
    EXPECT_THAT(refusal(queue(quota(std::string("nominalQuota: ") + bad))), HasSubstr("must be a quantity"))
        << bad;
}

TEST(PolicyReader, TakesAnyLineEnding) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    EXPECT_TRUE(policyOf("# ours" + end + "apiVersion: slurm-cohort/v1" + end + "kind: Settings" + end +
                         "spec: {mode: Observe}")
                    .policy.settings.observeOnly);
  }
}

TEST(PolicyReader, ReadsOlderSpellings) {
  const Policy policy = policyOf(R"(
{apiVersion: kueue.x-k8s.io/v1beta1, kind: ClusterQueue, metadata: {name: q},
 spec: {cohort: c, flavorFungibility: {whenCanPreempt: Preempt}}}
---
{apiVersion: kueue.x-k8s.io/v1alpha1, kind: Cohort, metadata: {name: c}, spec: {parent: root}}
---
{apiVersion: config.kueue.x-k8s.io/v1beta1, kind: Configuration, fairSharing: {enable: true}}
)")
                            .policy;
  EXPECT_EQ(policy.queues.at(0).parent, "c");
  EXPECT_EQ(policy.queues.at(0).whenCanPreempt, Search::MayStopSearch);
  EXPECT_EQ(policy.cohorts.at(0).parent, "root");
  EXPECT_EQ(policy.fairStrategies.size(), 2);
}

TEST(PolicyReader, RefusesWithTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {queue("queueingStrategy: StrictFifo"), "did you mean 'StrictFIFO'?"},
      {queue(quota("nominalQuota: -1")), "must not be negative"},
      {queue(quota("nominalQouta: 1")), "did you mean 'nominalQuota'?"},
      {queue(quota("nominalQuota: '${GPUS}'")), "unexpanded variable"},
      {queue(quota("nominalQuota: 1, lendingLimit: 2")), "must not exceed its nominalQuota"},
      {queue(quota("nominalQuota: 1", "cpu", "a10")), "no ResourceFlavor named 'a10'; did you mean 'a100'?"},
      {queue("resourceGroups: [{coveredResources: [cpu], flavors: [{name: a100, resources: []}]}]"),
       "lacks a quota"},
      {queue("fairSharing: {weight: 1n}"), "must be 0 or a quantity above"},
      {queue("flavorFungibility: {preference: BorrowingOverPreemption}"), "both to be TryNextFlavor"},
      {queue("preemption: {borrowWithinCohort: {policy: LowerPriority}}"), "other than Never"},
      {queue("cohortName: a, cohortName: b"), "appears twice"},
      {queue("cohortName: 'a b'"), "must not contain spaces"},
      {manifest("ResourceFlavor", "f", "topologyName: t"), "needs nodeLabels"},
      {settingsOf("reclaimPatience: 5m"), "must be minutes"},
      {"a: 1\n\tb: 2", "indent with spaces"},
      {"a:\u00a01\nb: 2", "no-break space"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(refusal(text), testing::AllOf(StartsWith("p.yaml:2: "), HasSubstr(cause))) << text;
  }
}

TEST(PolicyReader, RefusesWhatOnlyTheWholeShows) {
  EXPECT_THAT(refusal("# nothing\n"), HasSubstr("holds no manifest"));
  EXPECT_THAT(refusal(manifest("ClusterQueue", "q", quota("nominalQuota: 1")) +
                      manifest("ClusterQueue", "r", quota("nominalQuota: 1", "cpu", "spot"))),
              HasSubstr("no ResourceFlavor named 'a100' (also missing: 'spot')"));
  EXPECT_THAT(refusal(manifest("ClusterQeue", "q")), HasSubstr("did you mean 'ClusterQueue'?"));
  EXPECT_EQ(refusal(queue("") + queue("")), "p.yaml:7: ClusterQueue 'q' is already defined at p.yaml:1");
  EXPECT_THAT(refusal(manifest("Cohort", "a", "parentName: b") + manifest("Cohort", "b", "parentName: a")),
              HasSubstr("form a loop: a -> b -> a"));
}

TEST(PolicyReader, WarnsOfWhatItIgnoresOrMayMisread) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {queue("preemtion: {}"), "did you mean 'preemption'?"},
      {queue("admissionChecks: [x]"), "no meaning in Slurm"},
      {queue(quota("nominalQuota: 1", "pods")), "no counterpart in Slurm"},
      {queue(quota("nominalQuota: 1", "gpu")), "did you mean 'gres/gpu'?"},
      {queue(quota("nominalQuota: 32G", "memory")), "Slurm's 32G is written 32Gi"},
      {queue(quota("nominalQuota: 4096", "memory")), "is in bytes"},
      {queue(quota("nominalQuota: 1500m", "cpu")), "rounded down to 1"},
      {manifest("Workload", "q"), "'Workload' of kueue.x-k8s.io has no meaning"},
  };
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(policyOf(text).warnings, ElementsAre(HasSubstr(cause))) << text;
}

TEST(PolicyReader, RefusesInputBeyondItsLimits) {
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 30; ++i) {
    const std::string name = "a" + std::to_string(i);
    laughs += name + ": &" + name + " [" + repeated("*a" + std::to_string(i - 1) + ", ", 8) + "x]\n";
  }
  EXPECT_THAT(refusal(laughs), HasSubstr("with its aliases expanded"));
  EXPECT_THAT(refusal("a: &a [*a]"), HasSubstr("contains it"));
  EXPECT_THAT(refusal(repeated("[", 100'000)), HasSubstr("nested deeper"));
  EXPECT_THAT(refusal(repeated("- ", 100'000) + "x"), HasSubstr("nested deeper"));
  EXPECT_THAT(refusalOf([] { readPolicyFiles("/dev/zero"); }), HasSubstr("larger than the limit of 16 MiB"));
}

TEST(PolicyReader, ReadsTheFolderBesideCohortYaml) {
  const Scratch scratch;
  std::filesystem::create_directory(scratch.path() / "cohort.d");
  const auto main = scratch.write("cohort.yaml", manifest("ClusterQueue", "q", quota("nominalQuota: 1")));
  scratch.write("cohort.d/flavors.yaml", "\xEF\xBB\xBF" + a100());
  scratch.write("cohort.d/.#flavors.yaml", "[");
  scratch.write("topology.yaml", "[");
  EXPECT_EQ(parsePolicy(readPolicyFiles(main)).policy.flavors.size(), 1);
  EXPECT_EQ(readPolicyFiles(scratch.path()).size(), 2);
}

TEST(PolicyReader, FindsNothingToSayOfTheExamples) {
  for (const auto& entry : std::filesystem::directory_iterator(COHORT_SOURCE_DIR "/conf/examples")) {
    const LoadedPolicy loaded = parsePolicy(readPolicyFiles(entry.path()));
    EXPECT_GE(loaded.policy.queues.size(), 2);
    EXPECT_THAT(loaded.warnings, IsEmpty());
  }
}

TEST(Text, FollowsSlurmsForms) {
  EXPECT_EQ(parseDuration("10"), 600);
  EXPECT_EQ(parseDuration("10:00"), 600);
  EXPECT_EQ(parseDuration("1-2"), 26 * 3600);
  EXPECT_EQ(parseDuration("1:2:3:4"), std::nullopt);
  EXPECT_EQ(formatDuration(93'900), "1-02:05:00");
  EXPECT_EQ(formatAmount(kMemory, 1536), "1.5G");
  EXPECT_EQ(printable("a\n\x1b[2J"), "a\\x0a\\x1b[2J");
  EXPECT_EQ(printable("\xed\xa0\x80\xc0\xaf\xf0\x9f"), "\\xed\\xa0\\x80\\xc0\\xaf\\xf0\\x9f");
  EXPECT_EQ(printable("é€\xc2\x9b\xe9"), "é€\\xc2\\x9b\\xe9");
}

}  // namespace
}  // namespace cohort
