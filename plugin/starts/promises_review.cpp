// Following promises until Slurm keeps them, or until they are withdrawn.
#include <fmt/format.h>

#include <algorithm>

#include "plugin/starts/promises.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;
using namespace std::chrono_literals;

// A job waits this long for the nodes that suit it best, before it may take others.
constexpr auto kPatience = 2s;
// In Observe mode a promise stands this long, and is then thought over.
constexpr auto kObservation = 30s;
constexpr int kMostRefusals = 3;
// Asking cons_tres for other nodes is dear. When hundreds of promises wait, they take turns.
constexpr Time kLooksPerSecond = 20;

// How long the main scheduler gets to start a job that is ready: once no other job starts any more, and at
// most.
constexpr Time kSchedulerLag = 3;
constexpr Time kLongestLag = 30;
// How long backfill then gets, at most.
constexpr Time kBackfillLag = 120;

}  // namespace

void Promises::review(Time now) {
  NodeSet completing = promises_.empty() ? NodeSet() : slurm::completingNodes();
  completing.resize(cluster_.planner().nodes().size());
  looksLeft_ = kSlice;
  std::vector<JobId> jobs;
  for (const auto& promise : promises_) jobs.push_back(promise.first);
  for (const JobId job : jobs) {
    mirror_.refresh(job, now);
    if (find(job) != nullptr) review(job, completing, now);
    if (find(job) != nullptr) continue;
    reclaim_.spare(job, now);
    promises_.erase(job);
    // Jobs without a queue may have waited for its nodes.
    wantsPass_ = wantsPass_ || cluster_.enforces();
  }
  madeProgress_ = false;
}

void Promises::review(JobId job, const NodeSet& completing, Time now) {
  Promise& promise = *find(job);
  const JobRecord record = *slurm::findJob(job);
  if (!cluster_.enforces()) {
    if (Clock::now() - promise.made > kObservation) withdraw(job, now);
    return;
  }
  if (promise.granted) return overruled(job, now);
  if (!promise.largerDemand.empty()) return replanWith(promise, promise.largerDemand, now);
  if (std::ranges::any_of(promise.nodes, [&](NodeId node) { return cluster_.isDrained(node); })) {
    return withdraw(job, now);
  }
  if (reclaim_.empty() && !hasQuota(promise))
    return backOff(job, now, false, reasonText(Reason::Quota, "another job took its quota"));

  // Some releases end the pass there, and leave the job to backfill. It may have blocked others.
  if (promise.missedPreference && !std::exchange(promise.needsBackfill, true)) wantsPass_ = true;

  Entry& entry = *mirror_.find(job);
  const bool wasReady = promise.readySince != 0;
  const bool wasRefused = std::exchange(promise.refused, false) && wasReady;
  entry.reason = obstacle(promise, record, completing, now);
  if (!entry.reason.empty()) {
    promise.readySince = 0;
  } else if (promise.readySince == 0) {
    promise.readySince = now;
  } else if (wasRefused && ++promise.refusals == kMostRefusals) {
    return avoid(promise, now);
  } else if (isOverdue(promise, record, now)) {
    return overruled(job, now);
  }
  promise.mayWiden = promise.mayWiden || promise.refusals > 0;

  if (entry.reason.empty() && promise.needsBackfill)
    entry.reason = "CohortAdmitted: waits for the backfill scheduler";
  entry.rank = entry.reason.empty() ? Rank::Ready : Rank::Admitted;
  entry.expectedStart = std::max(now, reclaim_.endOf(reclaim_.victimsOf(job)));
  // A priority that an administrator has set does not move.
  const bool moved = mirror_.show(record, entry).priority || !wasReady;
  wantsPass_ = wantsPass_ || wasRefused || (entry.rank == Rank::Ready && (moved || madeProgress_));
}

// The reason why the job cannot start yet, or nothing.
std::string Promises::obstacle(Promise& promise, JobRecord record, const NodeSet& completing, Time now) {
  if (const std::vector<JobId> own = reclaim_.victimsOf(record.id()); !own.empty()) {
    return fmt::format("CohortPreempting: waits for job {} to {}", namesOf(own),
                       promise.hasPreempted ? "leave" : "reach its time limit");
  }
  if (!reclaim_.empty() && !hasQuota(promise))
    return "CohortAdmitted: waits for preempted jobs to give back its quota";

  std::vector<NodeId> busy;
  std::ranges::copy_if(promise.nodes, std::back_inserter(busy),
                       [&](NodeId node) { return completing[node]; });
  const std::vector<JobId> others = reclaim_.victimsOn(promise.nodes);
  if ((busy.empty() && others.empty()) || fitsElsewhere(promise, record, completing, now)) return "";
  if (busy.empty()) return fmt::format("CohortAdmitted: waits for job {} to leave", namesOf(others));
  return fmt::format("{}: waits for jobs to complete on {}",
                     promise.hasPreempted ? "CohortPreempting" : "CohortAdmitted", cluster_.hostlist(busy));
}

bool Promises::fitsElsewhere(Promise& promise, JobRecord record, const NodeSet& completing, Time now) {
  if (Clock::now() - promise.made < kPatience) return false;
  if (now < promise.nextLook || looksLeft_ <= 0s)
    return promise.readySince != 0 && promise.mayWiden && promise.refusals == 0;
  promise.nextLook = now + 1 + std::ssize(promises_) / kLooksPerSecond;
  const Clock::time_point start = Clock::now();
  const std::vector<std::vector<NodeId>> wider = widerPlacementsOf(promise, record, now);
  std::vector<NodeId> nodes = wider.empty() ? promise.nodes : wider.back();
  std::erase_if(nodes, [&](NodeId node) { return completing[node]; });
  const bool fits = !nodes.empty() && slurm::wouldFit(record, promise.start.partition, nodes, {});
  looksLeft_ -= Clock::now() - start;
  promise.mayWiden = promise.mayWiden || fits;
  return fits;
}

bool Promises::isOverdue(Promise& promise, JobRecord record, Time now) {
  const Time waited = now - promise.readySince;
  if (!promise.needsBackfill) {
    if (waited <= kSchedulerLag || (now - lastKept_ <= kSchedulerLag && waited <= kLongestLag)) return false;
    // The scheduler has stopped at a job that no rank can overtake, such as one of a higher PriorityTier.
    promise.needsBackfill = wantsPass_ = true;
    return !record.waitsForItsTurn() && !promise.hasPreempted;
  }
  if (waited > kBackfillLag) return true;
  // Backfill starts a heterogeneous job only at the end of its cycle.
  if (promise.hasPreempted || record.leader() != 0) return false;
  if (promise.backfilledAt == 0 && backfilledAt_ >= now - 1) promise.backfilledAt = now;
  return promise.backfilledAt != 0 && now - promise.backfilledAt > kSchedulerLag;
}

}  // namespace cohort
