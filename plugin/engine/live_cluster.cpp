#include "plugin/engine/live_cluster.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conf/audit/audit.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr Time kLongestWaitForNodes = 15;

std::vector<Partition> partitionsByName() {
  std::vector<Partition> partitions = slurm::partitions();
  std::ranges::sort(partitions, {}, &Partition::name);
  return partitions;
}

const Partition* find(const std::vector<Partition>& partitions, const std::string& name) {
  const auto found = std::ranges::lower_bound(partitions, name, {}, &Partition::name);
  return found != partitions.end() && found->name == name ? &*found : nullptr;
}

void logWarnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) slurm::logInfo("warning: " + warning);
}

}  // namespace

LiveCluster::LiveCluster(std::shared_ptr<const Setup> setup, Time now, bool announce)
    : setup_(std::move(setup)),
      nodesFingerprint_(slurm::nodesFingerprint()),
      partitions_(partitionsByName()),
      awaitsNodesUntil_(slurm::nodesAreRegistering() ? now + kLongestWaitForNodes : 0) {
  State state{.now = now, .skipImpossibleJobs = true};
  std::vector<NodeLayout> layouts;
  for (slurm::NodeInfo& info : slurm::nodes()) {
    drained_.push_back(!takesJobs(info.node.state));
    layouts.push_back({info.sockets, info.cores});
    state.nodes.push_back(std::move(info.node));
  }
  const std::vector<std::string> mismatches = setup_->machines.attach(state.nodes, layouts);

  Policy policy = setup_->loaded.policy;
  adoptCohorts(policy, qosOfQueues());
  for (const ClusterQueue& queue : policy.queues) {
    for (const ResourceGroup& group : queue.resourceGroups) {
      covered_[queue.name].insert(group.coveredResources.begin(), group.coveredResources.end());
    }
  }

  planner_ = std::make_unique<Planner>(policy, setup_->fabric, state);
  ledger_ = std::make_unique<core::Ledger>(planner_->policy());
  if (!announce) return;

  const slurm::Configuration slurmConf = slurm::configuration();
  logWarnings(setup_->loaded.warnings);
  logWarnings(mismatches);
  logWarnings(audit(policy, setup_->loaded.origins, planner_->levels(),
                    {state.nodes, partitions_, slurmConf.selectType, slurmConf.priorityType,
                     slurmConf.preemptType, slurmConf.memoryIsConsumable}));
  slurm::logInfo(fmt::format("{} a policy of {} queues and {} flavors on {} nodes",
                             enforces() ? "enforcing" : "observing", policy.queues.size(),
                             policy.flavors.size(), state.nodes.size()));
}

std::map<std::string, std::string> LiveCluster::qosOfQueues() const {
  std::map<std::string, std::string> qos;
  for (const Partition& partition : partitions_) {
    if (hasQueue(partition.name) && !partition.qos.empty()) qos[partition.name] = partition.qos;
  }
  return qos;
}

core::Demand LiveCluster::demandOf(const std::string& queue,
                                   const std::map<std::string, std::string>& flavors,
                                   const Resources& amounts) {
  return ledger_->demandOf(*ledger_->queue(queue), flavors, amounts);
}

bool LiveCluster::followPartitions() {
  const std::map<std::string, std::string> before = qosOfQueues();
  partitions_ = partitionsByName();
  return qosOfQueues() == before;
}

bool LiveCluster::followDrains() {
  if (awaitsNodesUntil_ != 0 && !slurm::nodesAreRegistering()) awaitsNodesUntil_ = 0;
  NodeSet drained = slurm::drainedNodes();
  drained.resize(drained_.size(), true);
  if (drained == drained_) return false;
  for (NodeId node = 0; node < std::ssize(drained); ++node) {
    if (drained[node] != drained_[node])
      planner_->setState(node, drained[node] ? NodeState::Drained : NodeState::Up);
  }
  drained_ = std::move(drained);
  return true;
}

bool LiveCluster::startsJobs(const std::string& partition) const {
  const Partition* found = find(partitions_, partition);
  return found == nullptr || found->up;
}

bool LiveCluster::spans(const std::string& partition, const NodeSet& nodes) const {
  const Partition* found = find(partitions_, partition);
  return found != nullptr && found->nodes == nodes;
}

std::shared_ptr<const NodeSet> LiveCluster::share(NodeSet nodes) {
  nodes.resize(drained_.size());
  if (sharedSets_.size() > mostSharedSets_) {
    std::erase_if(sharedSets_, [](const auto& entry) { return entry.second.expired(); });
    mostSharedSets_ = 2 * sharedSets_.size() + 64;
  }
  std::weak_ptr<const NodeSet>& known = sharedSets_[nodes];
  if (auto set = known.lock()) return set;
  if (std::ranges::count(nodes, false) == 0) return nullptr;
  auto set = std::make_shared<const NodeSet>(std::move(nodes));
  known = set;
  return set;
}

bool LiveCluster::covers(const std::string& queue, const std::string& resource) const {
  const auto found = covered_.find(queue);
  return found != covered_.end() && found->second.contains(resource);
}

std::string LiveCluster::hostlist(std::span<const NodeId> nodes) const {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back(planner_->nodes()[node].name);
  return compressHostlist(names);
}

}  // namespace cohort
