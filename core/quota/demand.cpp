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

// Nothing if the job is charged none of the resource. Otherwise whether its queue has to cover it.
std::optional<bool> needsCover(const Cluster& cluster, const Kind& kind, ResourceId resource) {
  std::optional<bool> needs;
  const Amount charged = cluster.tariff.charge(resource, [&](ResourceId held) -> Amount {
    const auto want = std::ranges::find(kind.wants, held, &Want::resource);
    if (want == kind.wants.end()) return 0;
    needs = held == resource ? !want->optional : !isOptional(cluster.ledger.resources()[resource]);
    return std::max({want->perTask + want->perNode, want->least, Amount{1}});
  });
  return charged > 0 ? needs : std::nullopt;
}

}  // namespace

std::optional<ResourceId> findUncovered(const Cluster& cluster, const Workload& workload) {
  if (cluster.policy.ignoresUndeclared) return std::nullopt;
  const auto isUncovered = [&](ResourceId resource) {
    return workload.queue->groupOf(resource) == nullptr &&
           needsCover(cluster, *workload.kind, resource).value_or(false) &&
           !isCoveredByType(cluster, workload, resource);
  };
  for (const Want& want : workload.kind->wants) {
    if (isUncovered(want.resource)) return want.resource;
  }
  const auto output = std::ranges::find_if(cluster.tariff.outputs(), isUncovered);
  return output == cluster.tariff.outputs().end() ? std::nullopt : std::optional(*output);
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
    const auto isCharged = [&](ResourceId resource) {
      return needsCover(cluster, kind_, resource).has_value();
    };
    if (std::ranges::any_of(group.resources, isCharged) ||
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

// The least that the job would hold on the option's nodes.
Amount FlavorOptions::held(const Option& option, ResourceId resource) const {
  const auto want = std::ranges::find(kind_.wants, resource, &Want::resource);
  if (want == kind_.wants.end()) return 0;
  return std::max(want->least, kind_.exactDemand ? times(workload_.tasks, want->perTask)
                                                 : cluster_.placer.leastUse(fit(option), *want));
}

void FlavorOptions::addDemand(const Group& group, const Option& option, Demand& demand) const {
  demand.reserve(demand.size() + option.accounts.size());
  for (std::size_t i = 0; i < option.accounts.size(); ++i) {
    const Amount amount =
        cluster_.tariff.charge(group.resources[i], [&](ResourceId each) { return held(option, each); });
    if (amount > 0) demand.push_back({option.accounts[i], amount});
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

std::vector<Way> waysOf(Cluster& cluster, const Workload& workload) {
  std::vector<Way> ways;
  if (findUncovered(cluster, workload)) return ways;
  const Demand noFloors;
  for (const Alternative& alternative : workload.kind->alternatives) {
    const FlavorOptions options(cluster, workload, alternative, noFloors);
    for (const FlavorOptions::Selection& selection : options.selections())
      ways.push_back({options.fit(selection), options.demand(selection)});
  }
  return ways;
}

Prospect prospectOf(Cluster& cluster, const Workload& workload) {
  const auto isAllowed = [&](const Charge& each) {
    return each.amount <= ceilingFor(workload, *each.account);
  };
  const auto isOwn = [](const Charge& each) { return each.amount <= each.account->ownCeiling(); };
  Prospect best = Prospect::Never;
  for (const auto& [fit, demand] : waysOf(cluster, workload)) {
    if (!std::ranges::all_of(demand, isAllowed) || !cluster.placer.couldEverRun(fit)) continue;
    const bool inService = cluster.placer.couldEverRun(fit, true);
    if (inService && std::ranges::all_of(demand, isOwn)) return Prospect::OnOwnQuota;
    best = std::max(best, inService ? Prospect::ByBorrowing : Prospect::OnNodesOutOfService);
  }
  return best;
}

}  // namespace cohort::core
