// Keeps the planner and the ledger in step with Slurm's jobs, and shows on each job where it stands.
#pragma once

#include <set>
#include <unordered_map>
#include <utility>

#include "plugin/jobs/describe.hpp"

namespace cohort {

enum class Standing : std::uint8_t {
  Outside,    // Pending, but not for the planner: Slurm holds it back, or it has no queue.
  Waiting,    // Pending in the planner. Becomes Promised.
  Promised,   // Running in the planner, and pending in Slurm. Becomes Running, Waiting or BackedOff.
  BackedOff,  // Did not start as promised, and is kept from the planner for a while. Becomes Waiting.
  Running,    // In the planner and in the ledger. May become Leaving.
  Leaving,    // A victim: only in the ledger. Becomes Running again if it is spared.
};

struct Entry {
  Standing standing = Standing::Outside;
  bool hasQueue = false;  // In any of its partitions. Nothing is written to other jobs.
  bool isArray = false;
  bool ranRequeueable = false;  // When it was last read.
  int parts = 1;
  JobId leader = 0;

  // The record as it was last read.
  slurm::Status status;
  std::uint64_t fingerprint = 0;
  std::uint32_t priority = 0;
  std::uint32_t generation = 0;
  Time validUntil = 0;
  Time checkedAt = 0;  // Against Slurm's limits.

  // What a pending job shows: one of Slurm's reasons, else ours, else whatever Slurm has written.
  slurm::WaitReason limit = 0;
  std::string reason;
  Time expectedStart = 0;
  std::size_t logged = 0;  // In Observe mode, a hash of the last decision.

  core::Demand charged;  // On the ledger, while it runs.
  bool inReservation = false;
  std::unique_ptr<JobFindings> findings;

  bool runs() const { return standing == Standing::Running || standing == Standing::Leaving; }
};

class Mirror {
 public:
  explicit Mirror(LiveCluster& cluster) : cluster_(cluster) {}

  Entry* find(JobId job);
  const std::unordered_map<JobId, Entry>& entries() const { return entries_; }
  // The jobs that only room keeps waiting, and that have no queue.
  const std::set<JobId>& unqueued() const { return unqueued_; }
  // The job, or all parts of the heterogeneous job that it belongs to.
  std::vector<JobId> partsOf(JobId job);

  // Reads the job again if it has changed, or forgets it if it has gone.
  void refresh(JobId job, Time now);
  // The same for a sweep: in a long queue, it does not ask about each waiting job's limits every time.
  void skim(JobId job, Time now);
  // Reads it again in any case, which ends a promise.
  void reread(JobId job, Time now);
  // A task that has just been split off its array takes over the array's start, as this job.
  void readAsStarted(slurm::JobRecord task, Job job, const Start& start, Time now);
  // Partitions or reservations have changed, so that refresh() has to read every waiting job again.
  void expireAll() { ++generation_; }

  // Takes a pending job, with all its parts, out of the planner for a time that doubles with each failure.
  void backOff(JobId job, Time now, Time least, const std::string& reason, slurm::WaitReason limit = 0);
  JobFindings& findingsOf(JobId job);

  // Writes a pending job's reason and expected start.
  void show(slurm::JobRecord record, const Entry& entry) const;

  // Counts the changes to the planner.
  std::uint64_t version() const { return version_; }
  void touch() { ++version_; }
  // Since the last call: the jobs that began to wait without a reason, and those found to be leaving.
  std::vector<JobId> takeUnexplained() { return std::exchange(unexplained_, {}); }
  std::vector<JobId> takeLeaving() { return std::exchange(leaving_, {}); }

 private:
  slurm::Status statusOf(std::optional<slurm::JobRecord> record, Time now);
  bool hasQueue(slurm::JobRecord record) const;
  Time recheckPause() const;
  bool isUnchanged(slurm::JobRecord record, const Entry& entry, Time now) const;
  void read(JobId job, Time now);
  void readPending(slurm::JobRecord record, Entry& entry, Time now);
  void readRunning(slurm::JobRecord record, Entry& entry, bool wasLeaving);
  bool otherPartsCanStart(JobId job, Time now);
  void release(JobId job, Entry& entry);

  LiveCluster& cluster_;
  std::unordered_map<JobId, Entry> entries_;
  std::set<JobId> unqueued_;
  std::uint32_t generation_ = 0;
  std::uint64_t version_ = 0;
  std::vector<JobId> unexplained_;
  std::vector<JobId> leaving_;
};

// "CohortQuota: needs 16 gres/gpu of a100, 4 available"
std::string reasonText(Reason reason, std::string_view message);

}  // namespace cohort
