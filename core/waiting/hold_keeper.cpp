#include "core/waiting/hold_keeper.hpp"

#include "core/waiting/forecast.hpp"

namespace cohort::core {

void HoldKeeper::claim(const Workload& first) {
  if (first.leader != 0 || holds_.of(*first.queue) != nullptr) return;
  claims_.insert_or_assign(first.queue, first).first->second.neverBorrows = true;
}

bool HoldKeeper::isFor(const Queue& queue, JobId job) const {
  const auto claim = claims_.find(&queue);
  const Hold* hold = holds_.of(queue);
  return (claim != claims_.end() && claim->second.id == job) || (hold != nullptr && hold->workload.id == job);
}

bool HoldKeeper::releaseUnless(const Queue& queue, std::optional<JobId> job) {
  const auto claim = claims_.find(&queue);
  if (claim != claims_.end() && claim->second.id != job) claims_.erase(claim);
  const Hold* hold = holds_.of(queue);
  if (hold == nullptr || hold->workload.id == job) return false;
  const bool held = hold->from < kNever;
  holders_.erase(hold->ticket);
  unmade_.erase(hold->ticket);
  holds_.erase(queue);
  return held;
}

void HoldKeeper::noteChange() {
  allowance_.earnForChange();
  toRevise_ = holders_.size();
}

void HoldKeeper::advanceTo(Time now) {
  if (now != now_ && holds_.earliest() <= now) toRevise_ = holders_.size();
  allowance_.earnUntil(now);
  now_ = now;
}

// A job that could never stay within the nominal quota gets a ticket too, so that it does not claim again.
void HoldKeeper::issueTickets() {
  std::vector<Workload> workloads;
  for (auto& [queue, workload] : claims_) workloads.push_back(std::move(workload));
  claims_.clear();
  std::ranges::sort(workloads, {}, [](const Workload& workload) {
    return std::tuple(workload.submitTime, workload.id, workload.queue->index);
  });
  for (Workload& workload : workloads) {
    ++lastTicket_;
    if (!isImpossible(cluster_, workload)) {
      holders_[lastTicket_] = workload.queue;
      unmade_.insert(lastTicket_);
    }
    holds_.put({std::move(workload), lastTicket_});
  }
}

HoldKeeper::Outcome HoldKeeper::work() {
  Outcome outcome;
  issueTickets();
  while (!unmade_.empty() && allowance_.remains()) {
    revise(*holders_.at(unmade_.extract(unmade_.begin()).value()), outcome);
  }
  for (toRevise_ = std::min(toRevise_, holders_.size()); toRevise_ > 0 && allowance_.remains(); --toRevise_) {
    auto next = holders_.upper_bound(lastRevised_);
    if (next == holders_.end()) next = holders_.begin();
    lastRevised_ = next->first;
    revise(*next->second, outcome);
  }
  if (toRevise_ == 0) lastRevised_ = 0;
  return outcome;
}

void HoldKeeper::revise(const Queue& queue, Outcome& outcome) {
  const std::int64_t effort = cluster_.effort;
  const Hold& old = *holds_.of(queue);
  Hold hold = cluster_.byEndTime().empty()
                  ? Hold{old.workload}
                  : foresee(cluster_, holds_, old.workload, now_, old.from < kNever ? old.from : 0);
  allowance_.spend(cluster_.effort - effort);
  if (hold.from == old.from && hold.spareRoom == old.spareRoom && hold.spareQuota == old.spareQuota) return;
  outcome.tightened = true;
  outcome.loosened = outcome.loosened || old.from < kNever;
  if (hold.from <= now_) outcome.due.push_back(hold.workload.queue);
  hold.ticket = old.ticket;
  holds_.put(std::move(hold));
}

}  // namespace cohort::core
