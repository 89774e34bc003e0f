// All that the engine writes to a job's record for good. Each function keeps its field's contract.
#include <algorithm>

#include "plugin/slurm/records.hpp"

namespace cohort::slurm {
namespace {

constexpr std::string_view kReasonPrefix = "Cohort";

// A priority of 0 is a hold, whose reason says who may release the job.
bool isUnheld(const job_record_t& job) { return IS_JOB_PENDING((&job)) && job.priority != 0; }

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
