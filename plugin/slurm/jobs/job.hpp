// A job in slurmctld. A JobRecord is valid only until the locks are dropped: keep its id instead.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "job/request.hpp"

namespace cohort::slurm {

using WaitReason = std::uint32_t;  // One of Slurm's own reasons for waiting, or 0.

// The cores and GPUs of one node, by Slurm's indices.
struct Slots {
  NodeId node = 0;
  std::vector<int> cores;
  std::vector<int> gpus;
};

class JobRecord {
 public:
  explicit JobRecord(void* record) : record_(record) {}
  void* raw() const { return record_; }

  // Cheap, since they are called for every job in every cycle.
  JobId id() const;
  // Changes when anything below does that describes the request, the allocation, the partitions, the QOS's
  // priority or the times. It ignores Slurm's priority, the reason, the comment and a pending job's start
  // time.
  std::uint64_t fingerprint() const;
  std::uint32_t priority() const;  // Slurm's own: the highest, if it has one for each partition or QOS.

  std::string name() const;                     // As squeue shows it: 12, 12_3 or 12+1.
  std::vector<std::string> partitions() const;  // Of a running job, the one that it runs in.
  JobId leader() const;                         // 0 unless heterogeneous.
  int parts() const;                            // Of the whole heterogeneous job; otherwise 1.
  Count arrayTasksLeft() const;                 // For an array's pending remainder; otherwise 0.
  std::int64_t qosPriority() const;             // The highest, if it has several.
  std::int64_t nice() const;
  std::string account() const;
  std::string qos() const;
  std::string user() const;
  // In Slurm's own order: by PriorityTier, priority and age.
  bool goesBefore(JobRecord other) const;
  bool sharesNodesWith(JobRecord other) const;  // Their partitions do.
  Time submitTime() const;
  Time startTime() const;
  Time timeLimit() const;  // Seconds or kNever; the partition's if it has none. Running: end minus start.
  Time protectedUntil() const;  // PreemptExemptTime.
  bool requeueable() const;
  bool isInteractive() const;  // From srun or salloc.
  Request request() const;

  std::string reservation() const;
  std::string constraint() const;
  std::string prefer() const;
  std::span<const char* const> spankEnvironment() const;
  // --switches=1: the time until which it insists on one leaf switch.
  std::optional<Time> oneSwitchUntil() const;
  Count segmentNodes() const;  // Slurm's own --segment, or 0.
  std::vector<NodeId> requiredNodes() const;

  // What it was allocated, with the resources spelled out. Also valid right after Selection::tryOn().
  std::vector<Holding> holdings() const;
  Slots slotsOn(NodeId node) const;
  std::vector<NodeId> nodes() const;

  std::string_view systemComment() const;
  void setSystemComment(const std::string& text) const;

  void setReason(std::string text) const;  // Empty text takes back a reason of ours.
  void setReason(WaitReason obstacle) const;
  // Lets its age count from this earlier time. Multifactor then runs again.
  void backdateAge(Time since) const;
  void setExpectedStart(Time time) const;

 private:
  void* record_;
};

std::optional<JobRecord> findJob(JobId id);
// Only under Locks or from hooks::select.
void forEachJob(const std::function<void(JobRecord)>& visit);

// Release 77b3efe added up to three billions to a priority, and Slurm does not renew that of a running job.
void renewInflatedPriorities();

}  // namespace cohort::slurm
