#include "core/quota/charge.hpp"

namespace cohort::core {
namespace {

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
// `leastOf` is what the job holds of a resource whatever its nodes, and `flavorOf` the flavor that it has
// named.
template <typename LeastOf, typename FlavorOf>
Demand charge(const Cluster& cluster, const Queue& queue, const Footprint& footprint, LeastOf leastOf,
              FlavorOf flavorOf) {
  Demand demand;
  const auto chargeFor = [&](const Footprint& nodes, const Group& group, int position) {
    const ResourceId resource = group.resources[position];
    const Option* option = optionFor(cluster, group, nodes, flavorOf(group, resource));
    if (option == nullptr) return false;
    add(demand, option->accounts[position], cluster.tariff.charge(resource, [&](ResourceId held) {
      return cluster.kinds.excluded(held)
                 ? 0
                 : std::max(totalOf(nodes, held), &nodes == &footprint ? leastOf(held) : 0);
    }));
    return true;
  };
  for (const Group& group : queue.groups) {
    for (int position = 0; position < std::ssize(group.resources); ++position) {
      if (chargeFor(footprint, group, position)) continue;
      for (const Allocation& allocation : footprint) chargeFor({allocation}, group, position);
    }
  }
  return demand;
}

}  // namespace

Demand chargeOf(const Cluster& cluster, const Job& job, const Queue& queue, const Footprint& footprint) {
  const Shape& shape = job.variant().shape;
  const Names& names = cluster.ledger.resources();
  // What no node offers cannot be in the footprint, but counts against quota all the same.
  const auto leastOf = [&](ResourceId resource) {
    const bool isOnNodes = !footprint.empty() && resource < cluster.nodeTable.resources().size();
    return isOnNodes ? 0 : times(shape.tasks, amountOf(shape.perTask, names[resource]));
  };
  const auto flavorOf = [&](const Group& /*group*/, ResourceId resource) {
    auto flavor = job.flavors.find(names[resource]);
    if (flavor == job.flavors.end())
      flavor = std::ranges::find_if(job.flavors, [&](const auto& entry) {
        return cluster.tariff.charges(resource, names.find(entry.first).value_or(-1));
      });
    return flavor == job.flavors.end() ? std::nullopt : cluster.ledger.flavors().find(flavor->second);
  };
  return charge(cluster, queue, footprint, leastOf, flavorOf);
}

Demand chargeOf(const Cluster& cluster, const Workload& workload, const Demand& expected,
                const Footprint& footprint) {
  const auto leastOf = [&](ResourceId resource) {
    const auto want = std::ranges::find(workload.kind->wants, resource, &Want::resource);
    return want == workload.kind->wants.end() ? 0 : want->least;
  };
  const auto flavorOf = [&](const Group& group, ResourceId /*resource*/) {
    const auto chosen = std::ranges::find_if(
        expected, [&](const Charge& each) { return group.find(each.account->resource) >= 0; });
    return chosen == expected.end() ? std::nullopt : std::optional(chosen->account->flavor);
  };
  return charge(cluster, *workload.queue, footprint, leastOf, flavorOf);
}

}  // namespace cohort::core
