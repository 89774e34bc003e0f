#include "core/quota/demand.hpp"

namespace cohort::core {
namespace {

constexpr std::size_t kMostSelections = 256;

void raise(Demand& demand, Account* account, Amount amount) {
  const auto known = std::ranges::find(demand, account, &Charge::account);
  if (known == demand.end()) {
    demand.push_back({account, amount});
  } else {
    known->amount = std::max(known->amount, amount);
  }
}

// A queue with quotas only for "gres/gpu:a100" admits the gres/gpu that comes with it.
bool isCoveredByType(const Cluster& cluster, const Workload& workload, ResourceId resource) {
  const Names& names = cluster.ledger.resources();
  return std::ranges::any_of(workload.kind->wants, [&](const Want& other) {
    return names[other.resource].starts_with(names[resource] + ":") &&
           workload.queue->groupOf(other.resource) != nullptr;
  });
}

}  // namespace

std::optional<ResourceId> findUncovered(const Cluster& cluster, const Workload& workload) {
  for (const Want& want : workload.kind->wants) {
    if (want.optional || workload.queue->groupOf(want.resource) != nullptr) continue;
    if (!isCoveredByType(cluster, workload, want.resource)) return want.resource;
  }
  return std::nullopt;
}

FlavorOptions::FlavorOptions(Cluster& cluster, const Workload& workload, const Alternative& alternative,
                             const Demand& floors)
    : cluster_(cluster),
      workload_(workload),
      kind_(*workload.kind),
      alternative_(alternative),
      floors_(floors) {
  for (const Group& group : workload.queue->groups) {
    const auto covers = [&](ResourceId resource) { return group.find(resource) >= 0; };
    if (std::ranges::any_of(kind_.wants, covers, &Want::resource) ||
        std::ranges::any_of(floors, covers, [](const Charge& floor) { return floor.account->resource; })) {
      groups_.push_back(&group);
    }
  }
}

bool FlavorOptions::suits(const Option& option) const {
  return alternative_.filter->flavors.has(option.flavor) && fit(option).gauge->mostPerNode > 0;
}

Fit FlavorOptions::fit(const Selection& selection) const {
  if (selection.size() == 1) return fit(*selection[0]);
  std::vector<FlavorId> flavors;
  for (const Option* option : selection) flavors.push_back(option->flavor);
  return fit(cluster_.kinds.blend(std::move(flavors)));
}

void FlavorOptions::addDemand(const Group& group, const Option& option, Demand& demand) const {
  demand.reserve(demand.size() + kind_.wants.size());
  for (const Want& want : kind_.wants) {
    const int position = group.find(want.resource);
    if (position < 0) continue;
    const Amount amount = kind_.exactDemand ? times(workload_.tasks, want.perTask)
                                            : cluster_.placer.leastUse(fit(option), want);
    if (std::max(amount, want.least) > 0)
      demand.push_back({option.accounts[position], std::max(amount, want.least)});
  }
  for (const Charge& floor : floors_) {
    if (floor.account->flavor == option.flavor) raise(demand, floor.account, floor.amount);
  }
}

Demand FlavorOptions::demand(const Selection& selection) const {
  Demand demand;
  for (std::size_t i = 0; i < groups_.size(); ++i) addDemand(*groups_[i], *selection[i], demand);
  return demand;
}

std::vector<FlavorOptions::Selection> FlavorOptions::selections() const {
  std::vector<Selection> selections(1);
  for (const Group* group : groups_) {
    std::vector<Selection> longer;
    for (const Selection& shorter : selections) {
      for (const Option& option : group->options) {
        if (!suits(option) || longer.size() == kMostSelections) continue;
        Selection& selection = longer.emplace_back(shorter);
        selection.push_back(&option);
        if (fit(selection).gauge->mostPerNode == 0) longer.pop_back();
      }
    }
    selections = std::move(longer);
  }
  return selections;
}

Prospect prospectOf(Cluster& cluster, const Workload& workload) {
  Prospect best = Prospect::Never;
  if (findUncovered(cluster, workload)) return best;
  const Demand noFloors;
  for (const Alternative& alternative : workload.kind->alternatives) {
    const FlavorOptions options(cluster, workload, alternative, noFloors);
    for (const FlavorOptions::Selection& selection : options.selections()) {
      const Demand demand = options.demand(selection);
      const Fit fit = options.fit(selection);
      const auto isAllowed = [&](const Charge& each) {
        return each.amount <= ceilingFor(workload, *each.account);
      };
      const auto isOwn = [](const Charge& each) { return each.amount <= each.account->ownCeiling(); };
      if (!std::ranges::all_of(demand, isAllowed) || !cluster.placer.couldEverRun(fit)) continue;
      const bool inService = cluster.placer.couldEverRun(fit, true);
      if (inService && std::ranges::all_of(demand, isOwn)) return Prospect::OnOwnQuota;
      best = std::max(best, inService ? Prospect::ByBorrowing : Prospect::OnNodesOutOfService);
    }
  }
  return best;
}

}  // namespace cohort::core
