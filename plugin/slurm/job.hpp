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

enum class Phase {
  Blocked,    // Pending, but Slurm would not start it: held, dependent, before its begin time, throttled,
              // still completing after a requeue, or short of licences, a reservation or a limit.
  Eligible,   // Pending, and only resources or priority keep it waiting.
  Running,    // Also while its nodes boot.
  Suspended,  // Keeps its memory and devices, and is counted whole.
  Finished,   // Also while it is completing.
};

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
  // Runs Slurm's own tests, which search its job list and take the association locks. So call it, and
  // forEachJob, only under Locks or from hooks::select.
  Phase phase(Time now) const;
  // Changes when anything below does that describes the request, the allocation, the partitions, the QOS's
  // priority or the times. It ignores Slurm's priority, the reason, the comment and a pending job's start
  // time.
  std::uint64_t fingerprint() const;
  std::uint32_t priority() const;
  bool priorityIsFixed() const;  // An administrator has set it.
  // What priority/multifactor last computed, whatever priority() has been set to since.
  std::uint32_t multifactor() const;

  std::string name() const;                     // As squeue shows it: 12, 12_3 or 12+1.
  std::vector<std::string> partitions() const;  // Of a running job, the one that it runs in.
  JobId leader() const;                         // 0 unless heterogeneous.
  int parts() const;                            // Of the whole heterogeneous job; otherwise 1.
  Count arrayTasksLeft() const;                 // For an array's pending remainder; otherwise 0.
  std::int64_t qosPriority() const;
  std::int64_t nice() const;
  Time submitTime() const;
  Time startTime() const;
  Time timeLimit() const;  // Seconds or kNever; the partition's if it has none. Running: end minus start.
  Time protectedUntil() const;  // PreemptExemptTime.
  bool requeueable() const;
  bool isInteractive() const;  // From srun or salloc.
  Request request() const;
  std::string constraint() const;
  std::string prefer() const;
  std::span<const char* const> spankEnvironment() const;
  // --switches=1: the time until which it insists on one leaf switch.
  std::optional<Time> oneSwitchUntil() const;
  Count segmentNodes() const;  // Slurm's own --segment, or 0.
  // Its partitions' nodes that reservations and --exclude leave it if it starts now. Not cheap.
  NodeSet allowedNodes(Time now) const;
  std::vector<NodeId> requiredNodes() const;

  // What it was allocated, with the resources spelled out. Also valid right after Selection::tryOn().
  std::vector<Holding> holdings() const;
  Slots slotsOn(NodeId node) const;

  std::string_view systemComment() const;
  void setSystemComment(const std::string& text) const;
  // By Slurm's reason, nothing holds it back but other jobs.
  bool waitsForItsTurn() const;
  // These two do nothing to a held job, and return whether they changed anything. If a partition is named,
  // the job's other partitions get `elsewhere`.
  bool setPriority(std::uint32_t priority, std::string_view partition = {},
                   std::uint32_t elsewhere = 0) const;
  // Empty text takes back a reason of ours. Slurm overwrites the reasons of the jobs that it tries to start.
  bool setReason(const std::string& text) const;
  // Lets its age count from this earlier time. Multifactor then runs again, and so does hooks::prioritize.
  void backdateAge(Time since) const;
  void setExpectedStart(Time time) const;

  // Makes an array's pending remainder a task of its own, with a new id, unless the throttle forbids it.
  // The remainder keeps the old id, in a new record. Returns the task.
  std::optional<JobRecord> splitOffTask() const;

 private:
  void* record_;
};

std::optional<JobRecord> findJob(JobId id);
void forEachJob(const std::function<void(JobRecord)>& visit);

}  // namespace cohort::slurm
