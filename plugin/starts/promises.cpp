// Making promises and giving them up. confirm.cpp and review.cpp have what lies between.
#include "plugin/starts/promises.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plugin/slurm/jobs/notices.hpp"
#include "plugin/starts/wider_placements.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;

// The planner learns the time only from plan(), and its forecasts count from there.
constexpr Time kLongestRest = 10;
constexpr int kMostReplans = 3;
// A job that has cost others their work must not do so again soon.
constexpr Time kPauseAfterPreempting = 60;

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

// It stops where Slurm has the next word: at victims, and at an array, whose next task may be next in turn.
bool Promises::plan(Time now, int mostStarts, const std::function<bool()>& pauses) {
  if (atRest(now)) return false;
  plannedAt_ = now;
  bool decided = false;
  for (bool goesOn = true; goesOn && mostStarts-- > 0;) {
    Plan plan = cluster_.planner().plan(now, 1, pauses);
    if (plan.starts.empty() && plan.drained.empty()) {
      restingVersion_ = mirror_.version();
      break;
    }
    decided = true;
    mirror_.touch();
    std::ranges::copy(plan.drained, std::back_inserter(unadopted_.drained));
    for (Start& start : plan.starts) {
      goesOn = goesOn && start.victims.empty() && !mirror_.find(start.job)->isArray;
      unadopted_.starts.push_back(std::move(start));
    }
  }
  return decided;
}

void Promises::adopt(Time now) {
  Plan plan = std::exchange(unadopted_, {});
  if (!plan.starts.empty()) cluster_.followQuotas();
  for (const JobId job : plan.drained) reclaim_.drain(job, now);
  for (const Start& start : plan.starts) mirror_.find(start.job)->standing = Standing::Promised;
  for (Start& start : plan.starts) add(std::move(start), now);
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
  Promise& promise = promises_[job] = {.nodes = nodesOf(start.holdings)};
  promise.start = std::move(start);
  if (isVoid) promise.deadline = now;
  unconfirmed_.push_back(job);
}

// A promise that is chosen as a victim is simply taken back. Returns whether that spares victims of its own,
// which the planner has counted as gone.
bool Promises::displace(JobId job, JobId rival, Time now) {
  const std::size_t leaving = reclaim_.size();
  Promise& promise = *find(job);
  if (!promise.start.victims.empty()) ++mirror_.findingsOf(job).displacements;
  promise.hasPreempted = false;  // It has not failed, so its pause is short.
  backOff(job, now, reasonText(Reason::Held, "gave way to job " + namesOf({&rival, 1})));
  return reclaim_.size() < leaving;
}

void Promises::kept(JobRecord record, Time now) {
  const Promise* promise = find(record.id());
  if (promise != nullptr && cluster_.enforces()) {
    const Start& start = promise->start;
    JobNote note = readNote(record.systemComment());
    const bool hasQueue = record.partitions().at(0) == start.partition;
    if (hasQueue) {
      note.queue = start.queue != start.partition ? start.queue : "";
      note.flavors = abbreviateFlavors(start.flavors);
      writeNote(record, note);
      slurm::announceStart(record, start);
      metrics_.admitted(start.queue, now - record.submitTime());
    }
    if (hasQueue && !start.victims.empty()) {
      metrics_.reclaimed(start.queue, std::chrono::duration<double>(Clock::now() - promise->made).count());
    }
    if (const Entry* rest = mirror_.find(promise->array); rest != nullptr && rest->findings)
      rest->findings->failedStarts = 0;
  }
  if (promise != nullptr) reclaim_.spare(record.id(), now);
  promises_.erase(record.id());
}

void Promises::withdraw(JobId job, Time now) {
  for (const JobId part : mirror_.partsOf(job)) reclaim_.spare(part, now);
  mirror_.reread(job, now);
}

void Promises::withdrawAll(Time now) {
  for (const auto& promise : promises_) {
    if (find(promise.first) != nullptr) withdraw(promise.first, now);
  }
}

void Promises::replan(JobId job, Time now) {
  JobFindings& findings = mirror_.findingsOf(job);
  if (findings.failedStarts >= kMostReplans) return backOff(job, now, "");
  ++findings.failedStarts;
  withdraw(job, now);
}

void Promises::replanWith(JobId job, const Resources& demand, Time now) {
  const JobId array = find(job)->array;
  if (const Entry* rest = mirror_.find(array); rest != nullptr && !rest->runs()) {
    mirror_.findingsOf(array).leastDemand = demand;
    withdraw(array, now);
  }
  mirror_.findingsOf(job).leastDemand = demand;
  replan(job, now);
}

void Promises::keepOff(JobId job, const std::string& partition, std::span<const NodeId> nodes, Time until,
                       const std::string& reason, Time now) {
  JobFindings& findings = mirror_.findingsOf(job);
  if (now >= findings.avoidedUntil) findings.avoided.clear();
  for (const NodeId node : nodes) findings.avoided.emplace(partition, node);
  findings.avoidedUntil = until;
  findings.whyAvoided = reason;
  if (findings.measurement && !findings.measurement->nodes.empty()) findings.measurement.reset();
}

// cons_tres has refused the nodes around the promise's too. Avoiding all of them brings a job to its next
// partition at once. That is done only once, since the job may have to preempt on some of them.
std::vector<NodeId> Promises::refusedNodes(const Promise& promise, Time now) {
  const std::optional<JobRecord> record = slurm::findJob(promise.start.job);
  if (record && record->partitions().size() > 1 &&
      mirror_.findingsOf(record->id()).passedOver.insert(promise.start.partition).second) {
    if (auto wider = widerPlacementsOf(promise, *record, now); !wider.empty()) return std::move(wider.back());
  }
  return nodesOf(promise.start.holdings);
}

void Promises::avoid(JobId job, Time now) {
  constexpr Time kLongestAvoidance = 60;
  const Promise& promise = *find(job);
  const std::vector<NodeId> nodes = nodesOf(promise.start.holdings);
  const std::string reason =
      reasonText(Reason::Room, "Slurm would not start it on " + cluster_.hostlist(nodes));
  if (slurm::logsDetail()) slurm::logDetail(fmt::format("job {} is planned anew. {}", job, reason));
  const int failures = mirror_.findingsOf(job).failedStarts;
  const bool pauses = promise.hasPreempted || promise.array != 0 || failures >= kMostReplans;
  keepOff(job, promise.start.partition, pauses ? nodes : refusedNodes(promise, now),
          now + (pauses ? kLongestAvoidance : Time{4} << failures), reason, now);
  pauses ? backOff(job, now, reason) : replan(job, now);
}

void Promises::backOff(JobId job, Time now, const std::string& reason, slurm::WaitReason limit) {
  const Promise* promise = find(job);
  const Time least = promise != nullptr && promise->hasPreempted ? kPauseAfterPreempting : 1;
  for (const JobId part : mirror_.partsOf(job)) reclaim_.spare(part, now);
  mirror_.backOff(job, now, least, reason, limit);
  // Otherwise task after task would be split off, to fail in the same way.
  if (const Entry* rest = promise != nullptr ? mirror_.find(promise->array) : nullptr;
      rest != nullptr && rest->standing == Standing::Waiting) {
    mirror_.backOff(promise->array, now, least, reason, limit);
  }
  if (slurm::logsDetail()) slurm::logDetail(fmt::format("job {} did not start as planned. {}", job, reason));
}

core::Demand Promises::demandOf(const Promise& promise) {
  return cluster_.demandOf(promise.start.queue, promise.start.flavors, totalOf(promise.start.holdings));
}

core::Demand Promises::demandBeside(const Promise& promise) {
  core::Demand demand;
  for (const auto& [job, other] : promises_) {
    if (&other != &promise && find(job) != nullptr)
      std::ranges::copy(demandOf(other), std::back_inserter(demand));
  }
  return demand;
}

std::vector<NodeId> Promises::withheldFrom(JobRecord record, Time now, bool byOwnParts) {
  const Time end = now + record.timeLimit();
  std::vector<NodeId> nodes;
  for (const auto& [other, promise] : promises_) {
    if (other == record.id() || find(other) == nullptr) continue;
    if (byOwnParts || mirror_.find(other)->leader != record.leader())
      std::ranges::copy(promise.nodes, std::back_inserter(nodes));
  }
  const Entry* entry = mirror_.find(record.id());
  const bool hasQueue = entry != nullptr && entry->hasQueue;
  for (const Forecast& hold : cluster_.planner().holds()) {
    if (hold.job == record.id() || hold.time >= end) continue;
    // Between a job with a queue and one without, Slurm's order decides. Otherwise each could hold the
    // other's nodes.
    const std::optional<JobRecord> holder = slurm::findJob(hold.job);
    if (hasQueue || (holder && holder->goesBefore(record)))
      std::ranges::copy(hold.nodes, std::back_inserter(nodes));
  }
  if (!hasQueue) return nodes;
  for (const UnqueuedHolds::Hold* hold : unqueuedHolds_.binding(record, end))
    std::ranges::copy(hold->nodes, std::back_inserter(nodes));
  return nodes;
}

std::vector<std::vector<NodeId>> Promises::widerPlacementsOf(const Promise& promise, JobRecord record,
                                                             Time now) {
  const auto around = [&](bool byOwnParts) {
    NodeSet withheld(cluster_.planner().nodes().size());
    for (const NodeId node : withheldFrom(record, now, byOwnParts)) withheld[node] = true;
    return widerPlacements(cluster_, promise.start, promise.topology, promise.slurmTopology, withheld);
  };
  const auto hasVictims = [&](JobId part) {
    return find(part) != nullptr && !find(part)->start.victims.empty();
  };
  std::vector<std::vector<NodeId>> wider = around(true);
  if (record.leader() == 0 || std::ranges::any_of(mirror_.partsOf(record.id()), hasVictims)) return wider;
  // As under backfill, a part may at last choose among the nodes of the later parts too.
  if (auto widest = around(false); !widest.empty()) wider.push_back(std::move(widest.back()));
  return wider;
}

}  // namespace cohort
