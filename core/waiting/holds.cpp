#include "core/waiting/holds.hpp"

#include "core/quota/tournament.hpp"

namespace cohort::core {
namespace {

Starter starterOf(const Workload& workload, const Demand& demand, Time start) {
  return {workload, demand, lenderOf(demand), start};
}

}  // namespace

Holds::Holds(Cluster& cluster)
    : cluster_(cluster),
      bySlot_(cluster.queues.size() * kHoldKinds.size()),
      versions_(bySlot_.size()),
      byLeaf_(cluster.nodeTable.size()) {}

const Hold* Holds::of(const Workload& workload) const {
  for (const HoldKind kind : kHoldKinds) {
    const Hold* hold = bySlot_[slotOf(*workload.queue, kind)].get();
    if (hold != nullptr && hold->workload.is(workload)) return hold;
  }
  return nullptr;
}

void Holds::put(Hold hold) {
  const std::size_t slot = hold.slot();
  erase(slot);
  Hold& kept = *(bySlot_[slot] = std::make_unique<Hold>(std::move(hold)));
  if (kept.from == kNever) return;
  active_.push_back(&kept);
  ends_.insert(kept.until);
  if (!kept.isOpenEnded) begins_.insert(kept.from);
  for (Charge& spare : kept.spareQuota) byAccount_[spare.account].push_back({spare.amount, &kept, &spare});
  for (Allocation& spare : kept.spareRoom) byLeaf_[spare.leaf].push_back({&kept, &spare});
}

void Holds::erase(std::size_t slot) {
  const std::unique_ptr<Hold> hold = std::move(bySlot_[slot]);
  if (!hold || hold->from == kNever) return;
  std::erase(active_, hold.get());
  ++versions_[slot];
  ends_.erase(ends_.find(hold->until));
  if (!hold->isOpenEnded) begins_.erase(begins_.find(hold->from));
  const auto isIts = [&](const auto& held) { return held.hold == hold.get(); };
  for (const Charge& spare : hold->spareQuota) std::erase_if(byAccount_[spare.account], isIts);
  for (const Allocation& spare : hold->spareRoom) {
    std::erase_if(byLeaf_[spare.leaf], isIts);
    cluster_.nodeTable.touch(spare.leaf);
  }
}

bool Holds::binds(const Hold& hold, const Starter& newcomer, bool room) const {
  const Workload& workload = newcomer.workload;
  const bool isHolder =
      hold.workload.id == workload.id || (workload.leader != 0 && hold.workload.leader == workload.leader);
  const bool endsInTime = !hold.isOpenEnded && endOf(newcomer.start, workload.timeLimit) <= hold.from;
  return !isHolder && !endsInTime && newcomer.start < hold.until &&
         !couldPreempt(cluster_, {hold.workload, hold.demand, hold.lender, hold.from}, newcomer, room) &&
         goesBefore(hold, newcomer);
}

// An owner gives way only to one that waits for room and not for quota, and has been first for longer.
bool Holds::goesBefore(const Hold& hold, const Starter& newcomer) const {
  const Workload& holder = hold.workload;
  const Workload& workload = newcomer.workload;
  if (holder.queue == workload.queue) return holder.rank() < workload.rank();
  if (isOwnerToward(newcomer.lender, *holder.queue->tenant)) {
    const Hold* own = of(workload);
    return isOwnerToward(lenderOf(hold.demand), *workload.queue->tenant) &&
           (own == nullptr || hold.ticket < own->ticket);
  }
  return newcomer.demand.empty() || isOwnerToward(hold.lender, *workload.queue->tenant) ||
         isAdmittedFirst(cluster_, {&holder, hold.demand, distanceOf(hold.demand)},
                         {&workload, newcomer.demand, distanceOf(newcomer.demand)});
}

// Visits the spare amounts that the demand draws on, or those that it exceeds, until the visitor returns
// true. Of each hold, that is the lowest account that they share. Within its own quota, a queue draws on no
// other's. Beyond it, the whole amount counts, since its unused quota is part of what is spare above.
template <typename Visit>
void Holds::visitQuota(const Starter& newcomer, bool onlyShort, Visit visit) {
  for (const Charge& each : newcomer.demand) {
    Amount amount = each.amount;
    const Account* below = nullptr;
    for (const Account* account = each.account; account != nullptr && amount > 0; account = account->parent) {
      for (HeldQuota& held : byAccount_[account]) {
        if (onlyShort ? amount <= held.spare : held.spare == 0) continue;
        const bool isLowest = below == nullptr ||
                              (held.hold->workload.leader == 0
                                   ? !below->tenant->contains(*held.hold->workload.queue->tenant)
                                   : std::ranges::count(held.hold->spareQuota, below, &Charge::account) == 0);
        if (isLowest && binds(*held.hold, newcomer, false) && visit(held, *each.account, amount)) return;
      }
      if (account->used + amount <= account->total) break;
      amount = account->spill(amount);
      below = account;
    }
  }
}

void Holds::capNodes(const Hold& hold) {
  for (const Allocation& spare : hold.spareRoom) cluster_.nodeTable.cap(spare.leaf, spare.amounts);
}

const Hold* Holds::enforce(const Workload& workload, const Demand& demand, const Footprint& footprint,
                           Conditions& conditions, bool thorough) {
  const Starter newcomer = starterOf(workload, demand, conditions.now);
  const Hold* broken = nullptr;
  visitQuota(newcomer, true, [&](const HeldQuota& held, const Account& account, Amount /*amount*/) {
    broken = held.hold;
    conditions.barred.push_back({&account, {broken->slot(), versions_[broken->slot()]}});
    return true;
  });
  if (broken != nullptr) return broken;

  const std::optional<Footprint> fenced = cluster_.nodeTable.fencedBy(footprint);
  for (const Allocation& allocation : fenced ? *fenced : footprint) {
    for (const auto& [hold, spare] : byLeaf_[allocation.leaf]) {
      const bool fits =
          hold == broken || std::ranges::equal(allocation.amounts, spare->amounts, std::less_equal());
      if (!fits && binds(*hold, newcomer, true)) capNodes(*(broken = hold));
    }
  }
  for (std::size_t i = 0; broken != nullptr && thorough && i < active_.size(); ++i) {
    if (binds(*active_[i], newcomer, true)) capNodes(*active_[i]);
  }
  return broken;
}

void Holds::deduct(const Workload& workload, const Demand& demand, const Footprint& footprint, Time now) {
  if (!mayBind(workload, now)) return;
  const Starter newcomer = starterOf(workload, demand, now);
  const auto lower = [](Amount spare, Amount amount) { return std::max<Amount>(0, spare - amount); };
  visitQuota(newcomer, false, [&](HeldQuota& held, const Account& /*account*/, Amount amount) {
    held.original->amount = held.spare = lower(held.spare, amount);
    return false;
  });
  for (const Allocation& allocation : footprint) {
    for (const auto& [hold, spare] : byLeaf_[allocation.leaf]) {
      if (binds(*hold, newcomer, true))
        std::ranges::transform(spare->amounts, allocation.amounts, spare->amounts.begin(), lower);
    }
  }
}

}  // namespace cohort::core
