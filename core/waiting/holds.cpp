#include "core/waiting/holds.hpp"

namespace cohort::core {

Holds::Newcomer::Newcomer(const Workload& asked, const Demand& demand, Time time)
    : workload(asked), lender(asked.queue->tenant), now(time) {
  for (const auto& [account, amount] : demand) {
    const Tenant* source = account->source(amount).tenant;
    if (source->height > lender->height) lender = source;
  }
}

Holds::Holds(Cluster& cluster)
    : cluster_(cluster), byQueue_(cluster.queues.size()), byLeaf_(cluster.nodeTable.size()) {}

void Holds::put(Hold hold) {
  const Queue& queue = *hold.workload.queue;
  erase(queue);
  Hold& kept = *(byQueue_[queue.index] = std::make_unique<Hold>(std::move(hold)));
  if (kept.from == kNever) return;
  begins_.insert(kept.from);
  for (Allocation& spare : kept.spareRoom) byLeaf_[spare.leaf].push_back({&kept, &spare});
  if (queue.policy->reclaimWithinCohort != Preempts::Any) againstBorrowers_.push_back(&kept);
}

void Holds::erase(const Queue& queue) {
  const std::unique_ptr<Hold> hold = std::move(byQueue_[queue.index]);
  if (!hold || hold->from == kNever) return;
  begins_.erase(begins_.find(hold->from));
  for (const Allocation& spare : hold->spareRoom) {
    std::erase_if(byLeaf_[spare.leaf], [&](const HeldNode& held) { return held.hold == hold.get(); });
  }
  std::erase(againstBorrowers_, hold.get());
}

bool Holds::binds(const Hold& hold, const Newcomer& newcomer) const {
  const auto& [workload, lender, now] = newcomer;
  if (hold.workload.id == workload.id || endOf(now, workload.timeLimit) <= hold.from || now >= hold.until)
    return false;
  const Hold* own = of(*workload.queue);
  if (own != nullptr && own->workload.id == workload.id && own->ticket < hold.ticket && !newcomer.borrows())
    return false;
  const Queue& holder = *hold.workload.queue;
  if (workload.queue == &holder)
    return !allows(holder.policy->withinClusterQueue, hold.workload, workload.priority, workload.submitTime);
  // The newcomer is exposed to the holder if it borrows from a cohort that they share.
  return !lender->contains(*holder.tenant) ||
         !allows(holder.policy->reclaimWithinCohort, hold.workload, workload.priority, workload.submitTime);
}

// Visits the spare amounts that the demand draws on. Within its own quota, a queue draws on no other's.
template <typename Visit>
void Holds::visitQuota(const Newcomer& newcomer, const Demand& demand, Visit visit) {
  const auto visitHold = [&](Hold& hold) {
    if (!binds(hold, newcomer)) return;
    for (const Charge& each : demand) {
      Amount amount = each.amount;
      for (const Account* account = each.account; account != nullptr; account = account->parent) {
        const auto spare = std::ranges::find(hold.spareQuota, account, &Charge::account);
        if (spare != hold.spareQuota.end()) {
          visit(hold, *each.account, spare->amount, amount);
          break;
        }
        amount = std::min(amount, account->used + amount - account->total);
        if (amount <= 0) break;
      }
    }
  };
  Hold* own = byQueue_[newcomer.workload.queue->index].get();
  if (own != nullptr) visitHold(*own);
  if (!newcomer.borrows()) return;
  for (Hold* hold : againstBorrowers_) {
    if (hold != own) visitHold(*hold);
  }
}

template <typename Visit>
void Holds::visitRoom(const Newcomer& newcomer, const Footprint& footprint, Visit visit) {
  for (const Allocation& allocation : footprint) {
    for (const HeldNode& held : byLeaf_[allocation.leaf]) {
      if (binds(*held.hold, newcomer)) visit(*held.hold, held.spare->amounts, allocation.amounts);
    }
  }
}

void Holds::capNodes(const Hold& hold) {
  for (const Allocation& spare : hold.spareRoom) cluster_.nodeTable.cap(spare.leaf, spare.amounts);
  cluster_.effort += std::ssize(hold.spareRoom);
}

const Hold* Holds::enforce(const Workload& workload, const Demand& demand, const Footprint& footprint,
                           Conditions& conditions, bool thorough) {
  const Newcomer newcomer(workload, demand, conditions.now);
  const Hold* broken = nullptr;
  visitQuota(newcomer, demand, [&](const Hold& hold, const Account& account, Amount spare, Amount amount) {
    if (amount <= spare) return;
    conditions.barred.push_back(&account);
    broken = &hold;
  });
  if (broken != nullptr) return broken;
  visitRoom(newcomer, footprint, [&](const Hold& hold, const auto& spare, const auto& amounts) {
    if (&hold == broken || std::ranges::equal(amounts, spare, std::less_equal())) return;
    capNodes(hold);
    broken = &hold;
  });
  for (std::size_t i = 0; broken != nullptr && thorough && i < byQueue_.size(); ++i) {
    if (byQueue_[i] && binds(*byQueue_[i], newcomer)) capNodes(*byQueue_[i]);
  }
  return broken;
}

void Holds::deduct(const Workload& workload, const Demand& demand, const Footprint& footprint, Time now) {
  if (!mayBind(workload, now)) return;
  const Newcomer newcomer(workload, demand, now);
  const auto lower = [](Amount spare, Amount amount) { return std::max<Amount>(0, spare - amount); };
  visitQuota(newcomer, demand,
             [&](const Hold& /*hold*/, const Account& /*account*/, Amount& spare, Amount amount) {
               spare = lower(spare, amount);
             });
  visitRoom(newcomer, footprint, [&](const Hold& /*hold*/, auto& spare, const auto& amounts) {
    std::ranges::transform(spare, amounts, spare.begin(), lower);
  });
}

Time Holds::heldFrom(DomainId leaf) const {
  Time earliest = kNever;
  for (const HeldNode& held : byLeaf_[leaf]) earliest = std::min(earliest, held.hold->from);
  return earliest;
}

}  // namespace cohort::core
