#include "core/quota/charge.hpp"

namespace cohort::core {
namespace {

// What is known of a resource apart from the job's nodes.
struct Stated {
  Amount least = 0;
  std::optional<FlavorId> flavor;
};

// The stated flavor, or else the first, if it has all the nodes. Null if none has.
const Option* optionFor(const Cluster& cluster, const Group& group, const Footprint& footprint,
                        std::optional<FlavorId> stated) {
  const Option* found = nullptr;
  for (const Option& option : group.options) {
    if (found != nullptr && option.flavor != stated) continue;
    const Mask& nodes = cluster.kinds.nodesOf(option.flavor);
    if (std::ranges::all_of(footprint, [&](const Allocation& each) { return nodes.has(each.leaf); }))
      found = &option;
  }
  return found;
}

void add(Demand& demand, Account* account, Amount amount) {
  if (amount == 0) return;
  const auto known = std::ranges::find(demand, account, &Charge::account);
  Charge& charge = known == demand.end() ? demand.emplace_back(Charge{account}) : *known;
  charge.amount = std::min(charge.amount + amount, kMostAmount);
}

// On a node that none of its queue's flavors has, a job is charged nothing, and so is a guest.
template <typename StatedOf>
Demand charge(const Cluster& cluster, const Queue& queue, const Footprint& footprint, StatedOf statedOf) {
  Demand demand;
  for (const Group& group : queue.groups) {
    for (int position = 0; position < std::ssize(group.resources); ++position) {
      const ResourceId resource = group.resources[position];
      if (cluster.kinds.excluded(resource)) continue;
      const Stated stated = statedOf(group, resource);
      if (const Option* option = optionFor(cluster, group, footprint, stated.flavor)) {
        add(demand, option->accounts[position], std::max(totalOf(footprint, resource), stated.least));
        continue;
      }
      for (const Allocation& allocation : footprint) {
        const Footprint part{allocation};
        if (const Option* option = optionFor(cluster, group, part, stated.flavor)) {
          add(demand, option->accounts[position], totalOf(part, resource));
        }
      }
    }
  }
  return demand;
}

}  // namespace

Demand chargeOf(Cluster& cluster, const Job& job, const Queue& queue, const Footprint& footprint) {
  const Shape& shape = job.variant().shape;
  return charge(cluster, queue, footprint, [&](const Group& /*group*/, ResourceId resource) {
    const std::string& name = cluster.ledger.resources()[resource];
    // What no node offers cannot be in the footprint, but counts against quota all the same.
    const bool isOnNodes = !footprint.empty() && resource < cluster.nodeTable.resources().size();
    const auto flavor = job.flavors.find(name);
    return Stated{isOnNodes ? 0 : times(shape.tasks, amountOf(shape.perTask, name)),
                  flavor == job.flavors.end() ? std::nullopt : cluster.ledger.flavors().find(flavor->second)};
  });
}

Demand chargeOf(const Cluster& cluster, const Workload& workload, const Demand& expected,
                const Footprint& footprint) {
  return charge(cluster, *workload.queue, footprint, [&](const Group& group, ResourceId resource) {
    Stated stated;
    for (const Want& want : workload.kind->wants) {
      if (want.resource == resource) stated.least = want.least;
    }
    for (const Charge& each : expected) {
      if (group.find(each.account->resource) >= 0) stated.flavor = each.account->flavor;
    }
    return stated;
  });
}

}  // namespace cohort::core
