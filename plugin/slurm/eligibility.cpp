#include "plugin/slurm/eligibility.hpp"

#include <algorithm>
#include <array>

#include "plugin/slurm/records.hpp"

namespace cohort::slurm {
namespace {

constexpr std::array kQosGrpTres = {WAIT_QOS_GRP_CPU,  WAIT_QOS_GRP_MEM, WAIT_QOS_GRP_NODE,
                                    WAIT_QOS_GRP_GRES, WAIT_QOS_GRP_UNK, WAIT_QOS_GRP_BILLING};
constexpr std::array kAssociationGrpTres = {WAIT_ASSOC_GRP_CPU,  WAIT_ASSOC_GRP_MEM, WAIT_ASSOC_GRP_NODE,
                                            WAIT_ASSOC_GRP_GRES, WAIT_ASSOC_GRP_UNK, WAIT_ASSOC_GRP_BILLING};
// With these, Slurm's last test found no limit in the way. With the others, only Slurm knows when it is over.
constexpr std::array kPastLimits = {WAIT_PRIORITY, WAIT_RESOURCES};
constexpr std::array kStaging = {WAIT_BURST_BUFFER_RESOURCE, WAIT_BURST_BUFFER_STAGING};

bool waitsFor(const job_record_t& job, std::span<const job_state_reason> reasons) {
  return std::ranges::find(reasons, job.state_reason) != reasons.end();
}

bool exceedsGrpTres(const slurmdb_assoc_rec_t* association, std::span<const uint64_t> demand) {
  for (std::size_t tres = 0; association != nullptr && tres < demand.size(); ++tres) {
    const uint64_t used = association->usage->grp_used_tres[tres];
    if (demand[tres] != NO_CONSUME_VAL64 && used + demand[tres] > association->grp_tres_ctld[tres])
      return true;
  }
  return false;
}

// The limit is on the cohort's QOS, or on an account above the user's own.
bool waitsForSharedGrpTres(const job_record_t& job, std::span<const uint64_t> demand) {
  if (waitsFor(job, kQosGrpTres)) return job.qos_blocking_ptr == job.part_ptr->qos_ptr;
  if (!waitsFor(job, kAssociationGrpTres) || job.assoc_ptr == nullptr) return false;
  return !exceedsGrpTres(job.assoc_ptr, demand) &&
         !exceedsGrpTres(job.assoc_ptr->usage->parent_assoc_ptr, demand);
}

// Testing every job in every cycle would be slow. Slurm's schedulers do so, and leave a reason.
bool withinLimits(job_record_t* job) {
  if (waitsFor(*job, kPastLimits)) return true;
  return std::ranges::any_of(partitionsOf(*job), [&](part_record_t* partition) {
    const Override tried(job->part_ptr, partition);
    return job_limits_check(&job, true) == WAIT_NO_REASON && withinAccountingLimits(*job);
  });
}

bool hasLicenses(job_record_t* job, Time now) {
  if (job->license_list == nullptr || license_job_test(job, now, true) == SLURM_SUCCESS) return true;
  // The job is ranked last, where the scheduler may never get to say so.
  if (job->state_reason != WAIT_LICENSES) {
    job->state_reason = WAIT_LICENSES;
    xfree(job->state_desc);
    last_job_update = now;
  }
  return false;
}

// Tasks that splitOffTask() has made. Slurm counts them against their array's throttle only once they run.
std::vector<JobId> splitTasks;

bool awaitsStart(JobId id) {
  const job_record_t* task = find_job_record(id);
  return task != nullptr && IS_JOB_PENDING(task) && task->priority != 0 && task->restart_cnt == 0;
}

// The record that was the remainder keeps the array's counts when it has become the last task.
bool isThrottledRemainder(const job_record_t& job) {
  const job_array_struct_t* array = job.array_recs;
  if (array == nullptr || array->max_run_tasks == 0) return false;
  const auto waiting = std::ranges::count_if(splitTasks, [&](JobId id) {
    return id != job.job_id && awaitsStart(id) && find_job_record(id)->array_job_id == job.array_job_id;
  });
  return array->tot_run_tasks + waiting >= array->max_run_tasks;
}

bool isEligible(job_record_t* job, Time now) {
  const bool beingTried = isBeingTried(*job);
  if (beingTried && testInProgress->mode == SELECT_MODE_RUN_NOW) return true;
  if (job->priority == 0 || job->part_ptr == nullptr || IS_JOB_COMPLETING(job) || IS_JOB_REVOKED(job))
    return false;
  if (job->details->prolog_running != 0 || waitsFor(*job, kStaging)) return false;
  return job_independent(job) && !isThrottledRemainder(*job) && hasLicenses(job, now) &&
         (beingTried || withinLimits(job));
}

}  // namespace

bool withinAccountingLimits(job_record_t& job) {
  if (accounting_enforce == 0) return true;
  if (!acct_policy_job_runnable_pre_select(&job, false)) return false;
  if (job.tres_req_cnt == nullptr) return true;
  std::vector<uint64_t> demand(job.tres_req_cnt, job.tres_req_cnt + slurmctld_tres_cnt);
  demand[TRES_ARRAY_CPU] = std::max<uint64_t>(demand[TRES_ARRAY_CPU], job.total_cpus);
  const AssociationLocks locks;
  return acct_policy_job_runnable_post_select(&job, demand.data(), true) ||
         waitsForSharedGrpTres(job, demand);
}

std::optional<JobRecord> JobRecord::splitOffTask() const {
  job_record_t* job = &recordOf(*this);
  if (arrayTasksLeft() == 0 || !IS_JOB_PENDING(job) || isThrottledRemainder(*job)) return std::nullopt;
  job_array_pre_sched(job);
#if SLURM_SINCE(24, 11)
  job_array_post_sched(job, true);
#else
  job_array_post_sched(job);
#endif
  std::erase_if(splitTasks, std::not_fn(awaitsStart));
  splitTasks.push_back(id());
  last_job_update = time(nullptr);
  return *this;
}

bool JobRecord::waitsForItsTurn() const {
  return recordOf(*this).state_reason == WAIT_NO_REASON || waitsFor(recordOf(*this), kPastLimits);
}

Phase JobRecord::phase(Time now) const {
  job_record_t* job = &recordOf(*this);
  if (job->details == nullptr) return Phase::Finished;
  if (IS_JOB_RUNNING(job)) return Phase::Running;
  if (IS_JOB_SUSPENDED(job)) return Phase::Suspended;
  if (IS_JOB_PENDING(job) && isEligible(job, now)) return Phase::Eligible;
  // The tests cancel a job whose dependency has failed, under kill_invalid_depend.
  return IS_JOB_PENDING(job) ? Phase::Blocked : Phase::Finished;
}

}  // namespace cohort::slurm
