// One configuration of nodes, partitions and policy, with the planner and the ledger that go with it.
#pragma once

#include <memory>
#include <unordered_map>

#include "core/planner.hpp"
#include "core/quota/ledger.hpp"
#include "plugin/engine/setup.hpp"

namespace cohort {

class LiveCluster {
 public:
  // `announce` logs the warnings about the policy.
  LiveCluster(std::shared_ptr<const Setup> setup, Time now, bool announce);

  const Setup& setup() const { return *setup_; }
  const Settings& settings() const { return setup_->settings(); }
  bool enforces() const { return !settings().observeOnly; }
  bool hasQueue(std::string_view partition) const { return setup_->queues.contains(partition); }

  // Holds what is promised as well as what runs, and has forgotten victims that are still leaving.
  Planner& planner() { return *planner_; }
  const Planner& planner() const { return *planner_; }
  // These amounts as charges on the ledger, which holds exactly what runs.
  core::Demand demandOf(const std::string& queue, const std::map<std::string, std::string>& flavors,
                        const Resources& amounts);

  // Whether the nodes or the partitions' QOS have changed, so that a new LiveCluster is needed.
  bool nodesDiffer() const { return slurm::nodesFingerprint() != nodesFingerprint_; }
  // Returns false if a new LiveCluster is needed.
  bool followPartitions();
  // Returns whether a node has come up or gone down.
  bool followDrains();

  // After a restart, nodes come back one by one. A plan for some of them would preempt without need.
  bool awaitsNodes(Time now) const { return now < awaitsNodesUntil_; }
  bool isDrained(NodeId node) const { return drained_[node]; }
  bool startsJobs(const std::string& partition) const;
  // Whether these are just the partition's nodes.
  bool spans(const std::string& partition, const NodeSet& nodes) const;
  // Jobs with the same nodes share one set. Null for all nodes.
  std::shared_ptr<const NodeSet> share(NodeSet nodes);
  // Whether the queue has quotas for this resource.
  bool covers(const std::string& queue, const std::string& resource) const;
  std::string hostlist(std::span<const NodeId> nodes) const;

 private:
  std::map<std::string, std::string> qosOfQueues() const;

  std::shared_ptr<const Setup> setup_;
  std::uint64_t nodesFingerprint_;
  std::vector<Partition> partitions_;  // By name.
  NodeSet drained_;
  Time awaitsNodesUntil_;
  std::unique_ptr<Planner> planner_;
  std::unique_ptr<core::Ledger> ledger_;
  std::map<std::string, std::set<std::string>> covered_;
  std::unordered_map<NodeSet, std::weak_ptr<const NodeSet>> sharedSets_;
  std::size_t mostSharedSets_ = 0;
};

}  // namespace cohort
