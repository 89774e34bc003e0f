#include "cli/status/outages.hpp"

#include <algorithm>
#include <cmath>

#include "cli/holdings.hpp"

namespace cohort {
namespace {

std::vector<Resources> unusedOnEachNode(const State& state) {
  std::vector<Resources> unused;
  unused.reserve(state.nodes.size());
  for (const Node& node : state.nodes) unused.push_back(node.resources);
  for (const Job& job : state.jobs) {
    for (const Holding& holding : job.holdings) {
      for (const auto& [resource, amount] : heldOn(job, holding)) unused[holding.node][resource] -= amount;
    }
  }
  return unused;
}

}  // namespace

Outages::Outages(const std::vector<MemberReport>& members, const Inputs& inputs) {
  const std::vector<Node>& nodes = inputs.state.nodes;
  if (std::ranges::all_of(nodes, isInService, &Node::state)) return;
  std::map<Pair, Amount> idleQuota;
  for (const MemberReport& member : members) {
    for (const Usage& usage : member.usage) {
      if (member.isQueue) idleQuota[{usage.flavor, usage.resource}] -= usage.used;
      idleQuota[{usage.flavor, usage.resource}] += usage.nominal;
    }
  }
  const std::vector<Resources> unused = unusedOnEachNode(inputs.state);
  for (const auto& [pair, idle] : idleQuota) {
    const auto flavor = std::ranges::find(inputs.policy.flavors, pair.first, &Flavor::name);
    Outage outage;
    Amount room = 0;
    for (NodeId id = 0; flavor != inputs.policy.flavors.end() && id < std::ssize(nodes); ++id) {
      const Amount amount = amountOf(unused[id], pair.second);
      if (amount <= 0 || !matches(*flavor, nodes[id].features)) continue;
      (isInService(nodes[id].state) ? room : outage.amount) += amount;
      if (!isInService(nodes[id].state)) outage.nodes.push_back(id);
    }
    if (idle > room)
      outage.partOfIdle =
          static_cast<double>(std::min(outage.amount, idle - room)) / static_cast<double>(idle);
    if (outage.amount > 0) outages_[pair] = std::move(outage);
  }
}

Amount Outages::drainedIn(const Usage& usage) const {
  const auto outage = outages_.find({usage.flavor, usage.resource});
  const auto idle = static_cast<double>(std::max<Amount>(usage.total - usage.used - usage.lent, 0));
  return outage == outages_.end() ? 0 : std::llround(outage->second.partOfIdle * idle);
}

}  // namespace cohort
