#include "plugin/slurm/scheduling/passes.hpp"

#include <algorithm>

#include "plugin/slurm/guard.hpp"
#include "plugin/slurm/hooks.hpp"
#include "plugin/slurm/jobs/preemption.hpp"
#include "plugin/slurm/records.hpp"

namespace cohort::slurm {
namespace {

constexpr uint32_t kHighest = NO_VAL - 1;

uint32_t lifted = 0;
uint32_t ownPriority = 0;

// Slurm clears preempt_in_progress when it lists the jobs for a pass, and skips a job that has it set.
bool isLeftToEngine(const job_queue_rec_t& entry) {
  job_record_t& job = *entry.job_ptr;
  if (job.preempt_in_progress) return true;
  const auto hasQueue = [&](const part_record_t* partition) {
    return partition != nullptr && hooks::hasQueue(JobRecord(&job), partition->name);
  };
  if (!hasQueue(entry.part_ptr)) return false;
  job.preempt_in_progress = job.part_ptr_list == nullptr || std::ranges::all_of(partitionsOf(job), hasQueue);
  return true;
}

}  // namespace

bool ordersPasses() {
  bool enforces = false;
  guarded("reading the mode", [&] { enforces = hooks::enforces(); });
  return enforces || slurmPreempts();
}

bool precedes(job_queue_rec_t* one, job_queue_rec_t* other) {
  bool oneIsLeft = false;
  bool otherIsLeft = false;
  guarded("ordering a pass", [&] {
    oneIsLeft = isLeftToEngine(*one);
    otherIsLeft = isLeftToEngine(*other);
  });
  return !oneIsLeft && (otherIsLeft || goesFirst(one, other));
}

uint32_t lift(job_record_t& job, uint32_t priority) {
  lifted = job.job_id;
  ownPriority = priority;
  return kHighest;
}

void endLift() {
  job_record_t* job = lifted != 0 ? find_job_record(std::exchange(lifted, 0)) : nullptr;
  if (job != nullptr && job->priority == kHighest) job->priority = ownPriority;
}

}  // namespace cohort::slurm
