#include <gmock/gmock.h>

#include <cstdlib>
#include <sstream>

#include "conf/audit/audit.hpp"
#include "conf/audit/slurm_names.hpp"
#include "conf/state_file.hpp"
#include "conf/usage_file.hpp"
#include "core/teams/loan_calendar.hpp"
#include "core/teams/queue_chooser.hpp"
#include "tests/unit/conf/policies.hpp"

namespace cohort {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::StartsWith;

constexpr Time kJanuary18 = 1'800'230'400;  // 2027, at midnight UTC.
constexpr Time kDay = 86400;

std::string teamsRefusal(const std::string& text) {
  return refusalOf([&] { policyOf(text); });
}

std::string queues(std::initializer_list<std::string> names) {
  std::string text;
  for (const std::string& name : names) {
    text += manifest("ClusterQueue", name,
                     "cohortName: all, preemption: {reclaimWithinCohort: Any}, " + quota("nominalQuota: 16"));
  }
  return text + a100();
}

std::string configuration(const std::string& fields) {
  return "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration,\n " + fields + "}\n---\n";
}

std::string loan(const std::string& name, const std::string& spec) {
  return "{apiVersion: slurm-cohort/v1, kind: Loan, metadata: {name: " + name + "},\n spec: {" + spec +
         "}}\n---\n";
}

std::string gpuLoan(const std::string& name, int gpus, const std::string& fields) {
  return loan(name, "flavor: a100, resources: {gres/gpu: " + std::to_string(gpus) + "}, " + fields);
}

const std::map<std::string, std::string> kAccounts{{"science", "root"},
                                                   {"physics", "science"},
                                                   {"lattice", "physics"},
                                                   {"biology", "science"},
                                                   {"art", "root"}};

QueueChooser chooserOf(const std::string& settings) {
  return {
      policyOf(queues({"science", "Physics", "general", "scavenger", "cpu"}) + settingsOf(settings)).policy,
      kAccounts};
}

TEST(QueueChooser, GoesByPartitionUnlessToldOtherwise) {
  const QueueChooser chooser = chooserOf("");
  EXPECT_EQ(chooser.queueOf("cpu", "physics", "scavenger"), "cpu");
  EXPECT_EQ(chooser.queueOf("gpu", "physics", "scavenger"), "");
  EXPECT_EQ(chooser.queueOf("physics", "", ""), "");
  EXPECT_TRUE(chooser.governs("cpu"));
  EXPECT_FALSE(chooser.governs("gpu"));
}

TEST(QueueChooser, TakesAMatchThenTheNearestAccountThenTheDefault) {
  const QueueChooser chooser = chooserOf(R"(queueBy: Account, partitions: [gpu, ckpt], defaultQueue: general,
    queues: [{name: scavenger, match: [{qos: [scavenger]}, {partitions: [ckpt], accounts: [physics, biology]}]}])");
  EXPECT_EQ(chooser.queueOf("gpu", "lattice", "normal"), "Physics");
  EXPECT_EQ(chooser.queueOf("gpu", "LATTICE", "normal"), "Physics");
  EXPECT_EQ(chooser.queueOf("gpu", "biology", "normal"), "science");
  EXPECT_EQ(chooser.queueOf("gpu", "art", "normal"), "general");
  EXPECT_EQ(chooser.queueOf("gpu", "", ""), "general");
  EXPECT_EQ(chooser.queueOf("gpu", "lattice", "Scavenger"), "scavenger");
  EXPECT_EQ(chooser.queueOf("ckpt", "lattice", "normal"), "scavenger");
  EXPECT_EQ(chooser.queueOf("ckpt", "science", "normal"), "science");
  EXPECT_EQ(chooser.queueOf("debug", "physics", "normal"), "");
  EXPECT_EQ(chooser.queueOf("debug", "physics", "scavenger"), "scavenger");
}

TEST(QueueChooser, TakesTheFirstMatchHoweverNearTheAccount) {
  const QueueChooser chooser = chooserOf(
      "queues: [{name: general, match: {accounts: science, qos: long}}, {name: cpu, match: {qos: [long, "
      "short]}},"
      " {name: scavenger, match: {accounts: lattice}}]");
  EXPECT_EQ(chooser.queueOf("gpu", "lattice", "long"), "general");
  EXPECT_EQ(chooser.queueOf("gpu", "lattice", "short"), "cpu");
  EXPECT_EQ(chooser.queueOf("gpu", "lattice", "normal"), "scavenger");
}

TEST(QueueChooser, LetsNobodyPastWithAnotherName) {
  EXPECT_EQ(chooserOf("queueBy: Account").queueOf("cpu", "art", "scavenger"), kLacksQueue);
  EXPECT_EQ(chooserOf("queueBy: QOS").queueOf("cpu", "physics", "normal"), kLacksQueue);
  EXPECT_EQ(chooserOf("queueBy: QOS").queueOf("cpu", "art", "scavenger"), "scavenger");
}

TEST(QueueChooser, SurvivesALoopOfAccounts) {
  const QueueChooser chooser(policyOf(queues({"c"}) + settingsOf("queueBy: Account")).policy,
                             {{"a", "b"}, {"b", "a"}});
  EXPECT_EQ(chooser.queueOf("gpu", "a", ""), kLacksQueue);
}

TEST(TeamsPolicy, ReadsEveryField) {
  const LoadedPolicy loaded = policyOf(
      manifest("ClusterQueue", "q",
               "admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}, " +
                   quota("nominalQuota: 56", "example.com/slices")) +
      a100() +
      manifest("LocalQueue", "bob", "clusterQueue: q, fairSharing: {weight: 500m}, stopPolicy: Hold") +
      settingsOf(
          "usageHalfLife: 7-0, usageWeight: 0.5, queueOrder: Multifactor, quotaFollowsCapacity: true, "
          "queues: [{name: q, userPreemption: true, maxBorrowTime: '4:00:00', minRuntime: UNLIMITED}]") +
      configuration(
          R"(admissionFairSharing: {usageHalfLifeTime: 1h30m, resourceWeights: {nvidia.com/gpu: 10}},
        resources: {quotaCheckStrategy: IgnoreUndeclared, transformations: [
          {input: nvidia.com/mig-1g.10gb, strategy: Replace, outputs: {example.com/slices: 1}},
          {input: gres/shard, outputs: {memory: 2Gi}}]})"));
  EXPECT_THAT(loaded.warnings, IsEmpty());
  const Policy& policy = loaded.policy;
  const Settings& settings = policy.settings;
  EXPECT_EQ(std::tie(settings.usageHalfLife, settings.usageWeight, settings.ordersByMultifactor,
                     settings.quotaFollowsCapacity, settings.minRuntime.at("q"), policy.ignoresUndeclared),
            std::tuple(7 * kDay, 0.5, true, true, kNever, true));
  const ClusterQueue& queue = policy.queues.at(0);
  const LocalQueue& bob = queue.localQueues.at("bob");
  EXPECT_EQ(std::tie(queue.usageBasedAdmission, queue.userPreemption, queue.maxBorrowTime, bob.weight,
                     bob.stopPolicy),
            std::tuple(true, true, 4 * 3600, 0.5, StopPolicy::Hold));
  EXPECT_THAT(queue.resourceGroups.at(0).coveredResources, ElementsAre("example.com/slices"));
  const AdmissionFairSharing sharing = policy.admissionFairSharing.value_or(AdmissionFairSharing{});
  EXPECT_EQ(std::tie(sharing.usageHalfLife, sharing.samplingInterval), std::tuple(5400, 300));
  EXPECT_THAT(sharing.resourceWeights, ElementsAre(Pair("gres/gpu", 10), Pair("memory", 0)));
  ASSERT_EQ(policy.transformations.size(), 2);
  EXPECT_EQ(policy.transformations[0].input, "gres/gpu:1g.10gb");
  EXPECT_TRUE(policy.transformations[0].replacesInput);
  EXPECT_THAT(policy.transformations[1].outputs, ElementsAre(Pair("memory", 2048)));
}

TEST(TeamsPolicy, RefusesWithTheLineAndTheCause) {
  const auto transformations = [](const std::string& list) {
    return configuration("resources: {transformations: [" + list + "]}");
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {settingsOf("queueBy: Qos"), "did you mean 'QOS'?"},
      {settingsOf("queueBy: Account, defaultQueue: visoin"), "did you mean 'vision'?"},
      {settingsOf("queueBy: Account, partitions: []"), "'partitions' is empty"},
      {settingsOf("queues: [{name: visoin, match: [{qos: [x]}]}]"), "no ClusterQueue named 'visoin'"},
      {settingsOf("queues: [{name: vision, match: [{account: [x]}]}]"), "did you mean 'accounts'?"},
      {settingsOf("queues: [{name: vision, match: [{accounts: }]}]"), "'accounts' is empty"},
      {settingsOf("usageHalfLife: 168h"), "must be minutes"},
      {settingsOf("usageWeight: -1"), "must not be negative"},
      {configuration("admissionFairSharing: {usageHalfLifeTime: 10}"), "such as 168h"},
      {configuration("admissionFairSharing: {usageSamplingInterval: 0s}"), "longer than 0"},
      {transformations("{input: cpu, outputs: {gres/a: 1}}, {input: gres/a, outputs: {cpu: 1}}"),
       "form a cycle: cpu -> gres/a -> cpu"},
      {transformations("{input: gres/gpu, outputs: {nvidia.com/gpu: 2}}"), "cycle: gres/gpu -> gres/gpu"},
      {transformations("{input: gres/gpu}, {input: amd.com/gpu}"), "appears twice"},
      {transformations("{input: cpu, outputs: {x: -1}}"), "must not be negative"},
      {gpuLoan("l", 1, "from: speech, to: visoin"), "did you mean 'vision'?"},
      {gpuLoan("l", 1, "from: speech, to: speech"), "cannot lend to itself"},
      {gpuLoan("l", 1, "from: all, to: speech"), "'all' has no quota of gres/gpu"},
      {gpuLoan("l", 17, "from: speech, to: vision"), "lends 17 gres/gpu"},
      {gpuLoan("l", 1, "from: speech, to: vision, until: 2027-01-18"), "unknown field 'until'"},
      {gpuLoan("l", 1, "from: speech, to: vision, start: 2027-01-18, end: 2027-01-18"), "must lie after"},
      {loan("l", "from: speech, to: vision, flavor: a100, resources: {gpu: 1}"), "did you mean 'gres/gpu'?"},
      {loan("l", "from: speech, to: vision, flavor: h100, resources: {gres/gpu: 1}"), "in the flavor 'h100'"},
  };
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(teamsRefusal(text + queues({"speech", "vision"})),
                AllOf(StartsWith("p.yaml:2: "), HasSubstr(cause)))
        << text;
}

TEST(TeamsPolicy, WarnsOfWhatHasNoEffect) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {settingsOf("defaultQueue: q"), "unless queueBy is Account or QOS"},
      {settingsOf("usageWeight: 2"), "without 'usageHalfLife'"},
      {manifest("LocalQueue", "ann", "clusterQueue: r, stopPolicy: Hold"), "no ClusterQueue named 'r'"},
      {manifest("ClusterQueue", "r", "admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}"),
       "unless the Configuration has"},
      {configuration("resources: {transformations: [{input: gres/shard, outputs: {gres/gpu: 125m}}]}"),
       "rounded up"},
  };
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(policyOf(text + queues({"q"})).warnings, ElementsAre(HasSubstr(cause))) << text;
}

TEST(TeamsPolicy, OpensWhatWasAcceptedWhileTheseFieldsWereIgnored) {
  const std::string text = queues({"q"}) + manifest("LocalQueue", "ann", "stopPolicy: Maybe") +
                           configuration("admissionFairSharing: 3, resources: {transformations: [{}]}");
  EXPECT_NE(teamsRefusal(text), "");
  const LoadedPolicy loaded = parseAcceptedPolicy({{"p.yaml", text}});
  EXPECT_EQ(loaded.policy.queues.size(), 1);
  EXPECT_EQ(loaded.warnings.size(), 3);
}

Time startOf(const std::string& time) {
  return policyOf(gpuLoan("l", 1, "from: a, to: b, start: '" + time + "'") + queues({"a", "b"}))
      .policy.loans.at(0)
      .start;
}

TEST(Loans, HaveTimesWithAZoneOrLocalOnes) {
  setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
  for (const char* time : {"2027-01-18T00:00:00Z", "2027-01-18T00:00:00.25Z", "2027-01-17T19:00:00-05:00",
                           "2027-01-18 01:00", "2027-01-18T01:00:00", "2027-01-18 05:30:00 +0530"})
    EXPECT_EQ(startOf(time), kJanuary18) << time;
  EXPECT_EQ(startOf("2027-07-18"), kJanuary18 + 181 * kDay - 7200);
  for (const char* time :
       {"2027-02-30", "18.01.2027", "01/02/2027", "27-01-18", "2027-01-18T25:00", "2027-01-18x"})
    EXPECT_THAT(refusalOf([&] { startOf(time); }), HasSubstr("must be a time such as")) << time;

  const LoadedPolicy loaded =
      policyOf(gpuLoan("l", 1, "from: a, to: b, end: 2027-01-18 01:00") + queues({"a", "b"}));
  unsetenv("TZ");
  EXPECT_THAT(loaded.manifests.at(0).text, HasSubstr("2027-01-18T00:00:00Z"));
}

TEST(Loans, MayNotTogetherExceedAQuota) {
  const auto withSecond = [](const std::string& fields) {
    return gpuLoan("first", 10, "from: a, to: b, start: 2027-01-18T00:00Z, end: 2027-01-25T00:00Z") +
           gpuLoan("second", 10, fields) + queues({"a", "b", "c"});
  };
  EXPECT_EQ(teamsRefusal(withSecond("from: a, to: c, start: 2027-01-25T00:00Z")), "");
  EXPECT_EQ(
      teamsRefusal(withSecond("from: a, to: c, start: 2027-01-24T00:00Z")),
      "p.yaml:5: 'a' lends 20 gres/gpu of the flavor 'a100' at 2027-01-24T00:00:00Z, but its nominalQuota is "
      "16; the loans in force are 'first', 'second'");
}

TEST(Loans, MoveNominalQuotaFromTheirStartUntilTheirEnd) {
  const Policy policy =
      policyOf(gpuLoan("l", 6, "from: a, to: all, start: 2027-01-18T00:00Z, end: 2027-01-19T00:00Z") +
               queues({"a"}))
          .policy;
  const auto quotasAt = [&](Time now) {
    Policy then = policy;
    applyLoans(then, now);
    return std::pair(findQuota(then.queues.at(0), "a100", kGpu)->nominal,
                     findQuota(then.cohorts.at(0), "a100", kGpu)->nominal);
  };
  EXPECT_THAT(quotasAt(kJanuary18 - 1), Pair(16, 0));
  EXPECT_THAT(quotasAt(kJanuary18), Pair(10, 6));
  EXPECT_THAT(quotasAt(kJanuary18 + kDay), Pair(16, 0));
  EXPECT_EQ(nextLoanChange(policy, 0), kJanuary18);
  EXPECT_EQ(nextLoanChange(policy, kJanuary18), kJanuary18 + kDay);
  EXPECT_EQ(nextLoanChange(policy, kJanuary18 + kDay), kNever);
}

constexpr const char* kState = R"({"now": 100,
 "nodes": [{"name": "n1", "resources": {}}, {"name": "n2", "resources": {}}, {"name": "n3", "resources": {}}],
 "jobs": [{"id": 1, "partition": "gpu", "state": "pending", "account": "lattice", "qos": "long", "user": "ann",
           "allowedNodes": "n[2-3]", "otherPartitions": ["ckpt", "all"]}],
 "accountParents": {"lattice": "physics", "physics": null},
 "partitions": {"gpu": {"nodes": "n[1-2]"}, "ckpt": {"nodes": ["n1", "n3"]}},
 "history": {"queues": {"a": 500}, "cohorts": {}, "users": {"a": {"ann": {"gres/gpu": 0.1}}}}})";

TEST(TeamsState, BindsJobsToTheirPartitionsAndSurvivesADump) {
  const State first = parseState({"s.json", kState}).state;
  std::ostringstream dump;
  writeState(dump, first, {});
  for (State state : {first, parseState({"dump", dump.str()}).state}) {
    assignQueues(policyOf(queues({"physics"}) + settingsOf("queueBy: Account, partitions: gpu")).policy,
                 state);
    const Job& job = state.jobs.at(0);
    EXPECT_EQ(std::tie(job.user, job.variants.at(2).qos), std::tuple("ann", "long"));
    EXPECT_EQ(std::tie(job.variants[0].queue, job.variants[1].queue), std::tuple("physics", ""));
    EXPECT_THAT(*job.variants[0].allowedNodes, ElementsAre(false, true, false));
    EXPECT_THAT(*job.variants[1].allowedNodes, ElementsAre(false, false, true));
    EXPECT_THAT(*job.variants[2].allowedNodes, ElementsAre(false, true, true));
    EXPECT_EQ(state.partitionNodes.size(), 2);
    EXPECT_EQ(state.history, (History{0, {{"a", 500}}, {}, {{"a", {{"ann", {{"gres/gpu", 0.1}}}}}}}));
  }
}

TEST(TeamsState, RefusesWithTheLineAndTheCause) {
  for (const auto& [field, cause] : std::map<std::string, std::string>{
           {R"("accountParents": {"a": "b", "b": "a"})", "its own ancestor"},
           {R"("partitions": {"gpu": {"nodes": "n9"}})", "no node named 'n9'"},
           {R"("history": {"queues": {"a": -1}})", "must be a number from 0"},
           {R"("history": {"queues": {"a": "nan"}})", "must be a number from 0"}}) {
    const std::string text = "{\"nodes\": [],\n" + field + "}";
    EXPECT_THAT(refusalOf([&] {
                  parseState({"s.json", text});
                }),
                AllOf(StartsWith("s.json:2: "), HasSubstr(cause)));
  }
}

TEST(UsageFile, ReadsBackExactlyOrNotAtAll) {
  const History history{77, {{"a", 1.0 / 3}}, {{"all", 1e-300}}, {{"a", {{"ann \"x\"", {{"cpu", 2}}}}}}};
  const std::string text = usageText(history);
  EXPECT_EQ(parseUsage({"f", text}), history);
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::string changed = text;
    changed[i] ^= 1;
    EXPECT_NE(refusalOf([&] { parseUsage({"f", changed}); }), "") << i;
    EXPECT_NE(refusalOf([&] { parseUsage({"f", text.substr(0, i)}); }), "") << i;
  }
}

class AccountAudit : public testing::Test {
 protected:
  std::vector<std::string> warnings(const std::string& text) {
    const LoadedPolicy loaded = policyOf(text);
    return audit(loaded.policy, loaded.origins, Levels(loaded.policy, 1, false),
                 {nodes, partitions, "select/cons_tres_cohort", "priority/cohort", "preempt/cohort", true,
                  &accounting});
  }

  std::vector<Node> nodes{{"n1", {"a100"}, {{"gres/gpu", 64}}}};
  std::vector<Partition> partitions{{"gpu", "", {true}, true, 1, false, "REQUEUE"}};
  Accounting accounting{.accountParents = kAccounts, .qos = {{"normal", {}}, {"scavenger", {}}}};
  std::string site =
      settingsOf(
          "queueBy: Account, defaultQueue: general, queues: [{name: spare, match: {qos: scavenger}}]") +
      queues({"physics", "general", "spare"});
};

TEST_F(AccountAudit, IsSilentWhenEveryQueueGetsJobs) { EXPECT_THAT(warnings(site), IsEmpty()); }

TEST_F(AccountAudit, FindsNamesThatSlurmLacks) {
  EXPECT_THAT(warnings(site + queues({"biolgy"})),
              ElementsAre(HasSubstr("'biolgy' has no account of that name; did you mean 'biology'?")));
  EXPECT_THAT(warnings(settingsOf("partitions: [gpu, gpus]") + queues({"gpu"})),
              ElementsAre("p.yaml:2: there is no partition named 'gpus'; did you mean 'gpu'?"));
  const auto refusalOfMatch = [&](const std::string& match) {
    const Origins origins =
        policyOf(settingsOf("queues: [{name: q, match: " + match + "}]") + queues({"q"})).origins;
    return refusalOf([&] { checkSlurmNames(origins, accounting); });
  };
  EXPECT_EQ(refusalOfMatch("{accounts: [root, Physics], qos: normal}"), "");
  EXPECT_EQ(refusalOfMatch("{accounts: phisics}"),
            "p.yaml:2: there is no account named 'phisics'; did you mean 'physics'?");
  EXPECT_THAT(refusalOfMatch("{qos: scav}"), HasSubstr("no QOS named 'scav'"));
}

TEST_F(AccountAudit, FindsWhatDefeatsQueuesByAccount) {
  accounting.enforcesAccounts = false;
  accounting.grpTresOfAccount["physics"] = "cpu=4,gres/gpu=16";
  partitions[0].oversubscribes = true;
  EXPECT_THAT(warnings(site),
              ElementsAre(HasSubstr("anyone may name any account"),
                          HasSubstr("'physics' has GrpTRES=gres/gpu=16"), HasSubstr("OverSubscribe")));
}

TEST_F(AccountAudit, FindsAnOutputWithoutAQuota) {
  EXPECT_THAT(warnings(queues({"gpu"}) +
                       configuration("resources: {transformations: [{input: cpu, outputs: {credits: 1}}]}")),
              ElementsAre(HasSubstr("'gpu' does not cover credits")));
}

}  // namespace
}  // namespace cohort
