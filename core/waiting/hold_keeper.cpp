#include "core/waiting/hold_keeper.hpp"

#include "core/waiting/forecast.hpp"

namespace cohort::core {

// A planner that has seen no other job in the slot takes this one to have been first all along.
bool HoldKeeper::claim(const Workload& workload, HoldKind kind) {
  const std::size_t slot = slotOf(*workload.queue, kind);
  if (holds_.all()[slot]) return false;
  First& first = firsts_[slot];
  if (first.job != workload.id) first = {true, workload.id, first.isKnown ? now_ : workload.submitTime};
  Hold hold{workload, {first.since, workload.submitTime, workload.id, slot}};
  // Only its own quota is sure to be there for it.
  hold.workload.neverBorrows = kind == HoldKind::OnOwnQuota;
  holders_.insert(hold.ticket);
  unmade_.insert(hold.ticket);
  holds_.put(std::move(hold));
  return true;
}

bool HoldKeeper::releaseUnless(const Queue& queue, HoldKind kind, const Workload* workload) {
  const Hold* hold = holds_.all()[slotOf(queue, kind)].get();
  return hold != nullptr && (workload == nullptr || !hold->workload.is(*workload)) && release(hold->workload);
}

bool HoldKeeper::release(const Workload& workload) {
  const Hold* hold = holds_.of(workload);
  if (hold == nullptr) return false;
  const bool held = hold->from < kNever;
  for (auto* tickets : {&holders_, &unmade_, &outdated_, &early_}) tickets->erase(hold->ticket);
  holds_.erase(hold->slot());
  if (held) noteChange();
  return held;
}

void HoldKeeper::noteNodeChanged(DomainId leaf, Time until) {
  for (const auto& [hold, spare] : holds_.on(leaf)) {
    if (hold->isOpenEnded || hold->from < until) outdated_.insert(hold->ticket);
  }
}

// No hold that it outlasts has counted on it, unless it bound the job.
void HoldKeeper::noteStarted(const Running& job) {
  for (const Allocation& each : job.footprint) noteNodeChanged(each.leaf, job.endTime);
  if (job.queue == nullptr) return;
  for (const HoldKind kind : kHoldKinds) {
    if (First& first = firsts_[slotOf(*job.queue, kind)]; first.job == job.id) first.job.reset();
  }
  if (holds_.mayBindUntil(job.endTime)) noteChange();
}

// A hold has counted on the jobs that end before it begins.
void HoldKeeper::noteStopping(const Running& job) {
  for (const Allocation& each : job.footprint) noteNodeChanged(each.leaf, job.endTime + 1);
  const Hold* own =
      job.queue == nullptr ? nullptr : holds_.all()[slotOf(*job.queue, HoldKind::OnOwnQuota)].get();
  if (own != nullptr && (own->isOpenEnded || own->from <= job.endTime)) outdated_.insert(own->ticket);
}

void HoldKeeper::advanceTo(Time now) {
  if (now != now_ && holds_.earliest() <= now) {
    noteChange();
    for (const auto& hold : holds_.all()) {
      if (hold != nullptr && !hold->isOpenEnded && hold->from <= now) outdated_.insert(hold->ticket);
    }
  }
  while (!early_.empty() && openEndedFrom(*early_.begin()) <= now)
    unmade_.insert(early_.extract(early_.begin()));
  now_ = now;
}

Time HoldKeeper::nextDeadline() const {
  if (!round_.isOver()) return now_ + 1;
  return early_.empty() ? kNever : openEndedFrom(*early_.begin());
}

std::optional<HoldKeeper::Revision> HoldKeeper::reviseNext(Time roundLength) {
  if (holders_.empty()) round_.renew(0);
  if (round_.isOver()) lastInRound_.reset();
  if (!outdated_.empty() && (roundLength > 0 || round_.isOver())) noteChange();
  if (!round_.takeTurn(now_, roundLength)) return std::nullopt;
  if (roundLength > 0 && !outdated_.empty()) return revise(*outdated_.begin());
  const auto next = lastInRound_ ? holders_.upper_bound(*lastInRound_) : holders_.end();
  lastInRound_ = next == holders_.end() ? *holders_.begin() : *next;
  return revise(*lastInRound_);
}

std::optional<HoldKeeper::Revision> HoldKeeper::makeNext() {
  return unmade_.empty() ? std::nullopt : std::optional(revise(*unmade_.begin()));
}

std::optional<HoldKeeper::Revision> HoldKeeper::makeFor(const Queue& queue) {
  for (const HoldKind kind : kHoldKinds) {
    const Hold* hold = holds_.all()[slotOf(queue, kind)].get();
    if (hold != nullptr && unmade_.contains(hold->ticket)) return revise(hold->ticket);
  }
  return std::nullopt;
}

HoldKeeper::Revision HoldKeeper::revise(Hold::Ticket ticket) {
  unmade_.erase(ticket);
  outdated_.erase(ticket);
  const Hold& old = *holds_.all()[std::get<3>(ticket)];
  const std::vector parts =
      old.workload.leader == 0 ? std::vector{old.workload} : pending_.partsOf(old.workload.leader);
  Hold hold;
  if (!cluster_.byEndTime().empty())
    hold = foresee(cluster_, holds_, parts, now_, old.from < kNever ? old.from : 0);
  if (hold.from == kNever && openEndedFrom(ticket) > now_) {
    early_.insert(ticket);
  } else if (hold.from == kNever) {
    hold = outwait(cluster_, holds_, parts, old.awaited, openEndedFrom(ticket), now_);
  }
  if (hold.from == old.from && hold.spareRoom == old.spareRoom && hold.spareQuota == old.spareQuota &&
      hold.awaited == old.awaited)
    return {};

  const Revision revision{true, old.from < kNever,
                          hold.from <= now_ && !hold.isOpenEnded ? old.workload.queue : nullptr};
  hold.workload = old.workload;
  hold.ticket = ticket;
  holds_.put(std::move(hold));
  return revision;
}

}  // namespace cohort::core
