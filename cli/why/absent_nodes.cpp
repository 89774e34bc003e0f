#include "cli/why/absent_nodes.hpp"

#include <algorithm>

#include "core/room/constraint.hpp"

namespace cohort {
namespace {

core::Mask matchingConstraint(const std::string& constraint, const std::vector<Node>& nodes) {
  const int size = static_cast<int>(nodes.size());
  const auto having = [&](std::string_view feature) {
    core::Mask members(size, false);
    for (int id = 0; id < size; ++id) {
      if (std::ranges::count(nodes[id].features, feature) > 0) members.add(id);
    }
    return members;
  };
  core::Mask all(size, constraint.empty());
  if (constraint.empty()) return all;
  for (const core::Match& match : core::evaluateConstraint(constraint, size, having)) all |= match.members;
  return all;
}

// By its partition, flavors, constraint and needs.
std::vector<NodeId> suitableNodes(const Job& job, const Inputs& inputs) {
  const Variant& variant = job.variant();
  std::vector<const Flavor*> flavors;
  for (const ClusterQueue& queue : inputs.policy.queues) {
    if (queue.name != variant.queue) continue;
    for (const ResourceGroup& group : queue.resourceGroups) {
      for (const FlavorQuotas& each : group.flavors)
        flavors.push_back(&*std::ranges::find(inputs.policy.flavors, each.flavor, &Flavor::name));
    }
  }
  const auto partition = inputs.state.partitionNodes.find(variant.partition);
  const core::Mask matching = matchingConstraint(job.constraint, inputs.state.nodes);
  std::vector<NodeId> ids;
  for (NodeId id = 0; id < std::ssize(inputs.state.nodes); ++id) {
    const Node& node = inputs.state.nodes[id];
    const auto isThere = [&](const auto& need) {
      return amountOf(node.resources, need.first) >= need.second;
    };
    const auto isOfFlavor = [&](const Flavor* flavor) { return matches(*flavor, node.features); };
    if (matching.has(id) && (partition == inputs.state.partitionNodes.end() || (*partition->second)[id]) &&
        std::ranges::all_of(variant.shape.perTask, isThere) &&
        std::ranges::all_of(variant.shape.perNode, isThere) && std::ranges::any_of(flavors, isOfFlavor)) {
      ids.push_back(id);
    }
  }
  return ids;
}

std::vector<ReservedNodes> byReservation(const std::vector<NodeId>& closed, const Variant& variant,
                                         const Inputs& inputs) {
  if (closed.empty() || !variant.awaitsReservedNodes) return {};
  if (!inputs.cluster) return {{nullptr, closed}};
  std::vector<ReservedNodes> all;
  for (const live::Reservation& reservation : inputs.cluster->reservations) {
    if (reservation.start - inputs.state.now >= variant.timeLimit) break;
    ReservedNodes reserved{&reservation};
    std::ranges::copy_if(reservation.nodes, std::back_inserter(reserved.nodes),
                         [&](NodeId id) { return std::ranges::binary_search(closed, id); });
    if (!reserved.nodes.empty()) all.push_back(std::move(reserved));
  }
  return all;
}

bool couldStartWith(const AbsentNodes& absent, JobId job, Planner& planner) {
  for (const NodeId id : absent.drained) planner.setState(id, NodeState::Up);
  for (const NodeId id : absent.down) planner.setState(id, NodeState::Up);
  const bool isReady = planner.explain(job).reason == Reason::Ready;
  for (const NodeId id : absent.drained) planner.setState(id, NodeState::Drained);
  for (const NodeId id : absent.down) planner.setState(id, NodeState::Down);
  return isReady;
}

}  // namespace

AbsentNodes absentNodesOf(const JobView& waiting, const Inputs& inputs, Planner& planner) {
  const auto lacksNodes = [&](const Obstacle& obstacle) {
    return obstacle.reason == Reason::Room || obstacle.reason == Reason::Topology ||
           obstacle.reason == Reason::Held ||
           (obstacle.reason == Reason::Quota && inputs.policy.settings.quotaFollowsCapacity);
  };
  if (waiting.wait->permanent ||
      (waiting.wait->reason != Reason::Room && std::ranges::none_of(waiting.wait->flavors, lacksNodes)))
    return {};
  const Variant& variant = waiting.job->variant();
  AbsentNodes absent;
  std::vector<NodeId> closed;
  for (const NodeId id : suitableNodes(*waiting.job, inputs)) {
    const NodeState state = inputs.state.nodes[id].state;
    if (variant.allowedNodes && !(*variant.allowedNodes)[id]) {
      closed.push_back(id);
    } else if (!isInService(state)) {
      (state == NodeState::Drained ? absent.drained : absent.down).push_back(id);
    }
  }
  absent.reserved = byReservation(closed, variant, inputs);
  absent.areTheCause =
      absent.drained.size() + absent.down.size() > 0 && couldStartWith(absent, waiting.job->id, planner);
  return absent;
}

}  // namespace cohort
