#include "plugin/starts/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plugin/starts/wider_placements.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;
using slurm::Selection;
using Purpose = Selection::Purpose;

// What Slurm itself answers when jobs without a time limit are in the way.
constexpr Time kYear = Time{365} * 24 * 60 * 60;

}  // namespace

void Gate::select(Selection& selection, Time now) {
  const JobRecord record = selection.job();
  if (!cluster_.enforces()) return observe(selection, now);

  if (const JobId last = std::exchange(lastGranted_, 0); last != record.id()) {
    if (const Promise* promise = promises_.find(last); promise != nullptr && promise->granted) {
      promises_.overruled(last, now);
    }
  }
  if (selection.purpose() == Purpose::Backfill) promises_.backfillRuns(now);
  const bool isEstimate = selection.purpose() == Purpose::Estimate;
  if (cluster_.hasQueue(selection.partition()))
    return isEstimate ? estimate(selection, now) : admit(selection, now);
  selection.passThrough(isEstimate ? std::vector<NodeId>()
                                   : promises_.withheldFrom(record.id(), now + record.timeLimit()));
}

void Gate::admit(Selection& selection, Time now) {
  const JobRecord record = selection.job();
  const bool starts = selection.purpose() == Purpose::Start;
  Promise* promise = promises_.find(record.id());
  if (promise == nullptr && !selection.isPartial()) promise = planOnTheSpot(record, now);

  // Only the planner's thread may preempt and split arrays.
  const bool usable = promise != nullptr && promise->start.partition == selection.partition() &&
                      record.arrayTasksLeft() == 0 && (promise->confirmed || promise->start.victims.empty());
  if (!usable) {
    // Ranked too high, it has blocked jobs that can start.
    if (starts && !record.priorityIsFixed() && record.priority() >= priorityOf(Rank::Unqueued, 0))
      promises_.wantPass();
    return selection.refuse();
  }

  const auto isOffered = [&](NodeId node) { return selection.offers(node); };
  if (starts && selection.triesPreference() && !std::ranges::all_of(promise->nodes, isOffered) &&
      promise->readySince != 0) {
    promise->missedPreference = true;
    return selection.refuse();
  }

  bool fits = place(selection, *promise, now);
  if (fits && starts && !selection.isPartial()) fits = isWithinQuota(*promise, totalOf(record.holdings()));
  if (fits && !starts) fits = promises_.hasQuota(*promise);
  if (starts) {
    promise->refused = !fits;
    promise->granted = fits && !selection.isPartial();
    lastGranted_ = record.id();
  }
  if (!fits) selection.refuse();
}

// For a job that the planner has not seen yet, such as srun's, or that only Slurm had been holding up.
Promise* Gate::planOnTheSpot(JobRecord record, Time now) {
  constexpr int kMostStarts = 16;  // Of other jobs, which are ahead of it.
  if (!mirror_.recall(record, now)) return nullptr;
  Promise* promise = nullptr;
  for (int starts = 0; promise == nullptr && starts < kMostStarts && promises_.decide(now); ++starts) {
    promise = promises_.find(record.id());
  }
  if (promise != nullptr && record.isInteractive()) promise->mayWiden = true;
  return promise;
}

bool Gate::place(Selection& selection, const Promise& promise, Time now) {
  const bool all = !selection.isPartial();
  const std::vector<slurm::Slots> slots = slotsOf(cluster_, promise.start);
  if (!slots.empty() && all) {
    if (selection.tryOn(promise.nodes, all, slots)) return true;
    if (!mayLeaveSlots(cluster_, promise.topology)) return false;
  }
  if (selection.tryOn(promise.nodes, all)) return true;
  if (!promise.mayWiden) return false;
  if (all && promise.topology.segmentSize == 0 && selection.tryOn(promise.nodes, false)) return true;
  return std::ranges::any_of(promises_.widerPlacementsOf(promise, selection.job(), now),
                             [&](const std::vector<NodeId>& nodes) { return selection.tryOn(nodes, false); });
}

// More than was planned goes back to the planner even if it fits, since the rest may be promised or held.
bool Gate::isWithinQuota(Promise& promise, const Resources& allocated) {
  const Start& start = promise.start;
  const Resources planned = totalOf(start.holdings);
  const FailedStarts* failedStarts = mirror_.find(start.job)->failedStarts.get();
  const Resources least = failedStarts != nullptr ? failedStarts->leastDemand : Resources();
  Resources larger = least;
  for (const auto& [name, amount] : allocated) {
    const Amount charged = std::max(amountOf(planned, name), amountOf(least, name));
    if (amount > charged && cluster_.covers(start.partition, name)) larger[name] = amount;
  }
  if (larger == least) return core::fits(cluster_.demandOf(start.partition, start.flavors, allocated));
  promise.largerDemand = std::move(larger);
  return false;
}

void Gate::estimate(Selection& selection, Time now) {
  const JobRecord record = selection.job();
  Planner& planner = cluster_.planner();
  std::optional<Forecast> forecast;
  if (const Promise* promise = promises_.find(record.id())) {
    forecast = Forecast{record.id(), mirror_.find(record.id())->expectedStart, promise->nodes};
  } else {
    Description description = describePending(record, cluster_, now);
    Job& job = description.job;
    if (!description.error.empty()) return selection.refuse();
    if (job.variants.empty()) return static_cast<void>(selection.passThrough());
    // It stands alone, under an id that no job has.
    job.id = JobId{1} << 32;
    job.leader = 0;
    forecast = planner.forecast(job);
    if (!forecast) {
      planner.put(job);
      const bool never = planner.explain(job.id).permanent;
      planner.erase(job.id);
      mirror_.touch();
      if (never) return selection.refuse();
    }
  }
  const bool placed = (forecast && selection.tryOn(forecast->nodes, false)) || selection.passThrough();
  if (placed) record.setExpectedStart(std::clamp(forecast ? forecast->time : kNever, now, now + kYear));
}

// Nothing that goes wrong here may change what Slurm does.
void Gate::observe(Selection& selection, Time now) {
  const JobRecord record = selection.job();
  const bool watched = selection.purpose() == Purpose::Start && !selection.isPartial() &&
                       cluster_.hasQueue(selection.partition());
  if (!selection.passThrough() || !watched) return;
  if (promises_.find(record.id()) == nullptr) planOnTheSpot(record, now);
  if (const Promise* promise = promises_.find(record.id())) return promises_.observe(*promise, record);

  const Entry* entry = mirror_.find(record.id());
  if (entry == nullptr || entry->standing != Standing::Waiting) return;
  const Wait wait = cluster_.planner().explain(record.id());
  if (wait.reason == Reason::Ready) return;
  slurm::logInfo(
      fmt::format("would keep job {} waiting: {}", record.name(), reasonText(wait.reason, wait.message)));
}

}  // namespace cohort
