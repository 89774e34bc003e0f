// The policy that `scohort init` writes for a site, read back and given to the planner.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "cli/init/first_policy.hpp"
#include "core/planner.hpp"
#include "core/teams/queue_chooser.hpp"
#include "tests/unit/conf/policies.hpp"

namespace cohort {
namespace {

class FirstPolicyTest : public testing::Test {
 protected:
  void addNodes(int count, const std::string& type, const std::vector<std::string>& features) {
    while (count-- > 0) {
      nodes.push_back({fmt::format("n{}", nodes.size()),
                       features,
                       {{"cpu", 8}, {"gres/gpu", 8}, {"gres/gpu:" + type, 8}}});
    }
  }

  Partition& addPartition(const std::string& name, NodeSet set = {}) {
    if (set.empty()) set.assign(nodes.size(), true);
    return partitions.emplace_back(Partition{name, "", set, true, 1, false, "REQUEUE"});
  }

  void addLimitedPartition(const std::string& name, const std::string& grpTres) {
    addPartition(name).qos = name;
    partitions.back().qosGrpTres = grpTres;
  }

  void addAccount(const std::string& name, const std::string& parent, const std::string& grpTres = "") {
    accounting.accountParents[name] = parent;
    if (!grpTres.empty()) accounting.grpTresOfAccount[name] = grpTres;
  }

  void addQos(const std::string& name, const std::set<std::string>& preempts = {},
              std::int64_t priority = 0) {
    preemptType = "preempt/qos";
    accounting.qos[name] = {"", preempts, "REQUEUE", priority};
  }

  FirstPolicy first() const {
    return firstPolicy({nodes, partitions, "", "", preemptType, true, &accounting});
  }

  Policy written() const {
    const LoadedPolicy loaded = policyOf(policyText(first()));
    EXPECT_THAT(loaded.warnings, testing::IsEmpty());
    return loaded.policy;
  }

  // Each quota, as "cohort/queue/flavor=amount".
  std::string quotas() const {
    std::string text;
    for (const ClusterQueue& queue : written().queues) {
      for (const FlavorQuotas& each : queue.resourceGroups.at(0).flavors)
        text += fmt::format("{}/{}/{}={} ", queue.parent, queue.name, each.flavor, each.quotas.at(0).nominal);
    }
    return text;
  }

  struct Use {
    std::string partition;
    std::string account;
    std::string qos;
    Amount gpus = 8;
    Amount cpus = 1;
  };

  // A job with a node is running.
  void addJob(const Use& use, std::optional<NodeId> node = std::nullopt) {
    Job& job = jobs.emplace_back(Job{std::ssize(jobs), {variantIn(use.partition)}, use.account});
    job.variant().qos = use.qos;
    job.variant().priority = accounting.qos.contains(use.qos) ? accounting.qos.at(use.qos).priority : 0;
    job.variant().shape.perTask = {{"cpu", use.cpus}};
    if (use.gpus > 0) job.variant().shape.perTask["gres/gpu"] = use.gpus;
    job.running = node.has_value();
    if (node) job.holdings = {{*node, 1}};
  }

  std::vector<Start> starts() const {
    const Policy policy = written();
    State state{.now = 1'000'000, .nodes = nodes, .jobs = jobs, .accountParents = accounting.accountParents};
    for (Job& job : state.jobs) job.startTime = job.running ? state.now - 60 : 0;
    assignQueues(policy, state);
    return Planner(policy, {}, state).plan(state.now).starts;
  }

  // How many victims one job takes if another runs on each node. -1 if it waits.
  int victimsOf(const Use& waiting, const std::vector<Use>& running) {
    jobs.clear();
    for (const Use& use : running) addJob(use, static_cast<NodeId>(jobs.size()));
    addJob(waiting);
    const std::vector<Start> started = starts();
    return started.empty() ? -1 : static_cast<int>(started[0].victims.size());
  }

  std::vector<Node> nodes;
  std::vector<Partition> partitions;
  std::string preemptType;
  Accounting accounting{.cluster = "c"};
  std::vector<Job> jobs;
};

TEST_F(FirstPolicyTest, SplitsEachNodeAmongItsPartitions) {
  addNodes(1, "a100", {"ib", "ampere"});
  addNodes(1, "h100", {"ib", "hopper"});
  nodes.push_back({"c", {}, {{"cpu", 8}}});
  addPartition("x", {true, true});
  addPartition("#y's", {true});
  addPartition("cpus", {false, false, true});
  EXPECT_EQ(quotas(), "all/x/a100=4 all/x/h100=8 all/#y's/a100=4 ");
  EXPECT_EQ(written().settings.guaranteeLevel, "node");
  nodes = {nodes[2]};
  partitions.clear();
  for (const char* name : {"x", "y", "z"}) addPartition(name);
  EXPECT_EQ(quotas(), "all/x/default=3 all/y/default=3 all/z/default=2 ");
}

TEST_F(FirstPolicyTest, HasOneFlavorUnlessFeaturesAndLimitsTellTheTypesApart) {
  addNodes(1, "a100", {"a100"});
  addNodes(1, "h100", {"h100"});
  addLimitedPartition("x", "gres/gpu:a100=5,gres/gpu:h100=1");
  addPartition("y");
  EXPECT_EQ(quotas(), "all/x/a100=5 all/x/h100=1 all/y/a100=3 all/y/h100=7 ");
  EXPECT_THAT(first().lifts,
              testing::ElementsAre("sacctmgr -i modify qos x set GrpTRES=gres/gpu:a100=-1,gres/gpu:h100=-1"));
  partitions[0].qosGrpTres = "gres/gpu=6,gres/gpu:h100=1";
  EXPECT_EQ(quotas(), "all/x/default=6 all/y/default=10 ");
  EXPECT_THAT(first().lifts, testing::ElementsAre("sacctmgr -i modify qos x set GrpTRES=gres/gpu=-1"));
  partitions[0].qosGrpTres = "";
  nodes[1].features = nodes[0].features;
  EXPECT_EQ(quotas(), "all/x/default=8 all/y/default=8 ");
}

TEST_F(FirstPolicyTest, FollowsTheAccountTree) {
  addNodes(6, "a100", {});
  addPartition("gpu");
  addAccount("science", "root", "cpu=100,gres/gpu=24");
  addAccount("life", "science");
  addAccount("biology", "life", "gres/gpu=8");
  addAccount("physics", "science", "gres/gpu=12");
  addAccount("$(art)", "root", "gres/gpu=8");
  addAccount("banned", "root", "gres/gpu=0");
  addAccount("general", "root", "cpu=4");
  EXPECT_EQ(quotas(),
            "root/$(art)/a100=8 root/banned/a100=0 life/biology/a100=8 science/physics/a100=12 "
            "science/science/a100=4 root/general-jobs/a100=16 ");
  EXPECT_THAT(first().lifts, testing::SizeIs(4));
  EXPECT_EQ(first().lifts.at(0), "sacctmgr -i modify account '$(art)' cluster=c set GrpTRES=gres/gpu=-1");
  EXPECT_THAT(written().cohorts,
              testing::Contains(testing::AllOf(testing::Field(&Member::name, "life"),
                                               testing::Field(&Member::parent, "science"))));
}

TEST_F(FirstPolicyTest, FollowsTheLimitsOfQos) {
  addNodes(2, "a100", {});
  addPartition("gpu");
  accounting.qos = {{"normal", {}}, {"lab", {"gres/gpu=6"}}};
  EXPECT_EQ(quotas(), "all/lab/a100=6 all/general/a100=10 ");
  EXPECT_EQ(written().settings.queueRules.queueBy, QueueBy::Qos);
}

TEST_F(FirstPolicyTest, TakesBackOnlyWhatGoesBeyondALiftedLimit) {
  addNodes(2, "a100", {});
  addPartition("gpu");
  addAccount("a", "root", "gres/gpu=8");
  addAccount("b", "root", "gres/gpu=8");
  const Use a{"gpu", "a"};
  const Use other{"gpu", "other"};
  EXPECT_EQ(victimsOf({"gpu", "b"}, {a, a}), 1);
  EXPECT_EQ(victimsOf({"gpu", "b"}, {a, other}), -1);
}

TEST_F(FirstPolicyTest, KeepsTheRightsOfEachQos) {
  addNodes(1, "a100", {});
  addPartition("gpu");
  addAccount("lab", "root", "gres/gpu=8");
  addQos("owner", {"low", "lowest"});
  addQos("normal");
  addQos("low", {"lowest"}, 1);
  addQos("lowest");
  accounting.enforcesQos = false;
  for (const char* account : {"lab", "other"}) {
    for (const auto& [name, qos] : accounting.qos) {
      for (const auto& victim : accounting.qos) {
        EXPECT_EQ(victimsOf({"gpu", account, name}, {{"gpu", "lab", victim.first}}),
                  qos.preempts.contains(victim.first) ? 1 : -1)
            << account << " with " << name << " against " << victim.first;
      }
    }
  }
  EXPECT_EQ(victimsOf({"gpu", "lab", "owner"}, {{"gpu", "other", "low", 0, 8}}), 1);
  EXPECT_THAT(first().warnings, testing::IsEmpty());
  addQos("normal", {"lowest"});
  EXPECT_THAT(first().warnings, testing::ElementsAre(testing::HasSubstr("'normal' may preempt only some")));
}

TEST_F(FirstPolicyTest, KeepsTheRightsOfEachPartition) {
  addNodes(1, "a100", {});
  preemptType = "preempt/partition_prio";
  addPartition("owner").priorityTier = 2;
  addPartition("shared").preemptMode = "OFF";
  addPartition("ckpt");
  EXPECT_EQ(quotas(), "all/ckpt/a100=0 all/owner/a100=4 all/shared/a100=4 ");
  for (const std::string name : {"owner", "shared", "ckpt"}) {
    for (const std::string victim : {"owner", "shared", "ckpt"})
      EXPECT_EQ(victimsOf({name}, {{victim}}), name == "owner" && victim == "ckpt" ? 1 : -1)
          << name << victim;
  }
  partitions[2].preemptMode = "SUSPEND";
  EXPECT_EQ(victimsOf({"owner"}, {{"ckpt"}}), -1);
}

TEST_F(FirstPolicyTest, LetsNoJobPreemptOneThatItCouldNotBefore) {
  addNodes(2, "a100", {"a100"});
  addNodes(2, "h100", {"h100"});
  addPartition("gpu");
  addPartition("more");
  const std::vector<std::string> accounts{"a", "b", "c", "d"};
  const std::vector<std::string> qos{"p", "q", "r", "s"};
  std::size_t victims = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    accounting = {.enforcesQos = false};
    jobs.clear();
    std::map<std::string, Amount> left;
    for (std::size_t i = 0; i < accounts.size(); ++i) {
      if (random() % 2 == 0) left[accounts[i]] = 4 * static_cast<Amount>(1 + random() % 6);
      addAccount(accounts[i], i > 0 && random() % 2 == 0 ? accounts[random() % i] : "root",
                 left.contains(accounts[i]) ? fmt::format("gres/gpu={}", left[accounts[i]]) : "");
      std::set<std::string> preempts;
      for (std::size_t below = 0; below < std::min<std::size_t>(i, 2); ++below) {
        if (random() % 3 != 0) preempts.insert(qos[below]);
      }
      addQos(qos[i], preempts, static_cast<std::int64_t>(random() % 3));
    }
    const auto anyUse = [&](Amount gpus) {
      return Use{partitions[random() % 2].name, accounts[random() % 4], qos[random() % 4], gpus, 2};
    };
    for (NodeId slot = 0; slot < 16; ++slot) {
      Use use = anyUse(2);
      for (std::string up = use.account; up != "root"; up = accounting.accountParents[up]) {
        if (left.contains(up) && (left[up] -= 2) < 0) use.gpus = 0;
      }
      addJob(use, slot / 4);
    }
    for (int i = 0; i < 6; ++i) addJob(anyUse(Amount{1} << random() % 4));
    for (const Start& start : starts()) {
      for (const Victim& victim : start.victims) {
        ++victims;
        EXPECT_THAT(accounting.qos[jobs.at(start.job).variant().qos].preempts,
                    testing::Contains(jobs.at(victim.job).variant().qos))
            << "seed " << seed << ": job " << start.job << " takes " << victim.job;
      }
    }
  }
  EXPECT_GT(victims, 20);
}

}  // namespace
}  // namespace cohort
