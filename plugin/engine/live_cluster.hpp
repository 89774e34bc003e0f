// One configuration of nodes, partitions and policy, with the planner and the ledger that go with it.
#pragma once

#include <memory>
#include <unordered_map>

#include "core/planner.hpp"
#include "core/quota/ledger.hpp"
#include "core/quota/tariff.hpp"
#include "core/teams/queue_chooser.hpp"
#include "plugin/engine/setup.hpp"
#include "plugin/slurm/cluster/accounts.hpp"

namespace cohort {

// A node counts as room for so long while it completes jobs, or every end of a job could cost a victim.
constexpr Time kCompletingPatience = 10;

// What a LiveCluster is built from. Reading it needs slurmctld's locks, and building does not.
struct ClusterFacts {
  ClusterFacts(std::shared_ptr<const Setup> setup, std::shared_ptr<const QueueChooser> chooser,
               History history, Time now);

  std::shared_ptr<const Setup> setup;
  std::shared_ptr<const QueueChooser> chooser;
  History history;
  Time now;
  Accounting accounting = slurm::accounting();
  slurm::Configuration slurmConf = slurm::configuration();
  std::vector<slurm::NodeInfo> nodes = slurm::nodes();
  slurm::NodesFingerprint nodesFingerprint = slurm::nodesFingerprint();
  std::vector<Partition> partitions = slurm::partitions();
  bool nodesAreRegistering = slurm::nodesAreRegistering();
};

class LiveCluster {
 public:
  // `announce` logs the warnings about the policy.
  LiveCluster(ClusterFacts facts, bool announce);

  const Setup& setup() const { return *facts_.setup; }
  const Settings& settings() const { return setup().settings(); }
  const QueueChooser& chooser() const { return *facts_.chooser; }
  const slurm::Configuration& slurmConf() const { return facts_.slurmConf; }
  bool enforces() const { return !settings().observeOnly; }
  bool isQueue(std::string_view name) const { return ledger_->queue(name) != nullptr; }

  // Holds what is promised as well as what runs, and has forgotten victims that are still leaving.
  Planner& planner() { return *planner_; }
  const Planner& planner() const { return *planner_; }
  // These amounts as charges on the ledger, which holds exactly what runs.
  core::Demand demandOf(const std::string& queue, const std::map<std::string, std::string>& flavors,
                        const Resources& amounts);
  // The same for a job that runs in the planner.
  core::Demand chargesOf(JobId job, const std::string& queue);
  // Loans and lost hardware change the planner's quotas as it plans. This brings the ledger up to date.
  void followQuotas();

  // In this order, each asks more of the caller.
  enum class Drift {
    None,
    Outdated,  // It takes a new LiveCluster to follow. This one can serve until that is ready.
    Invalid,   // Its nodes are no longer Slurm's.
  };
  Drift nodesDrift() const;
  Drift partitionsDrift() const;
  // Returns whether the planner has been told of a change.
  bool followStates(Time now);

  // After a restart, nodes come back one by one. A plan for some of them would preempt without need.
  bool awaitsNodes(Time now) const { return now < awaitsNodesUntil_; }
  // As Slurm has it, which is ahead of the planner on completing nodes.
  NodeState stateOf(NodeId node) const { return states_[node]; }
  // Whether it takes jobs, or will as soon as it has completed some.
  bool isUsable(NodeId node) const {
    return takesJobs(stateOf(node)) || stateOf(node) == NodeState::Completing;
  }

  // Jobs with the same nodes share one set. Null for all nodes.
  std::shared_ptr<const NodeSet> share(NodeSet nodes);
  // Whether holding this resource counts against a quota of the queue.
  bool covers(const std::string& queue, const std::string& resource) const;
  bool coversGpuTypes(const std::string& queue) const;
  std::string hostlist(std::span<const NodeId> nodes) const;

 private:
  std::map<std::string, std::string> qosOfQueues(std::span<const Partition> partitions) const;

  ClusterFacts facts_;
  std::vector<NodeState> states_;
  std::vector<Time> completingSince_;
  Time awaitsNodesUntil_;
  std::unique_ptr<Planner> planner_;
  std::unique_ptr<core::Ledger> ledger_;
  std::optional<core::Tariff> tariff_;
  std::map<std::string, std::set<std::string>> covered_;
  std::unordered_map<NodeSet, std::weak_ptr<const NodeSet>> sharedSets_;
  std::size_t mostSharedSets_ = 0;
};

}  // namespace cohort
