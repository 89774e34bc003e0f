#include "plugin/engine/live_cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conf/audit/audit.hpp"
#include "conf/state_file.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr Time kLongestWaitForNodes = 15;

void logWarnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) slurm::logInfo("warning: " + warning);
}

}  // namespace

ClusterFacts::ClusterFacts(std::shared_ptr<const Setup> setup, std::shared_ptr<const QueueChooser> chooser,
                           History history, Time now)
    : setup(std::move(setup)), chooser(std::move(chooser)), history(std::move(history)), now(now) {}

LiveCluster::LiveCluster(ClusterFacts facts, bool announce)
    : facts_(std::move(facts)),
      completingSince_(facts_.nodes.size(), facts_.now),
      awaitsNodesUntil_(facts_.nodesAreRegistering ? facts_.now + kLongestWaitForNodes : 0) {
  State state{.now = facts_.now, .skipImpossibleJobs = true, .history = std::move(facts_.history)};
  std::vector<NodeLayout> layouts;
  for (slurm::NodeInfo& info : std::exchange(facts_.nodes, {})) {
    states_.push_back(info.node.state);
    if (info.node.state == NodeState::Completing) info.node.state = NodeState::Up;
    layouts.push_back({info.sockets, info.cores});
    state.nodes.push_back(std::move(info.node));
  }
  const std::vector<std::string> mismatches = setup().machines.attach(state.nodes, layouts);

  for (const Node& node : state.nodes) {
    if (slurm::logsDetail()) slurm::logDetail("sees node " + stateLineOf(node));
  }

  Policy policy = setup().loaded.policy;
  adoptCohorts(policy, qosOfQueues(facts_.partitions));
  for (const ClusterQueue& queue : policy.queues) {
    for (const ResourceGroup& group : queue.resourceGroups) {
      covered_[queue.name].insert(group.coveredResources.begin(), group.coveredResources.end());
    }
    for (const Transformation& each : policy.transformations) {
      const auto isCovered = [&](const auto& output) { return covers(queue.name, output.first); };
      if (std::ranges::any_of(each.outputs, isCovered)) covered_[queue.name].insert(each.input);
    }
  }

  planner_ = std::make_unique<Planner>(policy, setup().fabric, state);
  ledger_ = std::make_unique<core::Ledger>(planner_->policy());
  tariff_.emplace(planner_->policy(), ledger_->resources());
  if (!announce) return;

  const slurm::Configuration& slurmConf = facts_.slurmConf;
  logWarnings(setup().loaded.warnings);
  logWarnings(mismatches);
  logWarnings(audit(policy, setup().loaded.origins, planner_->levels(),
                    {state.nodes, facts_.partitions, slurmConf.selectType, slurmConf.priorityType,
                     slurmConf.preemptType, slurmConf.memoryIsConsumable, &facts_.accounting}));
  slurm::logInfo(fmt::format("{} a policy of {} queues and {} flavors on {} nodes",
                             enforces() ? "enforcing" : "observing", policy.queues.size(),
                             policy.flavors.size(), state.nodes.size()));
}

std::map<std::string, std::string> LiveCluster::qosOfQueues(std::span<const Partition> partitions) const {
  std::map<std::string, std::string> qos;
  for (const Partition& partition : partitions) {
    if (setup().queues.contains(partition.name) && !partition.qos.empty())
      qos[partition.name] = partition.qos;
  }
  return qos;
}

core::Demand LiveCluster::demandOf(const std::string& queue,
                                   const std::map<std::string, std::string>& flavors,
                                   const Resources& amounts) {
  const auto held = [&](core::ResourceId resource) {
    return amountOf(amounts, ledger_->resources()[resource]);
  };
  Resources charged;
  for (const auto& flavor : flavors)
    charged[flavor.first] = tariff_->charge(ledger_->resources().add(flavor.first), held);
  return ledger_->demandOf(*ledger_->queue(queue), flavors, charged);
}

core::Demand LiveCluster::chargesOf(JobId job, const std::string& queue) {
  core::Demand demand;
  for (const Charged& each : planner_->charges(job)) {
    std::ranges::copy(ledger_->demandOf(*ledger_->queue(queue), {{each.resource, each.flavor}},
                                        {{each.resource, each.amount}}),
                      std::back_inserter(demand));
  }
  return demand;
}

// Both have their members in the same order.
void LiveCluster::followQuotas() {
  if (planner_->policy().loans.empty() && !settings().quotaFollowsCapacity) return;
  std::map<const core::Account*, Amount> nominals;
  auto tenant = ledger_->tenants().begin();
  for (const MemberReport& member : planner_->report()) {
    for (const Usage& usage : member.usage) {
      if (!usage.listed) continue;
      const core::FlavorId flavor = *ledger_->flavors().find(usage.flavor);
      nominals[&ledger_->account(**tenant, flavor, ledger_->resources().add(usage.resource))] = usage.nominal;
    }
    ++tenant;
  }
  ledger_->setNominals(nominals);
}

LiveCluster::Drift LiveCluster::nodesDrift() const {
  const slurm::NodesFingerprint nodes = slurm::nodesFingerprint();
  if (nodes.names != facts_.nodesFingerprint.names) return Drift::Invalid;
  return nodes.all != facts_.nodesFingerprint.all ? Drift::Outdated : Drift::None;
}

LiveCluster::Drift LiveCluster::partitionsDrift() const {
  return qosOfQueues(slurm::partitions()) != qosOfQueues(facts_.partitions) ? Drift::Outdated : Drift::None;
}

bool LiveCluster::followStates(Time now) {
  if (awaitsNodesUntil_ != 0 && !slurm::nodesAreRegistering()) awaitsNodesUntil_ = 0;
  std::vector<NodeState> states = slurm::nodeStates();
  states.resize(states_.size(), NodeState::Down);
  const std::vector<Node>& planned = planner_->nodes();
  bool changed = false;
  for (NodeId node = 0; node < std::ssize(states); ++node) {
    NodeState state = states[node];
    if (std::exchange(states_[node], state) != NodeState::Completing) completingSince_[node] = now;
    if (state == NodeState::Completing && now < completingSince_[node] + kCompletingPatience)
      state = NodeState::Up;
    if (planned[node].state == state) continue;
    planner_->setState(node, state);
    changed = true;
  }
  return changed;
}

std::shared_ptr<const NodeSet> LiveCluster::share(NodeSet nodes) {
  nodes.resize(states_.size());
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

bool LiveCluster::coversGpuTypes(const std::string& queue) const {
  const auto found = covered_.find(queue);
  const auto isTyped = [](const std::string& resource) {
    return resource.starts_with(std::string(kGpu) + ':');
  };
  return found != covered_.end() && std::ranges::any_of(found->second, isTyped);
}

std::string LiveCluster::hostlist(std::span<const NodeId> nodes) const {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back(planner_->nodes()[node].name);
  return compressHostlist(names);
}

}  // namespace cohort
