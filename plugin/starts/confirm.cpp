// Before any victim is touched, Slurm is asked everything that could keep the job from starting.
#include <fmt/format.h>

#include <algorithm>

#include "plugin/jobs/second_opinion.hpp"
#include "plugin/slurm/jobs/preempt_classes.hpp"
#include "plugin/slurm/scheduling/launch.hpp"
#include "plugin/starts/promises.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;

constexpr Time kObservation = 30;

std::vector<JobRecord> recordsOf(const std::vector<JobId>& jobs) {
  std::vector<JobRecord> records;
  for (const JobId job : jobs) {
    if (const std::optional<JobRecord> record = slurm::findJob(job)) records.push_back(*record);
  }
  return records;
}

std::string decisionText(const LiveCluster& cluster, const Promise& promise, JobRecord record) {
  const Start& start = promise.start;
  std::set<std::string> flavors;
  for (const auto& flavor : start.flavors) flavors.insert(flavor.second);
  std::vector<JobId> victims;
  for (const Victim& victim : start.victims) victims.push_back(victim.job);
  return fmt::format("job {} in {} on {} ({}{}){}", record.name(), start.queue,
                     cluster.hostlist(promise.nodes), fmt::join(flavors, ", "),
                     start.borrowing ? ", borrowing" : "",
                     victims.empty() ? "" : ", preempting " + namesOf(victims));
}

bool stillOffers(const Job& job, const Start& start) {
  if (start.variant >= job.variants.size()) return false;
  const Variant& variant = job.variants[start.variant];
  return variant.partition == start.partition && variant.queue == start.queue &&
         std::ranges::all_of(start.holdings, [&](const Holding& holding) {
           return !variant.allowedNodes || (*variant.allowedNodes)[holding.node];
         });
}

}  // namespace

bool Promises::confirm(Time now) {
  std::vector<JobId> jobs = std::exchange(unconfirmed_, {});
  bool hasSplit = false;
  for (JobId& job : jobs) {
    std::optional<Job> described = checked(job, now);
    if (!described || !cluster_.enforces() || !mirror_.find(job)->isArray) continue;
    job = passToTask(*slurm::findJob(job), std::move(*described), now);
    hasSplit = true;
  }
  // Only now is it certain that all parts of a heterogeneous job can start.
  for (const JobId job : jobs) {
    Promise* promise = find(job);
    if (promise == nullptr) reclaim_.spare(job, now);
    if (promise != nullptr && cluster_.enforces()) promise->hasPreempted = reclaim_.approve(job, now);
  }
  return hasSplit;
}

std::optional<Job> Promises::checked(JobId job, Time now) {
  if (find(job) != nullptr) mirror_.refresh(job, now);
  Promise* promise = find(job);
  if (promise == nullptr || promise->stage != Stage::Planned) return std::nullopt;
  const JobRecord record = *slurm::findJob(job);
  Description description = describePending(record, mirror_.find(job)->findings.get(), cluster_, now);
  // A reservation may have come within its time limit, or it has counted on victims that are spared.
  if (now >= promise->deadline || !stillOffers(description.job, promise->start)) {
    replan(job, now);
    return std::nullopt;
  }
  const Variant& variant = description.job.variants[promise->start.variant];
  promise->choice = description.choices[promise->start.variant];
  promise->topology = variant.topology;
  promise->slurmTopology = variant.slurmTopology;
  promise->neverBorrows = description.job.neverBorrows;
  if (!cluster_.enforces()) {
    observe(*promise, record, now);
    return std::move(description.job);
  }

  if (promise->choice.timeLimit != 0) lengthen(*promise, record, now);
  if (yieldsToUnqueued(*promise, variant, record, now) || isShutOut(*promise, variant, record, now) ||
      !isWithinLimits(*promise, record, now) || !deservesVictims(*promise, description, record, now)) {
    return std::nullopt;
  }
  promise->stage = Stage::Clearing;
  if (slurm::logsDetail()) slurm::logDetail("admitting " + decisionText(cluster_, *promise, record));
  return std::move(description.job);
}

// Under --time-min it was planned with the least. It gets as much as reservations and holds leave.
void Promises::lengthen(Promise& promise, JobRecord record, Time now) {
  Time most = kNever;
  for (const Forecast& hold : cluster_.planner().holds()) most = std::min(most, hold.time - now);
  for (const UnqueuedHolds::Hold* hold : unqueuedHolds_.binding(record, kNever)) {
    if (overlap(promise.nodes, hold->nodes)) most = std::min(most, hold->time - now);
  }
  promise.choice = slurm::lengthened(record, promise.choice, promise.nodes, most, now);
}

std::vector<slurm::PromisedStart> Promises::confirmedStarts(bool onlyPreemptors) {
  std::vector<slurm::PromisedStart> starts;
  for (const auto& [job, promise] : promises_) {
    const bool hasVictims = !promise.start.victims.empty();
    if (promise.stage == Stage::Planned || (onlyPreemptors && !hasVictims) || find(job) == nullptr) continue;
    if (const std::optional<JobRecord> record = slurm::findJob(job))
      starts.push_back({*record, promise.choice, hasVictims});
  }
  return starts;
}

bool Promises::wouldForestall(JobRecord record, const slurm::Choice& choice) {
  std::vector<slurm::PromisedStart> preemptors = confirmedStarts(true);
  std::erase_if(preemptors, [&](const auto& start) { return start.job.id() == record.id(); });
  return !preemptors.empty() && slurm::limitReached({record, choice}, preemptors, {}) != 0;
}

// Each of these four withdraws the promise if it finds against it.

bool Promises::yieldsToUnqueued(const Promise& promise, const Variant& variant, JobRecord record, Time now) {
  constexpr Time kLongestYield = 60;
  for (UnqueuedHolds::Hold* hold : unqueuedHolds_.binding(record, now + variant.timeLimit)) {
    if (!overlap(promise.nodes, hold->nodes) || !(promise.start.borrowing || hold->bindsOwners)) continue;
    const std::string itsClass = slurm::preemptClassOf(*slurm::findJob(hold->job), false);
    if (std::ranges::count(variant.preemptableClasses, itsClass) > 0) continue;
    hold->turnedAway.insert(record.id());
    keepOff(record.id(), "", hold->nodes, now + kLongestYield,
            reasonText(Reason::Held, "its nodes are held for job " + namesOf({&hold->job, 1})), now);
    withdraw(record.id(), now);
    return true;
  }
  return false;
}

// By ExclusiveUser or MCS, which few jobs meet and which are dear to ask about for all.
bool Promises::isShutOut(const Promise& promise, const Variant& variant, JobRecord record, Time now) {
  if (variant.shape.exclusive) return false;
  const NodeSet shared = slurm::sharedNodes(record, promise.choice);
  if (std::ranges::all_of(promise.nodes,
                          [&](NodeId node) { return node < std::ssize(shared) && shared[node]; }))
    return false;
  mirror_.findingsOf(record.id()).keepsApart = true;
  replan(record.id(), now);
  return true;
}

bool Promises::isWithinLimits(const Promise& promise, JobRecord record, Time now) {
  if (!slurm::isStagedIn(record)) {
    withdraw(record.id(), now);
    return false;
  }
  const slurm::PromisedStart start{record, promise.choice, !promise.start.victims.empty()};
  const slurm::WaitReason limit = slurm::limitReached(
      start, confirmedStarts(!slurm::countsEveryPromise(start)), recordsOf(reclaim_.victimsOf(record.id())));
  if (limit != 0) backOff(record.id(), now, "", limit);
  return limit == 0;
}

bool Promises::deservesVictims(const Promise& promise, const Description& description, JobRecord record,
                               Time now) {
  const JobId job = record.id();
  const auto decline = [&](const std::string& message) {
    backOff(job, now, reasonText(Reason::Room, message));
    return false;
  };
  for (const JobId part : mirror_.partsOf(job)) {
    if (const Entry* entry = mirror_.find(part); entry == nullptr || entry->hasQueue || entry->runs())
      continue;
    const std::optional<JobRecord> other = slurm::findJob(part);
    if (other && !firstWithRoom(*other, describePending(*other, nullptr, cluster_, now).choicesWithoutQueue,
                                withheldFrom(*other, now)))
      return decline("no room for its part " + other->name());
  }
  if (promise.start.victims.empty() && record.leader() == 0) return true;

  if (!slurm::meetsDeadline(record, recordsOf(reclaim_.victimsOf(job)), now))
    return decline("preempting would take it past its deadline");
  if (record.leader() == 0 && mirror_.findingsOf(job).failedStarts < 2) {
    if (const auto open = firstWithRoom(record, description.choicesWithoutQueue, withheldFrom(record, now))) {
      slurm::schedule();
      return decline("it fits in " + open->partition + " without preempting");
    }
  }
  const auto fitsOn = [&](const std::vector<NodeId>& nodes) {
    return slurm::wouldFit(record, promise.choice, nodes, recordsOf(reclaim_.victimsOn(nodes)));
  };
  if (fitsOn(promise.nodes)) return true;
  const std::vector<std::vector<NodeId>> wider = widerPlacementsOf(promise, record, now);
  if (!wider.empty() && fitsOn(wider.back())) return true;
  avoid(job, now);
  return false;
}

// An array's pending tasks are one job to the planner. Its promise goes to the next task, and the rest queue
// again.
JobId Promises::passToTask(JobRecord remainder, Job job, Time now) {
  const JobId array = remainder.id();
  slurm::splitOffTask(remainder);
  Promise promise = std::move(promises_.extract(array).mapped());
  const JobId task = promise.start.job = remainder.id();
  if (task != array) promise.array = array;
  reclaim_.transfer(array, task);
  mirror_.reread(array, now);
  mirror_.readAsStarted(remainder, std::move(job), promise.start, now);
  promises_[task] = std::move(promise);
  return task;
}

void Promises::observe(Promise& promise, JobRecord record, Time now) {
  promise.stage = Stage::Observed;
  promise.deadline = now + kObservation;
  const Start& start = promise.start;
  metrics_.observer().wouldStart(start.job, start.queue, !start.victims.empty(), now);
  for (const Victim& victim : start.victims) {
    const std::optional<JobRecord> theirs = victim.awaited ? std::nullopt : slurm::findJob(victim.job);
    if (const Entry* entry = mirror_.find(victim.job); !theirs || entry == nullptr || !entry->runs())
      continue;
    const Job job = describeRunning(*theirs, cluster_).job;
    metrics_.observer().wouldPreempt(job.id, job.variant().queue, totalOf(job.holdings), job.startTime, now);
  }
  const std::string text = decisionText(cluster_, promise, record);
  const std::size_t hash = std::hash<std::string>()(text);
  if (std::exchange(mirror_.find(start.job)->logged, hash) != hash) slurm::logInfo("would start " + text);
}

}  // namespace cohort
