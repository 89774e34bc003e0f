#include "plugin/slurm/scheduling/launch.hpp"

#include "plugin/slurm/jobs/job_writes.hpp"
#include "plugin/slurm/scheduling/with_choice.hpp"

namespace cohort::slurm {
namespace {

int selectNodes(job_record_t& job, bool preferred) {
  markTried(job, preferred);
#if SLURM_SINCE(24, 11)
  job_node_select_t selection{.job_ptr = &job};
  return select_nodes(&selection, false, false, SLURMDB_JOB_FLAG_SCHED);
#else
  return select_nodes(&job, false, nullptr, nullptr, false, SLURMDB_JOB_FLAG_SCHED);
#endif
}

// As backfill does, it excludes all other nodes meanwhile.
int allocate(job_record_t& job, std::span<const NodeId> nodes) {
  if (fed_mgr_job_lock(&job) != SLURM_SUCCESS) return ESLURM_FED_JOB_LOCK;
  bitstr_t*& excluded = job.details->exc_node_bitmap;
  bitstr_t* own = std::exchange(excluded, bitmapOf(nodes).release());
  bit_not(excluded);
  if (own != nullptr) bit_or(excluded, own);
  int status = selectNodes(job, job.details->prefer != nullptr);
  if (status != SLURM_SUCCESS && job.details->prefer != nullptr && job.priority != 0)
    status = selectNodes(job, false);
  FREE_NULL_BITMAP(excluded);
  excluded = own;
  status == SLURM_SUCCESS ? fed_mgr_job_start(&job, job.start_time) : fed_mgr_job_unlock(&job);
  return status;
}

WaitReason reasonOf(int status, const job_record_t& job) {
  if (status == ESLURM_FED_JOB_LOCK) return WAIT_FED_JOB_LOCK;
  const bool isLimit = status == ESLURM_ACCOUNTING_POLICY || status == ESLURM_BURST_BUFFER_WAIT ||
                       status == ESLURM_INVALID_BURST_BUFFER_REQUEST;
  return isLimit ? job.state_reason : 0;
}

// Slurm launches a heterogeneous job with its last part, and one that waits for a prolog or a boot later.
void launch(job_record_t* job) {
  if (job->batch_flag == 0) {
    srun_allocate(job);
#if SLURM_SINCE(26, 5)
    if (job->het_job_id != 0) launch_het_job_leader(job);
#endif
  } else if (!IS_JOB_CONFIGURING(job)) {
    launch_job(job);
  }
}

int credentialLifetime() {
#if SLURM_SINCE(23, 11)
  return cred_expiration();
#else
  int seconds = 0;
  slurm_cred_ctx_get(slurmctld_config.cred_ctx, SLURM_CRED_OPT_EXPIRY_WINDOW, &seconds);
  return seconds;
#endif
}

}  // namespace

bool startsJobs() { return !slurmctld_config.scheduling_disabled && !job_is_completing(nullptr); }

void splitOffTask(JobRecord remainder) {
  job_record_t* job = &recordOf(remainder);
  job_array_pre_sched(job);
#if SLURM_SINCE(24, 11)
  job_array_post_sched(job, true);
#else
  job_array_post_sched(job);
#endif
  last_job_update = time(nullptr);
}

WaitReason start(JobRecord record, const Choice& choice, std::span<const NodeId> nodes) {
  job_record_t& job = recordOf(record);
  WaitReason limit = 0;
  bool held = false;  // After a failure of its burst buffer, and not for want of better nodes.
  {
    const WithChoice chosen(job, choice);
    limit = chosen.obstacle() != WAIT_NO_REASON ? chosen.obstacle() : reasonOf(allocate(job, nodes), job);
    held = limit != 0 && job.priority == 0;
  }
  if (held) hold(job, limit);
  if (IS_JOB_PENDING((&job))) return limit;
  last_job_update = time(nullptr);
  schedule_job_save();
  schedule_node_save();
  if (!IS_JOB_RUNNING((&job))) return 0;  // A job without nodes ends at once.
  sched_info("Allocate %pJ NodeList=%s #CPUs=%u Partition=%s", &job, job.nodes, job.total_cpus,
             job.part_ptr->name);
  launch(&job);
  return 0;
}

void undoStart(JobRecord part) {
  job_record_t& job = recordOf(part);
  if (!IS_JOB_RUNNING((&job))) return;
  sched_info("Deallocate %pJ, since another part has failed to start", &job);
  const Time now = time(nullptr);
  markUnstarted(job, now, now + credentialLifetime() + 1);
  build_cg_bitmap(&job);
  job_completion_logger(&job, false);
  deallocate_nodes(&job, false, false, false);
  {
    // Without the flag, the burst buffer would stage out.
    const Override flags(job.bit_flags, job.bit_flags | JOB_KILL_HURRY);
    countAsSubmitted(job);
  }
  if (job.node_bitmap_cg == nullptr || bit_ffs(job.node_bitmap_cg) < 0) batch_requeue_fini(&job);
  schedule_job_save();
  schedule_node_save();
}

}  // namespace cohort::slurm
