// Making and confirming promises. promises_review.cpp follows them from there.
#include "plugin/starts/promises.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plugin/slurm/notices.hpp"
#include "plugin/starts/wider_placements.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;

constexpr Time kAvoidance = 60;
// The planner learns the time only from plan(), and its forecasts count from there.
constexpr Time kLongestRest = 10;

std::string decisionText(const LiveCluster& cluster, const Promise& promise, JobRecord record) {
  const Start& start = promise.start;
  std::set<std::string> flavors;
  for (const auto& flavor : start.flavors) flavors.insert(flavor.second);
  std::vector<JobId> victims;
  for (const Victim& victim : start.victims) victims.push_back(victim.job);
  return fmt::format("job {} in {} on {} ({}{}){}", record.name(), start.partition,
                     cluster.hostlist(promise.nodes), fmt::join(flavors, ", "),
                     start.borrowing ? ", borrowing" : "",
                     victims.empty() ? "" : ", preempting " + namesOf(victims));
}

}  // namespace

Promise* Promises::find(JobId job) {
  const auto found = promises_.find(job);
  const Entry* entry = found == promises_.end() ? nullptr : mirror_.find(job);
  return entry != nullptr && entry->standing == Standing::Promised ? &found->second : nullptr;
}

bool Promises::atRest(Time now) const {
  if (cluster_.awaitsNodes(now)) return true;
  return restingVersion_ == mirror_.version() &&
         now < std::min(cluster_.planner().nextDeadline(), plannedAt_ + kLongestRest);
}

bool Promises::decide(Time now) {
  if (atRest(now)) return false;
  plannedAt_ = now;
  Plan plan = cluster_.planner().plan(now, 1);
  const bool decided = !plan.starts.empty() || !plan.drained.empty();
  if (decided) mirror_.touch();
  if (!decided) restingVersion_ = mirror_.version();
  for (const JobId job : plan.drained) reclaim_.drain(job, now);
  for (Start& start : plan.starts) add(std::move(start), now);
  return decided;
}

void Promises::add(Start start, Time now) {
  const JobId job = start.job;
  reclaim_.spare(job, now);  // Those of an earlier promise.
  bool isVoid = false;
  for (const Victim& victim : start.victims) {
    if (find(victim.job) != nullptr) {
      isVoid = displace(victim.job, job, now) || isVoid;
    } else {
      reclaim_.choose(victim, start);
    }
  }
  Entry& entry = *mirror_.find(job);
  entry.standing = Standing::Promised;
  entry.promisedPartition = start.partition;
  Promise& promise = promises_[job] = {.nodes = nodesOf(start.holdings), .topology = entry.topology};
  promise.start = std::move(start);
  promise.made = Clock::now();
  // Backfill keeps the parts of a heterogeneous job apart, and gives no second chance soon.
  promise.mayWiden = promise.needsBackfill = entry.leader != 0;
  unconfirmed_.push_back(job);
  promise.isVoid = isVoid;
}

// A promise that is chosen as a victim is simply taken back. Returns whether that spares victims of its own,
// which the planner has counted as gone.
bool Promises::displace(JobId job, JobId rival, Time now) {
  const std::size_t leaving = reclaim_.size();
  Promise& promise = *find(job);
  if (!promise.start.victims.empty()) ++mirror_.failedStartsOf(job).displacements;
  promise.hasPreempted = false;  // It has not failed, so its pause is short.
  backOff(job, now, false, reasonText(Reason::Held, "gave way to job " + namesOf({&rival, 1})));
  return reclaim_.size() < leaving;
}

void Promises::confirm(Time now) {
  const std::vector<JobId> jobs = std::exchange(unconfirmed_, {});
  for (const JobId job : jobs) confirm(job, now);
  // Only now is it certain that all parts of a heterogeneous job can start.
  for (const JobId job : jobs) {
    if (Promise* promise = find(job); promise != nullptr && cluster_.enforces()) {
      promise->hasPreempted = reclaim_.approve(job, now);
    }
  }
}

void Promises::confirm(JobId job, Time now) {
  mirror_.refresh(job, now);
  Promise* promise = find(job);
  if (promise == nullptr) return reclaim_.spare(job, now);
  if (std::exchange(promise->confirmed, true)) return;
  if (promise->isVoid) return replan(job, now);
  const JobRecord record = *slurm::findJob(job);
  if (!cluster_.enforces()) return observe(*promise, record);

  if (!stillValid(*promise, record, now)) return;
  const bool preempts = !reclaim_.victimsOf(job).empty();
  if (preempts && !fitsWithoutVictims(*promise, record, now)) {
    mirror_.refresh(job, now);  // The cause may be one of Slurm's limits, which the record now tells.
    return find(job) != nullptr ? avoid(*promise, now) : withdraw(job, now);
  }
  if (slurm::logsDetail()) slurm::logDetail("admitting " + decisionText(cluster_, *promise, record));
  if (record.arrayTasksLeft() > 0) passToTask(record, now);
}

// A reservation may have come within the job's time limit since it was read.
bool Promises::stillValid(const Promise& promise, JobRecord record, Time now) {
  const NodeSet allowed = record.allowedNodes(now);
  const auto isAllowed = [&](NodeId node) { return node < std::ssize(allowed) && allowed[node]; };
  if (std::ranges::all_of(promise.nodes, isAllowed)) return true;
  replan(record.id(), now);
  return false;
}

bool Promises::fitsWithoutVictims(const Promise& promise, JobRecord record, Time now) {
  const auto fitsOn = [&](const std::vector<NodeId>& nodes) {
    std::vector<JobRecord> gone;
    for (const JobId victim : reclaim_.victimsOn(nodes)) {
      if (const std::optional<JobRecord> found = slurm::findJob(victim)) gone.push_back(*found);
    }
    return slurm::wouldFit(record, promise.start.partition, nodes, gone);
  };
  if (fitsOn(promise.nodes)) return true;
  const std::vector<std::vector<NodeId>> wider = widerPlacementsOf(promise, record, now);
  return !wider.empty() && fitsOn(wider.back());
}

// An array's pending tasks are one job to the planner. Its promise goes to the next task, and the rest queue
// again.
void Promises::passToTask(JobRecord remainder, Time now) {
  const JobId array = remainder.id();
  const std::optional<JobRecord> task = remainder.splitOffTask();
  if (!task) return backOff(array, now, false, "");

  Promise promise = std::move(promises_.extract(array).mapped());
  const JobId job = promise.start.job = task->id();
  if (job != array) promise.array = array;
  reclaim_.transfer(array, job);
  mirror_.reread(array, now);
  mirror_.readAsStarted(*task, promise.start, now);
  promise.hasPreempted = reclaim_.approve(job, now);
  promises_[job] = std::move(promise);
}

void Promises::observe(const Promise& promise, JobRecord record) {
  const std::string text = decisionText(cluster_, promise, record);
  const std::size_t hash = std::hash<std::string>()(text);
  if (std::exchange(mirror_.find(record.id())->logged, hash) != hash) slurm::logInfo("would start " + text);
}

void Promises::kept(JobRecord record, Time now) {
  const Promise* promise = find(record.id());
  if (promise != nullptr && cluster_.enforces()) {
    JobNote note = readNote(record.systemComment());
    note.flavors = abbreviateFlavors(promise->start.flavors);
    writeNote(record, note);
    slurm::announceStart(record, promise->start);
    if (!promise->start.victims.empty()) {
      const std::chrono::duration<double> took = Clock::now() - promise->made;
      metrics_.reclaimed(promise->start.partition, took.count());
    }
    if (mirror_.find(promise->array) != nullptr) mirror_.failedStartsOf(promise->array).count = 0;
    lastKept_ = now;
    madeProgress_ = true;
  }
  if (promise != nullptr) reclaim_.spare(record.id(), now);
  promises_.erase(record.id());
}

void Promises::withdraw(JobId job, Time now) {
  for (const JobId part : mirror_.partsOf(job)) reclaim_.spare(part, now);
  mirror_.reread(job, now);
}

// At once, but not again and again.
void Promises::replan(JobId job, Time now) {
  constexpr int kMostReplans = 3;
  if (mirror_.failedStartsOf(job).count++ < kMostReplans) return withdraw(job, now);
  backOff(job, now, false, "");
}

void Promises::replanWith(const Promise& promise, const Resources& demand, Time now) {
  if (const Entry* rest = mirror_.find(promise.array); rest != nullptr && !rest->runs()) {
    mirror_.failedStartsOf(promise.array).leastDemand = demand;
    withdraw(promise.array, now);
  }
  mirror_.failedStartsOf(promise.start.job).leastDemand = demand;
  replan(promise.start.job, now);
}

void Promises::backOff(JobId job, Time now, bool recallable, const std::string& reason) {
  // A job that has cost others their work must not do so again soon.
  constexpr Time kAfterPreempting = 60;
  const Promise* promise = find(job);
  const bool hasPreempted = promise != nullptr && promise->hasPreempted;
  for (const JobId part : mirror_.partsOf(job)) reclaim_.spare(part, now);
  mirror_.backOff(job, now, hasPreempted ? kAfterPreempting : 1, recallable && !hasPreempted, reason);
  // Otherwise task after task would be split off, to fail in the same way.
  if (const Entry* rest = promise != nullptr ? mirror_.find(promise->array) : nullptr;
      rest != nullptr && rest->standing == Standing::Waiting) {
    mirror_.backOff(promise->array, now, hasPreempted ? kAfterPreempting : 1, false, reason);
  }
  if (slurm::logsDetail()) slurm::logDetail(fmt::format("job {} did not start as planned. {}", job, reason));
}

void Promises::avoid(const Promise& promise, Time now) {
  FailedStarts& failedStarts = mirror_.failedStartsOf(promise.start.job);
  std::ranges::copy(promise.nodes, std::back_inserter(failedStarts.avoided));
  failedStarts.avoidedUntil = now + kAvoidance;
  const std::string message = "Slurm would not start it on " + cluster_.hostlist(promise.nodes);
  backOff(promise.start.job, now, false, reasonText(Reason::Room, message));
}

bool Promises::hasQuota(const Promise& promise) {
  const Start& start = promise.start;
  return core::fits(cluster_.demandOf(start.partition, start.flavors, totalOf(start.holdings)));
}

void Promises::overruled(JobId job, Time now) { backOff(job, now, true, ""); }

std::vector<NodeId> Promises::withheldFrom(JobId job, Time end) {
  std::vector<NodeId> nodes;
  for (const auto& [other, promise] : promises_) {
    if (other != job && find(other) != nullptr) std::ranges::copy(promise.nodes, std::back_inserter(nodes));
  }
  for (const Forecast& hold : cluster_.planner().holds()) {
    if (hold.job != job && hold.time < end) std::ranges::copy(hold.nodes, std::back_inserter(nodes));
  }
  return nodes;
}

std::vector<std::vector<NodeId>> Promises::widerPlacementsOf(const Promise& promise, JobRecord record,
                                                             Time now) {
  NodeSet withheld(cluster_.planner().nodes().size());
  for (const NodeId node : withheldFrom(record.id(), now + record.timeLimit())) withheld[node] = true;
  return widerPlacements(cluster_, promise.start, promise.topology, withheld);
}

}  // namespace cohort
