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
  if (kept.isOpenEnded) ++openEnded_;
  if (!kept.isOpenEnded) begins_.insert(kept.from);
  for (Allocation& spare : kept.spareRoom) byLeaf_[spare.leaf].push_back({&kept, &spare});
}

void Holds::erase(std::size_t slot) {
  const std::unique_ptr<Hold> hold = std::move(bySlot_[slot]);
  if (!hold || hold->from == kNever) return;
  std::erase(active_, hold.get());
  if (hold->isOpenEnded) --openEnded_;
  if (!hold->isOpenEnded) begins_.erase(begins_.find(hold->from));
  for (const Allocation& spare : hold->spareRoom) {
    std::erase_if(byLeaf_[spare.leaf], [&](const HeldNode& held) { return held.hold == hold.get(); });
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

// Visits the spare amounts that the demand draws on, until the visitor returns true. Within its own quota, a
// queue draws on no other's.
template <typename Visit>
void Holds::visitQuota(const Starter& newcomer, Visit visit) {
  const auto visitHold = [&](Hold* hold) {
    return hold != nullptr && std::ranges::any_of(newcomer.demand, [&](const Charge& each) {
             Amount amount = each.amount;
             for (const Account* account = each.account; account != nullptr && amount > 0;
                  account = account->parent) {
               const auto spare = std::ranges::find(hold->spareQuota, account, &Charge::account);
               if (spare != hold->spareQuota.end()) return visit(*hold, *each.account, spare->amount, amount);
               amount = std::min(amount, account->used + amount - account->total);
             }
             return false;
           });
  };
  const Queue& queue = *newcomer.workload.queue;
  if (newcomer.lender != queue.tenant) {
    std::ranges::find_if(active_, visitHold);
    return;
  }
  std::ranges::find_if(kHoldKinds,
                       [&](HoldKind kind) { return visitHold(bySlot_[slotOf(queue, kind)].get()); });
}

void Holds::capNodes(const Hold& hold) {
  for (const Allocation& spare : hold.spareRoom) cluster_.nodeTable.cap(spare.leaf, spare.amounts);
  cluster_.effort += std::ssize(hold.spareRoom);
}

const Hold* Holds::enforce(const Workload& workload, const Demand& demand, const Footprint& footprint,
                           Conditions& conditions, bool thorough) {
  const Starter newcomer = starterOf(workload, demand, conditions.now);
  const Hold* broken = nullptr;
  visitQuota(newcomer, [&](const Hold& hold, const Account& account, Amount spare, Amount amount) {
    if (amount <= spare || !binds(hold, newcomer, false)) return false;
    conditions.barred.push_back(&account);
    broken = &hold;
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
  visitQuota(newcomer, [&](const Hold& hold, const Account& /*account*/, Amount& spare, Amount amount) {
    if (spare > 0 && binds(hold, newcomer, false)) spare = lower(spare, amount);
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
