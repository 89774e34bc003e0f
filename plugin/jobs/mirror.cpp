#include "plugin/jobs/mirror.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "job/options.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;
using slurm::Phase;

constexpr Time kLongestBackoff = 120;
constexpr std::size_t kMostOverwritten = 500;

bool holdsResources(Phase phase) { return phase == Phase::Running || phase == Phase::Suspended; }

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

void Mirror::refresh(JobId job, Time now) {
  const std::optional<JobRecord> record = slurm::findJob(job);
  const Phase phase = record ? record->phase(now) : Phase::Finished;
  const Entry* entry = find(job);
  if (entry == nullptr && phase == Phase::Finished) return;
  if (entry != nullptr && record && isCurrent(*record, *entry, phase, now)) {
    if (!entry->runs() && show(*record, *entry).reason && overwritten_.size() < kMostOverwritten)
      overwritten_.push_back(job);
    return;
  }
  reread(job, now);
}

bool Mirror::isCurrent(JobRecord record, const Entry& entry, Phase phase, Time now) const {
  if (phase != entry.phase || record.fingerprint() != entry.fingerprint) return false;
  if (entry.runs() || entry.standing == Standing::Promised) return true;
  return entry.generation == generation_ && now < entry.validUntil &&
         record.multifactor() == entry.multifactor;
}

void Mirror::reread(JobId job, Time now) {
  const auto readOne = [&](JobId id) {
    const std::optional<JobRecord> record = slurm::findJob(id);
    const Phase phase = record ? record->phase(now) : Phase::Finished;
    phase == Phase::Finished ? forget(id) : read(*record, phase, now);
  };
  // The parts of a heterogeneous job enter and leave the planner together, except that Slurm starts them
  // one after the other.
  std::vector<JobId> parts = partsOf(job);
  readOne(job);
  if (const Entry* entry = find(job)) parts = entry->runs() ? std::vector<JobId>{} : partsOf(job);
  for (const JobId part : parts) {
    if (part != job) readOne(part);
  }
}

bool Mirror::recall(JobRecord record, Time now) {
  Entry* entry = find(record.id());
  if (entry != nullptr && entry->standing == Standing::BackedOff && entry->failedStarts->recallable) {
    for (const JobId part : partsOf(record.id())) {
      if (find(part) != nullptr) failedStartsOf(part).backedOffUntil = 0;
    }
  } else if (entry != nullptr && (entry->standing != Standing::Outside || entry->phase == Phase::Eligible)) {
    return false;
  }
  reread(record.id(), now);
  entry = find(record.id());
  return entry != nullptr && entry->standing == Standing::Waiting;
}

void Mirror::readAsStarted(JobRecord task, const Start& start, Time now) {
  read(task, task.phase(now), now);
  Job job = describePending(task, cluster_, now).job;
  job.variants = {job.variants.at(start.variant)};
  job.running = true;
  job.startTime = now;
  job.flavors = start.flavors;
  job.holdings = start.holdings;
  cluster_.planner().put(job);
  Entry& entry = *find(job.id);
  entry.standing = Standing::Promised;
  entry.promisedPartition = start.partition;
}

void Mirror::read(JobRecord record, Phase phase, Time now) {
  Entry& entry = entries_[record.id()];
  const bool wasLeaving = entry.standing == Standing::Leaving;
  // Replacing a running job in the planner costs less than freeing what it holds and taking that again.
  if (holdsResources(phase)) entry.standing = Standing::Outside;
  release(record.id(), entry);
  const std::uint64_t fingerprint = record.fingerprint();
  if (fingerprint != entry.fingerprint) entry.failedStarts.reset();
  entry.phase = phase;
  entry.fingerprint = fingerprint;
  entry.generation = generation_;
  entry.leader = record.leader();
  entry.parts = record.parts();
  if (holdsResources(phase)) return readRunning(record, entry, wasLeaving);
  readPending(record, entry, now);
  if (entry.standing == Standing::Waiting && entry.reason.empty()) unexplained_.push_back(record.id());
  show(record, entry);
}

void Mirror::readPending(JobRecord record, Entry& entry, Time now) {
  if (entry.phase == Phase::Eligible && cluster_.enforces()) {
    record.backdateAge(readNote(record.systemComment()).firstSubmitTime);
  }
  Description description = describePending(record, cluster_, now);
  Job& job = description.job;
  entry.multifactor = record.multifactor();
  entry.validUntil = description.validUntil;
  entry.openPartition = description.openPartition;
  if (!job.variants.empty()) entry.topology = job.variant().topology;
  if (!job.variants.empty() && cluster_.enforces()) writeNote(record, description.note);

  const bool eligible =
      entry.phase == Phase::Eligible && !job.variants.empty() && otherPartsCanStart(job.id, now);
  if (!eligible || !description.error.empty()) {
    entry.rank = job.variants.empty() ? Rank::Unqueued : Rank::Waiting;
    entry.reason = eligible ? reasonText(Reason::Topology, description.error) : "";
    entry.expectedStart = 0;
  } else if (entry.failedStarts && now < entry.failedStarts->backedOffUntil) {
    entry.standing = Standing::BackedOff;
    entry.validUntil = std::min(entry.validUntil, entry.failedStarts->backedOffUntil);
  } else {
    if (entry.failedStarts) applyFailedStarts(job, entry, now);
    entry.rank = Rank::Waiting;
    entry.standing = Standing::Waiting;
    cluster_.planner().put(job);
    touch();
  }
}

bool Mirror::otherPartsCanStart(JobId job, Time now) {
  return std::ranges::all_of(partsOf(job), [&](JobId part) {
    if (part == job) return true;
    const std::optional<JobRecord> record = slurm::findJob(part);
    const Phase phase = record ? record->phase(now) : Phase::Finished;
    return phase == Phase::Finished ||
           (phase == Phase::Eligible && readJobOptions(record->spankEnvironment()).error.empty());
  });
}

void Mirror::applyFailedStarts(Job& job, Entry& entry, Time now) {
  FailedStarts& failedStarts = *entry.failedStarts;
  for (Variant& variant : job.variants) variant.leastDemand = failedStarts.leastDemand;
  job.preemptions += failedStarts.displacements;
  if (now >= failedStarts.avoidedUntil) failedStarts.avoided.clear();
  if (failedStarts.avoided.empty()) return;
  for (Variant& variant : job.variants) {
    NodeSet allowed =
        variant.allowedNodes ? *variant.allowedNodes : NodeSet(cluster_.planner().nodes().size(), true);
    for (const NodeId node : failedStarts.avoided) allowed[node] = false;
    variant.allowedNodes = cluster_.share(std::move(allowed));
  }
  entry.validUntil = std::min(entry.validUntil, failedStarts.avoidedUntil);
}

void Mirror::readRunning(JobRecord record, Entry& entry, bool wasLeaving) {
  Description description = describeRunning(record, cluster_);
  const Job& job = description.job;
  Planner& planner = cluster_.planner();
  planner.put(job);
  touch();
  entry.standing = Standing::Running;
  entry.reason.clear();
  entry.expectedStart = 0;
  if (!cluster_.hasQueue(job.variant().queue)) return;

  const std::map<std::string, std::string> flavors = planner.flavors(job.id);
  entry.charged = cluster_.demandOf(job.variant().queue, flavors, totalOf(job.holdings));
  core::charge(entry.charged);
  description.note.flavors = abbreviateFlavors(flavors);
  if (cluster_.enforces()) writeNote(record, description.note);

  // Its note tells of a preemption that began before a restart.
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
  core::refund(std::exchange(entry.charged, {}));
  entry.promisedPartition.clear();
  entry.standing = Standing::Outside;
}

void Mirror::forget(JobId job) {
  if (Entry* entry = find(job)) release(job, *entry);
  entries_.erase(job);
}

FailedStarts& Mirror::failedStartsOf(JobId job) {
  std::unique_ptr<FailedStarts>& failedStarts = entries_.at(job).failedStarts;
  if (!failedStarts) failedStarts = std::make_unique<FailedStarts>();
  return *failedStarts;
}

void Mirror::backOff(JobId job, Time now, Time least, bool recallable, const std::string& reason) {
  const int doublings = std::min(failedStartsOf(job).count++, 8);
  const Time until = now + std::min(least << doublings, std::max(least, kLongestBackoff));
  for (const JobId part : partsOf(job)) {
    Entry* entry = find(part);
    if (entry == nullptr || entry->runs() || entry->standing == Standing::Outside) continue;
    release(part, *entry);
    entry->standing = Standing::BackedOff;
    entry->validUntil = failedStartsOf(part).backedOffUntil = until;
    entry->failedStarts->recallable = recallable;
    entry->rank = recallable ? Rank::Admitted : Rank::Waiting;
    entry->reason = reason;
    if (const std::optional<JobRecord> record = slurm::findJob(part)) show(*record, *entry);
  }
}

Mirror::Shown Mirror::show(JobRecord record, const Entry& entry) const {
  // Until a job has been explained, its last reason is better than none.
  const bool unexplained = cluster_.enforces() && entry.standing == Standing::Waiting && entry.reason.empty();
  const bool reason = !unexplained && record.setReason(cluster_.enforces() ? entry.reason : "");
  if (reason) slurm::noteJobsChanged();
  if (cluster_.enforces() && entry.standing != Standing::Outside)
    record.setExpectedStart(entry.expectedStart);
  return {showPriority(record, entry), reason};
}

bool Mirror::showPriority(JobRecord record, const Entry& entry) const {
  if (record.priorityIsFixed()) return false;
  if (!cluster_.enforces()) {
    // A rank may be left from before the mode changed.
    const bool ranked = record.priority() >= kRankStep && entry.multifactor < kRankStep;
    return ranked && record.setPriority(std::max(entry.multifactor, 1U));
  }
  const auto priority = [&](Rank rank) { return priorityOf(rank, squeezed(entry.multifactor)); };
  if (entry.standing == Standing::Promised) {
    return record.setPriority(priority(entry.rank), entry.promisedPartition, priority(Rank::Waiting));
  }
  if (entry.openPartition.empty()) return record.setPriority(priority(entry.rank));
  return record.setPriority(priority(Rank::Unqueued), entry.openPartition, priority(entry.rank));
}

}  // namespace cohort
