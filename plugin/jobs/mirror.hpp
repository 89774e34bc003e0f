// Keeps the planner and the ledger in step with Slurm's jobs, and shows on each job where it stands.
#pragma once

#include <unordered_map>
#include <utility>

#include "job/rank.hpp"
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

// What has been learnt from promises that a job did not keep. A change to the job clears it.
struct FailedStarts {
  int count = 0;
  Time backedOffUntil = 0;
  bool recallable = false;  // Only Slurm was in the way, so the bench ends as soon as Slurm tries the job.
  int displacements = 0;    // They count as preemptions, or two jobs could displace each other for ever.
  Resources leastDemand;
  std::vector<NodeId> avoided;  // cons_tres would not put it there.
  Time avoidedUntil = 0;
};

struct Entry {
  Standing standing = Standing::Outside;

  // The record as it was last read.
  slurm::Phase phase = slurm::Phase::Finished;
  std::uint64_t fingerprint = 0;
  std::uint32_t multifactor = 0;
  std::uint32_t generation = 0;
  Time validUntil = 0;
  JobId leader = 0;
  int parts = 1;
  TopologyRequest topology;

  // What a pending job shows.
  Rank rank = Rank::Waiting;
  std::string openPartition;      // Where it has the rank Unqueued.
  std::string promisedPartition;  // While Promised, the only one where it has its rank.
  std::string reason;             // Empty leaves Slurm's own.
  Time expectedStart = 0;
  std::size_t logged = 0;  // In Observe mode, a hash of the last decision.

  core::Demand charged;  // On the ledger, while it runs.
  std::unique_ptr<FailedStarts> failedStarts;

  bool runs() const { return standing == Standing::Running || standing == Standing::Leaving; }
};

class Mirror {
 public:
  explicit Mirror(LiveCluster& cluster) : cluster_(cluster) {}

  Entry* find(JobId job);
  const std::unordered_map<JobId, Entry>& entries() const { return entries_; }
  // The job, or all parts of the heterogeneous job that it belongs to.
  std::vector<JobId> partsOf(JobId job);

  // Reads the job again if it has changed, or forgets it if it has gone.
  void refresh(JobId job, Time now);
  // Reads it again in any case, which ends a promise.
  void reread(JobId job, Time now);
  // Slurm is trying to start the job. Returns whether that has brought it into the planner.
  bool recall(slurm::JobRecord record, Time now);
  // A task that has just been split off its array takes over the array's start.
  void readAsStarted(slurm::JobRecord task, const Start& start, Time now);
  // Partitions or reservations have changed, so that refresh() has to read every waiting job again.
  void expireAll() { ++generation_; }

  // Takes a pending job, with all its parts, out of the planner for a time that doubles with each setback.
  void backOff(JobId job, Time now, Time least, bool recallable, const std::string& reason);
  FailedStarts& failedStartsOf(JobId job);

  // Writes a pending job's priority, reason and expected start. Returns what has changed.
  struct Shown {
    bool priority = false;
    bool reason = false;
  };
  Shown show(slurm::JobRecord record, const Entry& entry) const;

  // Counts the changes to the planner.
  std::uint64_t version() const { return version_; }
  void touch() { ++version_; }
  // Since the last call: the jobs that began to wait without a reason, and those found to be leaving.
  std::vector<JobId> takeUnexplained() { return std::exchange(unexplained_, {}); }
  std::vector<JobId> takeLeaving() { return std::exchange(leaving_, {}); }
  // The jobs whose reason Slurm had overwritten. Its next pass is likely to stop at the same ones.
  std::vector<JobId> takeOverwritten() { return std::exchange(overwritten_, {}); }

 private:
  bool isCurrent(slurm::JobRecord record, const Entry& entry, slurm::Phase phase, Time now) const;
  void read(slurm::JobRecord record, slurm::Phase phase, Time now);
  void readPending(slurm::JobRecord record, Entry& entry, Time now);
  void readRunning(slurm::JobRecord record, Entry& entry, bool wasLeaving);
  bool otherPartsCanStart(JobId job, Time now);
  void applyFailedStarts(Job& job, Entry& entry, Time now);
  bool showPriority(slurm::JobRecord record, const Entry& entry) const;
  void release(JobId job, Entry& entry);
  void forget(JobId job);

  LiveCluster& cluster_;
  std::unordered_map<JobId, Entry> entries_;
  std::uint32_t generation_ = 0;
  std::uint64_t version_ = 0;
  std::vector<JobId> unexplained_;
  std::vector<JobId> leaving_;
  std::vector<JobId> overwritten_;
};

// "CohortQuota: needs 16 gres/gpu of a100, 4 available"
std::string reasonText(Reason reason, std::string_view message);

}  // namespace cohort
