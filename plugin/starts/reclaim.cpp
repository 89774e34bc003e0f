#include "plugin/starts/reclaim.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plugin/slurm/jobs/accounting.hpp"
#include "plugin/slurm/jobs/grace.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;

// Slurm looks for jobs past their time limit every 30 seconds.
constexpr Time kOverstay = 35;

}  // namespace

std::string namesOf(std::span<const JobId> jobs) {
  constexpr std::size_t kMost = 4;
  std::vector<std::string> names;
  for (const JobId job : jobs.first(std::min(jobs.size(), kMost))) {
    const std::optional<JobRecord> record = slurm::findJob(job);
    names.push_back(record ? record->name() : std::to_string(job));
  }
  return fmt::format("{}{}", fmt::join(names, ", "),
                     jobs.size() > kMost ? fmt::format(" and {} more", jobs.size() - kMost) : "");
}

Reclaim::Departure* Reclaim::add(JobId job) {
  const std::optional<JobRecord> record = slurm::findJob(job);
  Entry* entry = mirror_.find(job);
  if (!record || entry == nullptr || !entry->runs()) return nullptr;
  entry->standing = Standing::Leaving;
  Departure& departure = departures_[job] = {};
  departure.end = record->startTime() + record->timeLimit();
  departure.nodes = nodesOf(record->holdings());
  std::ranges::sort(departure.nodes);
  return &departure;
}

void Reclaim::choose(const Victim& victim, const Start& start) {
  if (Departure* departure = add(victim.job)) {
    departure->preemptor = start.job;
    departure->forQueue = start.queue;
    departure->cause = victim.cause;
    departure->awaited = victim.awaited;
  }
}

bool Reclaim::approve(JobId preemptor, Time now) {
  bool preempts = false;
  for (const JobId victim : victimsOf(preemptor)) {
    Departure& departure = departures_.at(victim);
    if (!departure.signalled) departure.due = departure.awaited ? departure.end + kOverstay : now;
    preempts = preempts || !departure.awaited;
  }
  return preempts;
}

void Reclaim::transfer(JobId preemptor, JobId successor) {
  for (const JobId victim : victimsOf(preemptor)) departures_.at(victim).preemptor = successor;
}

void Reclaim::spare(JobId preemptor, Time now) {
  for (const JobId victim : victimsOf(preemptor)) {
    if (departures_.at(victim).signalled) continue;
    departures_.erase(victim);
    mirror_.find(victim)->standing = Standing::Running;
    mirror_.reread(victim, now);
  }
}

void Reclaim::drain(JobId job, Time now) {
  for (const JobId part : mirror_.partsOf(job)) {
    Departure* departure = departures_.contains(part) ? nullptr : add(part);
    if (departure == nullptr) continue;
    cluster_.planner().erase(part);
    if (cluster_.enforces()) {
      departure->due = now;
    } else {
      slurm::logInfo(fmt::format("would preempt job {} to drain its queue", namesOf({&part, 1})));
    }
  }
}

bool Reclaim::isLeaving(JobId job) const {
  const Entry* entry = mirror_.find(job);
  return entry != nullptr && entry->standing == Standing::Leaving;
}

void Reclaim::dropDeparted() {
  std::erase_if(departures_, [&](const auto& departure) { return !isLeaving(departure.first); });
}

void Reclaim::advance(Time now) {
  dropDeparted();
  for (const JobId job : mirror_.takeLeaving()) resume(job);
  std::vector<JobId> due;
  for (const auto& [job, departure] : departures_) {
    if (departure.due <= now) due.push_back(job);
  }
  for (const JobId job : due) {
    // It may have ended, by itself or with another of its parts.
    mirror_.refresh(job, now);
    if (!isLeaving(job)) continue;
    Departure& departure = departures_.at(job);
    if (!departure.signalled) warn(job, now);
    if (departure.due > now) continue;
    const JobRecord victim = *slurm::findJob(job);
    slurm::stopVictim(victim, slurm::findJob(departure.preemptor).value_or(victim));
    departure.due = now + 1;
    for (const JobId part : mirror_.partsOf(job)) mirror_.refresh(part, now);
  }
  dropDeparted();
}

// An earlier engine has warned it, and Slurm has kept the deadline.
void Reclaim::resume(JobId job) {
  if (Departure* departure = add(job)) {
    const JobRecord victim = *slurm::findJob(job);
    slurm::resumeGrace(victim);
    departure->preemptor = readNote(victim.systemComment()).preemptedBy;
    departure->signalled = true;
    departure->due = departure->end = slurm::deadlineOf(victim);
  }
}

// The parts of a heterogeneous job go together, even if only some are in the way.
void Reclaim::warn(JobId job, Time now) {
  const Departure chosen = departures_.at(job);
  std::vector<JobId> parts = mirror_.partsOf(job);
  std::erase_if(parts, [&](JobId part) {
    return !(isLeaving(part) && departures_.contains(part)) && add(part) == nullptr;
  });
  for (const JobId part : parts) {
    cluster_.planner().erase(part);
    record(*slurm::findJob(part), chosen, now);
  }
  const JobRecord victim = *slurm::findJob(job);
  const std::string purpose =
      chosen.preemptor == 0
          ? "as its queue is drained"
          : fmt::format("for job {} of {}", namesOf({&chosen.preemptor, 1}), chosen.forQueue);
  slurm::warnVictim(victim, slurm::findJob(chosen.preemptor),
                    fmt::format("job {} is preempted {}", victim.name(), purpose), now);
  for (const JobId part : parts) {
    Departure& departure = departures_.at(part);
    departure.signalled = true;
    departure.due = departure.end = std::max(now, slurm::deadlineOf(*slurm::findJob(part)));
  }
}

void Reclaim::record(JobRecord victim, const Departure& departure, Time now) {
  const bool drained = departure.preemptor == 0;
  JobNote note = readNote(victim.systemComment());
  ++note.preemptions;
  if (note.firstSubmitTime == 0) note.firstSubmitTime = victim.submitTime();
  note.preemptedBy = departure.preemptor;
  note.preemptedFor = departure.forQueue;
  note.preemptionCause = drained ? "ClusterQueueStopped" : nameOf(departure.cause);
  note.preemptionTime = now;
  writeNote(victim, note);
  slurm::keepNoteForAccounting(victim);

  const std::string queue = note.queue.empty() ? victim.partitions().at(0) : note.queue;
  const Resources held = totalOf(victim.holdings());
  const Time ran = now - victim.startTime();
  if (drained) {
    metrics_.drained(queue, held, ran);
    slurm::logInfo(fmt::format("preempting job {} to drain {}", victim.name(), queue));
  } else {
    metrics_.preempted(queue, departure.forQueue, departure.cause, held, ran);
    slurm::logInfo(fmt::format("preempting job {} of {} for job {} of {}: {}", victim.name(), queue,
                               namesOf({&departure.preemptor, 1}), departure.forQueue, note.preemptionCause));
  }
}

std::vector<JobId> Reclaim::victimsOf(JobId preemptor) const {
  std::vector<JobId> victims;
  for (const auto& [job, departure] : departures_) {
    if (departure.preemptor == preemptor && isLeaving(job)) victims.push_back(job);
  }
  return victims;
}

std::vector<JobId> Reclaim::victimsOn(std::span<const NodeId> nodes) const {
  std::vector<JobId> victims;
  for (const auto& entry : departures_) {
    const auto isThere = [&](NodeId node) { return std::ranges::binary_search(entry.second.nodes, node); };
    if (std::ranges::any_of(nodes, isThere)) victims.push_back(entry.first);
  }
  return victims;
}

Time Reclaim::endOf(std::span<const JobId> victims) const {
  Time end = 0;
  for (const JobId victim : victims) end = std::max(end, departures_.at(victim).end);
  return end;
}

}  // namespace cohort
