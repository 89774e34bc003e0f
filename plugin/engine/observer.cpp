#include "plugin/engine/observer.hpp"

#include <algorithm>
#include <utility>

namespace cohort {
namespace {

// Slurm's own schedulers may take this long to start a job that fits.
constexpr Time kSchedulerLag = 60;
constexpr Time kDay = 86400;
// Nothing tells of a job that is cancelled, so those that have not come up for this long are forgotten.
constexpr Time kMemoryOfJobs = 14 * kDay;

}  // namespace

void Observer::resume(Observation observation) {
  observation_ = std::move(observation);
  early_.clear();
  victims_.clear();
}

void Observer::wouldStart(JobId job, const std::string& queue, bool withVictims, Time now) {
  forgetOldJobs(now);
  count(early_.try_emplace(job, EarlyStart{queue, now}).first->second, withVictims, now);
}

void Observer::wouldPreempt(JobId job, const std::string& queue, const Resources& held, Time start,
                            Time now) {
  const auto [victim, isNew] = victims_.try_emplace(job);
  const bool isCounted = !isNew && victim->second.start == start;
  victim->second = {start, now};
  if (isCounted) return;
  ObservedQueue& figures = observation_.queues[queue];
  ++figures.victims;
  figures.lostGpuSeconds += times(amountOf(held, kGpu), std::max<Time>(now - start, 0));
  figures.lostCpuSeconds += times(amountOf(held, kCpu), std::max<Time>(now - start, 0));
}

void Observer::started(JobId job, const std::string& queue, bool wouldWait, Time now) {
  if (auto early = early_.extract(job)) {
    count(early.mapped(), false, now);
  } else if (wouldWait) {
    ++observation_.queues[queue].later;
  }
}

void Observer::count(EarlyStart& early, bool surely, Time now) {
  early.lastSeen = now;
  if (!early.counts && !surely && now - early.countedUntil <= kSchedulerLag) return;
  ObservedQueue& figures = observation_.queues[early.queue];
  if (!std::exchange(early.counts, true)) ++figures.sooner;
  figures.soonerSeconds += std::max<Time>(now - std::exchange(early.countedUntil, now), 0);
}

void Observer::forgetOldJobs(Time now) {
  if (now < forgotAt_ + kDay) return;
  forgotAt_ = now;
  const auto isOld = [&](const auto& entry) { return entry.second.lastSeen < now - kMemoryOfJobs; };
  std::erase_if(early_, isOld);
  std::erase_if(victims_, isOld);
}

}  // namespace cohort
