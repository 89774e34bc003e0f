#include "core/waiting/hold_keeper.hpp"

#include <utility>

#include "core/waiting/forecast.hpp"

namespace cohort::core {

// A planner that has seen no other job in the slot takes this one to have been first all along.
void HoldKeeper::claim(const Workload& workload, HoldKind kind) {
  const std::size_t slot = slotOf(*workload.queue, kind);
  if (holds_.all()[slot]) return;
  First& first = firsts_[slot];
  if (first.job != workload.id) first = {workload.id, first.job ? now_ : workload.submitTime};
  Hold hold{workload, {first.since, workload.submitTime, workload.id, slot}};
  // Only its own quota is sure to be there for it.
  hold.workload.neverBorrows = kind == HoldKind::OnOwnQuota;
  holders_.insert(hold.ticket);
  unmade_.insert(hold.ticket);
  holds_.put(std::move(hold));
  if (pending_.backlog(*workload.queue).waitsForAHold()) newHolders_.push_back(workload.queue);
}

bool HoldKeeper::releaseUnless(const Queue& queue, HoldKind kind, const Workload* workload) {
  const Hold* hold = holds_.all()[slotOf(queue, kind)].get();
  return hold != nullptr && (workload == nullptr || !hold->workload.is(*workload)) && release(hold->workload);
}

bool HoldKeeper::release(const Workload& workload) {
  const Hold* hold = holds_.of(workload);
  if (hold == nullptr) return false;
  const bool held = hold->from < kNever;
  for (auto* tickets : {&holders_, &unmade_, &early_}) tickets->erase(hold->ticket);
  holds_.erase(hold->slot());
  return held;
}

void HoldKeeper::noteStarted(const Running& job) {
  for (const HoldKind kind : kHoldKinds) {
    if (First& first = firsts_[slotOf(*job.queue, kind)]; first.job == job.id) first.job = -1;
  }
  // No hold that it outlasts has counted on it, unless it bound the job.
  if (holds_.mayBindUntil(job.endTime)) toRevise_ = holders_.size();
}

void HoldKeeper::noteChange() {
  allowance_.earnForChange();
  toRevise_ = holders_.size();
}

void HoldKeeper::advanceTo(Time now) {
  if (now != now_ && holds_.earliest() <= now) toRevise_ = holders_.size();
  while (!early_.empty() && openEndedFrom(*early_.begin()) <= now)
    unmade_.insert(early_.extract(early_.begin()));
  allowance_.earnUntil(now);
  now_ = now;
}

Time HoldKeeper::nextDeadline() const {
  if (!unmade_.empty() || toRevise_ > 0) return now_ + 1;
  return early_.empty() ? kNever : openEndedFrom(*early_.begin());
}

HoldKeeper::Outcome HoldKeeper::work() {
  Outcome outcome{.due = std::exchange(newHolders_, {})};
  while (!unmade_.empty() && allowance_.remains()) revise(unmade_.extract(unmade_.begin()).value(), outcome);
  for (toRevise_ = std::min(toRevise_, holders_.size()); toRevise_ > 0 && allowance_.remains(); --toRevise_) {
    const auto next = lastRevised_ ? holders_.upper_bound(*lastRevised_) : holders_.end();
    lastRevised_ = next == holders_.end() ? *holders_.begin() : *next;
    revise(*lastRevised_, outcome);
  }
  if (toRevise_ == 0) lastRevised_.reset();
  return outcome;
}

void HoldKeeper::revise(Hold::Ticket ticket, Outcome& outcome) {
  const std::int64_t effort = cluster_.effort;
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
  allowance_.spend(cluster_.effort - effort);
  if (hold.from == old.from && hold.spareRoom == old.spareRoom && hold.spareQuota == old.spareQuota &&
      hold.awaited == old.awaited)
    return;

  outcome.tightened = true;
  outcome.loosened = outcome.loosened || old.from < kNever;
  if (hold.from <= now_ && !hold.isOpenEnded) outcome.due.push_back(old.workload.queue);
  hold.workload = old.workload;
  hold.ticket = ticket;
  holds_.put(std::move(hold));
}

}  // namespace cohort::core
