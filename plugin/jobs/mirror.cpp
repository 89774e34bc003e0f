#include "plugin/jobs/mirror.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "conf/state_file.hpp"
#include "job/options.hpp"
#include "plugin/slurm/jobs/accounting.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;
using slurm::Phase;

constexpr Time kLongestBackoff = 30;

bool holdsResources(Phase phase) { return phase == Phase::Running || phase == Phase::Suspended; }

// The line is that of `scohort dump`, so that the two views can be compared.
void tellPlanner(LiveCluster& cluster, const Job& job) {
  if (slurm::logsDetail()) slurm::logDetail("sees job " + stateLineOf(job, cluster.planner().nodes()));
  cluster.planner().put(job);
}

// Drops what has lapsed, and returns when the rest will.
Time lapse(JobFindings& findings, Time now) {
  if (now >= findings.avoidedUntil) findings.avoided.clear();
  if (now >= findings.measuredUntil) {
    findings.measurement.reset();
    findings.leavesQueues = false;
  }
  return std::min({findings.avoided.empty() ? kNever : findings.avoidedUntil,
                   findings.measurement || findings.leavesQueues ? findings.measuredUntil : kNever,
                   now < findings.backedOffUntil ? findings.backedOffUntil : kNever});
}

}  // namespace

std::string reasonText(Reason reason, std::string_view message) {
  return fmt::format("{}: {}", codeOf(reason), printable(message));
}

Entry* Mirror::find(JobId job) {
  const auto found = entries_.find(job);
  return found == entries_.end() ? nullptr : &found->second;
}

// Slurm gives the parts consecutive ids.
std::vector<JobId> Mirror::partsOf(JobId job) {
  const Entry* entry = find(job);
  std::vector<JobId> parts{job};
  for (int offset = 0; entry != nullptr && entry->leader != 0 && offset < entry->parts; ++offset) {
    if (entry->leader + offset != job) parts.push_back(entry->leader + offset);
  }
  return parts;
}

bool Mirror::hasQueue(JobRecord record) const {
  return std::ranges::any_of(record.partitions(), [&](const std::string& partition) {
    return !cluster_.chooser().queueOf(partition, record.account(), record.qos()).empty();
  });
}

slurm::Status Mirror::statusOf(std::optional<JobRecord> record, Time now) {
  return record ? slurm::statusOf(*record, now, !cluster_.enforces() || !hasQueue(*record)) : slurm::Status();
}

// About a thousand jobs a second are checked for what no field of theirs tells.
Time Mirror::recheckPause() const { return 1 + std::ssize(entries_) / 1000; }

bool Mirror::isUnchanged(JobRecord record, const Entry& entry, Time now) const {
  if (record.fingerprint() != entry.fingerprint) return false;
  if (entry.runs()) return true;
  if (entry.standing == Standing::Promised) return record.priority() != 0;
  return entry.generation == generation_ && now < entry.validUntil && record.priority() == entry.priority;
}

void Mirror::skim(JobId job, Time now) {
  const std::optional<JobRecord> record = slurm::findJob(job);
  const Entry* entry = find(job);
  const bool isRecent = record && entry != nullptr && entry->status.phase == Phase::Eligible &&
                        now < entry->checkedAt + recheckPause();
  if (isRecent && isUnchanged(*record, *entry, now)) return show(*record, *entry);
  refresh(job, now);
}

void Mirror::refresh(JobId job, Time now) {
  const std::optional<JobRecord> record = slurm::findJob(job);
  const slurm::Status status = statusOf(record, now);
  Entry* entry = find(job);
  if (entry == nullptr && status.phase == Phase::Finished) return;
  if (entry == nullptr || status != entry->status || !isUnchanged(*record, *entry, now))
    return reread(job, now);
  entry->checkedAt = now;
  if (!entry->runs()) show(*record, *entry);
}

// The parts of a heterogeneous job enter and leave the planner together, except that they start one after the
// other.
void Mirror::reread(JobId job, Time now) {
  std::vector<JobId> parts = partsOf(job);
  read(job, now);
  if (const Entry* entry = find(job)) parts = entry->runs() ? std::vector<JobId>{} : partsOf(job);
  for (const JobId part : parts) {
    if (part != job) read(part, now);
  }
}

void Mirror::readAsStarted(JobRecord task, Job job, const Start& start, Time now) {
  read(task.id(), now);
  job.id = task.id();
  job.variants = {job.variants.at(start.variant)};
  job.running = true;
  job.startTime = now;
  job.flavors = start.flavors;
  job.holdings = start.holdings;
  cluster_.planner().put(job);
  entries_.at(job.id).standing = Standing::Promised;
}

void Mirror::read(JobId job, Time now) {
  const std::optional<JobRecord> record = slurm::findJob(job);
  const slurm::Status status = statusOf(record, now);
  Entry& entry = entries_[job];
  const bool wasLeaving = entry.standing == Standing::Leaving;
  // Replacing a running job in the planner costs less than freeing what it holds and taking that again.
  if (holdsResources(status.phase)) entry.standing = Standing::Outside;
  release(job, entry);
  if (status.phase == Phase::Finished) return static_cast<void>(entries_.erase(job));

  if (std::exchange(entry.status, status) != status) entry.findings.reset();
  entry.fingerprint = record->fingerprint();
  entry.generation = generation_;
  entry.checkedAt = now;
  entry.leader = record->leader();
  entry.parts = record->parts();
  if (holdsResources(status.phase)) return readRunning(*record, entry, wasLeaving);
  readPending(*record, entry, now);
  if (entry.standing == Standing::Waiting) unexplained_.push_back(job);
  show(*record, entry);
}

void Mirror::readPending(JobRecord record, Entry& entry, Time now) {
  const bool isEligible = entry.status.phase == Phase::Eligible;
  entry.validUntil = entry.findings ? lapse(*entry.findings, now) : kNever;
  entry.hasQueue = hasQueue(record) && !(entry.findings && entry.findings->leavesQueues);
  entry.isArray = record.arrayTasksLeft() > 0;
  entry.ranRequeueable = false;
  const bool writes = entry.hasQueue && cluster_.enforces();
  if (isEligible && writes) record.backdateAge(readNote(record.systemComment()).firstSubmitTime);
  entry.priority = record.priority();
  if (entry.findings && now < entry.findings->backedOffUntil) {
    entry.standing = Standing::BackedOff;
    return;
  }
  entry.limit = entry.status.obstacle;
  if (!entry.hasQueue) {
    if (isEligible) unqueued_.insert(record.id());
    return;
  }

  const Description description = describePending(record, entry.findings.get(), cluster_, now);
  entry.validUntil = std::min({entry.validUntil, description.validUntil,
                               description.dependsOnOthers ? now + recheckPause() : kNever});
  if (writes) writeNote(record, description.note);
  const bool couldStart =
      isEligible && !description.job.variants.empty() && otherPartsCanStart(record.id(), now);
  if (couldStart && description.error.empty()) {
    entry.standing = Standing::Waiting;
    tellPlanner(cluster_, description.job);
    return touch();
  }
  entry.reason = couldStart ? reasonText(Reason::Topology, description.error) : "";
  entry.expectedStart = 0;
}

bool Mirror::otherPartsCanStart(JobId job, Time now) {
  return std::ranges::all_of(partsOf(job), [&](JobId part) {
    if (part == job) return true;
    const std::optional<JobRecord> record = slurm::findJob(part);
    const Phase phase = record ? slurm::statusOf(*record, now, !cluster_.enforces()).phase : Phase::Finished;
    return phase == Phase::Eligible ? readJobOptions(record->spankEnvironment()).error.empty()
                                    : phase != Phase::Blocked;
  });
}

void Mirror::readRunning(JobRecord record, Entry& entry, bool wasLeaving) {
  Description description = describeRunning(record, cluster_);
  if (std::exchange(entry.ranRequeueable, record.requeueable()) && !record.requeueable()) {
    description.note.wasRequeueable = description.job.requeueable = true;
  }
  const Job& job = description.job;
  Planner& planner = cluster_.planner();
  tellPlanner(cluster_, job);
  touch();
  entry.standing = Standing::Running;
  entry.reason.clear();
  entry.expectedStart = 0;
  entry.hasQueue = cluster_.isQueue(job.variant().queue);
  if (entry.hasQueue) {
    entry.charged = cluster_.chargesOf(job.id, job.variant().queue);
    core::charge(entry.charged);
    entry.inReservation = !job.variant().reservation.empty();
    if (entry.inReservation) core::reserve(entry.charged, 1);
    description.note.flavors = abbreviateFlavors(planner.flavors(job.id));
  }
  if (entry.hasQueue && cluster_.enforces()) {
    writeNote(record, description.note);
    slurm::keepNoteForAccounting(record);
  }

  // Its note tells of a preemption that an earlier engine began.
  const bool wasPreempted = description.note.preemptionTime >= job.startTime && cluster_.enforces();
  if (!wasLeaving && !wasPreempted) return;
  planner.erase(job.id);
  entry.standing = Standing::Leaving;
  if (!wasLeaving) leaving_.push_back(job.id);
}

void Mirror::release(JobId job, Entry& entry) {
  if (entry.standing == Standing::Promised) entry.reason.clear();
  if (entry.standing != Standing::Outside && entry.standing != Standing::BackedOff) {
    cluster_.planner().erase(job);
    touch();
  }
  if (entry.inReservation) core::reserve(entry.charged, -1);
  core::refund(std::exchange(entry.charged, {}));
  unqueued_.erase(job);
  entry.standing = Standing::Outside;
}

JobFindings& Mirror::findingsOf(JobId job) {
  std::unique_ptr<JobFindings>& findings = entries_.at(job).findings;
  if (!findings) findings = std::make_unique<JobFindings>();
  return *findings;
}

void Mirror::backOff(JobId job, Time now, Time least, const std::string& reason, slurm::WaitReason limit) {
  const int doublings = std::min(findingsOf(job).failedStarts++, 8);
  const Time until = now + std::min(least << doublings, std::max(least, kLongestBackoff));
  for (const JobId part : partsOf(job)) {
    Entry* entry = find(part);
    if (entry == nullptr || entry->runs() || entry->standing == Standing::Outside) continue;
    release(part, *entry);
    entry->standing = Standing::BackedOff;
    entry->validUntil = findingsOf(part).backedOffUntil = until;
    entry->reason = reason;
    entry->limit = limit;
    if (const std::optional<JobRecord> record = slurm::findJob(part)) show(*record, *entry);
  }
}

void Mirror::show(JobRecord record, const Entry& entry) const {
  // A reason of ours may be left from another mode or policy.
  if (!cluster_.enforces() || !entry.hasQueue) return record.setReason("");
  if (entry.limit != 0) {
    record.setReason(entry.limit);
  } else if (entry.standing != Standing::Waiting || !entry.reason.empty()) {
    // Until a job has been explained, its last reason is better than none.
    record.setReason(entry.reason);
  }
  if (entry.standing != Standing::Outside) record.setExpectedStart(entry.expectedStart);
}

}  // namespace cohort
