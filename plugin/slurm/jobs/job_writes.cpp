// All that the engine writes to a job's record for good. Each function keeps its field's contract.
#include "plugin/slurm/jobs/job_writes.hpp"

#include <algorithm>

namespace cohort::slurm {
namespace {

constexpr std::string_view kReasonPrefix = "Cohort";

// A priority of 0 is a hold, whose reason says who may release the job.
bool isUnheld(const job_record_t& job) { return IS_JOB_PENDING((&job)) && job.priority != 0; }

bool showsHold(const job_record_t& job) {
  return job.state_reason == WAIT_HELD || job.state_reason == WAIT_HELD_USER;
}

void setState(job_record_t& job, uint32_t state) {
#if SLURM_SINCE(23, 11)
  job_state_set(&job, state);
#else
  job.job_state = state;
#endif
}

}  // namespace

void JobRecord::setSystemComment(const std::string& text) const {
  if (systemComment() == text) return;
  assign(recordOf(*this).system_comment, text);
  last_job_update = time(nullptr);
}

void JobRecord::backdateAge(Time since) const {
  job_record_t& job = recordOf(*this);
  if (!isUnheld(job) || isBeingTried(job) || since <= 0) return;
  // After a requeue, Slurm would let it begin to age only in the scheduler's next pass.
  if (job.details->accrue_time == 0) acct_policy_handle_accrue_time(&job, false);
  if (job.details->accrue_time <= since) return;
  job.details->accrue_time = since;
  set_job_prio(&job);
}

void JobRecord::setReason(std::string text) const {
  job_record_t& job = recordOf(*this);
  std::ranges::replace(text, ',', ';');  // Scripts and exporters split squeue's lines at commas.
  const std::string_view current = viewOf(job.state_desc);
  if (!isUnheld(job) || (text.empty() ? !current.starts_with(kReasonPrefix) : current == text)) return;
  assign(job.state_desc, text);
  if (!text.empty()) {
    job.state_reason = WAIT_PRIORITY;
  } else if (job.state_reason == WAIT_PRIORITY) {
    job.state_reason = WAIT_NO_REASON;
  }
  last_job_update = time(nullptr);
}

void JobRecord::setReason(WaitReason obstacle) const {
  job_record_t& job = recordOf(*this);
  if (!isUnheld(job) || job.state_reason == obstacle) return;
  job.state_reason = obstacle;
  xfree(job.state_desc);
  last_job_update = time(nullptr);
}

void JobRecord::setExpectedStart(Time time) const {
  job_record_t& job = recordOf(*this);
  if (IS_JOB_PENDING((&job))) job.start_time = time < kNever ? time : 0;
}

void setAdminComment(job_record_t& job, const std::string& text) { assign(job.admin_comment, text); }

void addVariable(job_record_t& job, std::string_view name, std::string_view value) {
  auto& details = *job.details;
  const std::string variable = std::string(name).append("=").append(value);
  xrecalloc(details.env_sup, details.env_cnt + 2, sizeof(char*));
  details.env_sup[details.env_cnt++] = xstrdup(variable.c_str());
}

void removeVariables(job_record_t& job, std::span<const char* const> names) {
  if (job.details == nullptr) return;
  const auto stays = [&](const char* variable) {
    return std::ranges::count(names, viewOf(variable).substr(0, viewOf(variable).find('='))) == 0;
  };
  const std::span all(job.details->env_sup, job.details->env_cnt);
  const std::span named(std::stable_partition(all.begin(), all.end(), stays), all.end());
  for (char*& variable : named) xfree(variable);
  job.details->env_cnt -= named.size();
}

void writeChoice(job_record_t& job, const Choice& choice, part_record_t& partition, slurmdb_qos_rec_t* qos,
                 slurmctld_resv_t* reservation) {
  job.part_ptr = &partition;
  if (qos != nullptr) {
    job.qos_ptr = qos;
    job.qos_id = qos->id;
  }
  if (reservation != nullptr) {
    job.resv_ptr = reservation;
    job.resv_id = reservation->resv_id;
  }
  if (choice.magnetic && job.resv_name == nullptr) {
    assign(job.resv_name, choice.reservation);
    job.bit_flags |= JOB_MAGNETIC;
  }
  if (choice.timeLimit != 0) job.time_limit = choice.timeLimit / 60;
  if (job.deadline != 0 && job.deadline != NO_VAL)
    job.time_limit = std::min<Time>(minutesOf(job), std::max<Time>(1, (job.deadline - time(nullptr)) / 60));
}

void markTried(job_record_t& job, bool preferred) {
  auto& details = *job.details;
  details.features_use = preferred ? details.prefer : details.features;
  details.feature_list_use = preferred ? details.prefer_list : details.feature_list;
  job.last_sched_eval = time(nullptr);
}

void hold(job_record_t& job, WaitReason reason) {
  JobRecord(&job).setReason(reason);
  job.priority = 0;
}

void markUnstarted(job_record_t& job, Time now, Time earliestStart) {
  job.details->begin_time = earliestStart;
  job.end_time = last_job_update = now;
  setState(job, JOB_PENDING | JOB_COMPLETING);
}

void countAsSubmitted(job_record_t& job) {
#if SLURM_SINCE(23, 11)
  acct_policy_add_job_submit(&job, false);
#else
  acct_policy_add_job_submit(&job);
#endif
}

void beginGrace(job_record_t& victim, Time now, Time deadline) {
  victim.preempt_time = last_job_update = now;
  victim.end_time = std::min<Time>(victim.end_time, deadline);
}

void endGrace(job_record_t& victim, Time now) {
  victim.preempt_time = std::max<Time>(victim.preempt_time, now);
  victim.end_time = std::min<Time>(victim.end_time, now);
  // Suspension has erased the priority that an administrator set, and release() would take that for a hold.
  if (victim.priority == 0 && !showsHold(victim)) victim.direct_set_prio = 0;
  last_job_update = now;
}

void rearmWarning(job_record_t& job) { job.warn_flags &= ~WARN_SENT; }

// Suspending a job holds it, and Slurm holds one that has exited in its grace time more than MaxBatchRequeue
// times. A hold that somebody has asked for stays.
void release(job_record_t& victim) {
  victim.batch_flag = 1;  // Also counts the launches that failed.
  // Slurm leaves it set if the nodes never came up, and would stop the next run at once.
  victim.preempt_time = 0;
  if (victim.priority != 0 || victim.direct_set_prio != 0) return;
  setState(victim, victim.job_state & ~JOB_REQUEUE_HOLD);
  victim.state_reason = WAIT_NO_REASON;
  xfree(victim.state_desc);
  set_job_prio(&victim);
}

#if SLURM_SINCE(24, 5)
void setExitIsPreemption(job_record_t& job, bool is) {
  job.bit_flags = is ? job.bit_flags | GRACE_PREEMPT : job.bit_flags & ~GRACE_PREEMPT;
}
#else
// Meanwhile the wish lies in unused bits, which Slurm saves.
constexpr uint16_t kEndMail = MAIL_JOB_END | MAIL_JOB_FAIL;
constexpr int kSetAside = 13;
static_assert(MAIL_INVALID_DEPEND < MAIL_JOB_END << kSetAside && kEndMail << kSetAside <= UINT16_MAX);

void setMailAside(job_record_t& job) {
  job.mail_type = (job.mail_type & ~kEndMail) | (job.mail_type & kEndMail) << kSetAside;
}

uint16_t restoreMail(job_record_t& job) {
  const uint16_t wanted = job.mail_type >> kSetAside & kEndMail;
  job.mail_type = (job.mail_type & ~(kEndMail << kSetAside)) | wanted;
  return wanted;
}

void markPreempted(job_record_t& victim) {
  setState(victim, JOB_PREEMPTED | (victim.job_state & JOB_STATE_FLAGS));
  if (!showsHold(victim)) victim.state_reason = WAIT_NO_REASON;
  xfree(victim.state_desc);
}

// job_requeue() would log the end a second time, and so count the job out of its limits twice.
void markRequeued(job_record_t& victim) {
  setState(victim, JOB_PENDING | (victim.job_state & JOB_STATE_FLAGS));
  victim.exit_code = 0;
  ++victim.restart_cnt;
  rearmWarning(victim);
  countAsSubmitted(victim);
}

void setWorstExitCode(job_array_struct_t& array, uint32_t code) { array.max_exit_code = code; }
#endif

void renewInflatedPriorities() {
  constexpr uint32_t kBillion = 1'000'000'000;
  for (auto* job : Items<job_record_t>(job_list)) {
    const uint32_t saved = job->priority;
    if (job->direct_set_prio != 0 || saved == 0 || JobRecord(job).priority() < kBillion) continue;
    set_job_prio(job);
    if (job->priority >= kBillion && !IS_JOB_PENDING(job))
      job->priority = saved;  // The site's own are that high.
    last_job_update = time(nullptr);
  }
}

}  // namespace cohort::slurm
