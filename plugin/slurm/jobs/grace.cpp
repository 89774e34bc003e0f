#include "plugin/slurm/jobs/grace.hpp"

#include <algorithm>
#include <csignal>
#include <map>
#include <stdexcept>

#include "job/note.hpp"
#include "plugin/slurm/jobs/job_writes.hpp"
#include "plugin/slurm/jobs/notices.hpp"
#include "plugin/slurm/jobs/preemption.hpp"

extern "C" {
#include "src/slurmctld/agent.h"
#include "src/slurmctld/state_save.h"
}

namespace cohort::slurm {
namespace {

job_record_t& leaderOf(JobRecord job) { return recordOf(findJob(job.leader()).value_or(job)); }

std::vector<job_record_t*> partsOf(job_record_t& leader) {
  std::vector<job_record_t*> parts;
  for (auto* part : Items<job_record_t>(leader.het_job_list)) parts.push_back(part);
  return parts.empty() ? std::vector{&leader} : parts;
}

bool holdsNodes(const job_record_t* job) { return IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job); }
bool canSaveWork(const job_record_t* job) { return !IS_JOB_SUSPENDED(job) && !IS_JOB_CONFIGURING(job); }

bool runsStep(job_record_t* job) {
#if SLURM_SINCE(24, 5)
  if ((job->bit_flags & STEPMGR_ENABLED) != 0) return true;  // Only its first node knows.
#endif
  for (const auto* step : Items<step_record_t>(job->step_list)) {
    if (step->step_id.step_id <= SLURM_MAX_NORMAL_STEP_ID && step->state == JOB_RUNNING) return true;
  }
  return false;
}

bool choseSignal(const job_record_t* job) { return job->warn_signal != 0; }

void sendChosenSignal(job_record_t* job) {
  rearmWarning(*job);  // It may have been sent for its time limit, which was further off.
  send_job_warn_signal(job, true);
}

// A shell dies of SIGTERM at once, and its job with it, so it is spared while steps are saving their work.
void terminate(job_record_t& leader, std::span<job_record_t* const> parts) {
  const bool scriptToo = leader.batch_flag != 0 && std::ranges::none_of(parts, runsStep);
  for (const int signal : {SIGCONT, SIGTERM}) {
    for (job_record_t* part : parts) job_signal(part, signal, KILL_STEPS_ONLY, 0, false);
    if (scriptToo) job_signal(&leader, signal, KILL_JOB_BATCH | KILL_FULL_JOB, 0, false);
  }
}

#if SLURM_SINCE(24, 5)
void expectExit(job_record_t& victim) { setExitIsPreemption(victim, true); }

// Left set, it would requeue the job's next run too, once that has completed.
void reviseExit(job_record_t& job, bool victim) {
  if (victim) setExitIsPreemption(job, false);
}
#else
// These releases have logged the exit as the job's own by the time that a plugin hears of it.

// The worst exit code of each array that has had a victim, without those of its victims.
std::map<JobId, uint32_t> worstExitCodes;

job_array_struct_t* arrayOf(JobId id) {
  const std::optional<JobRecord> base = findJob(id);
  return base ? recordOf(*base).array_recs : nullptr;
}

// Sends what job_completion_logger() would have, had it known.
void catchUpOnMail(job_record_t& job, bool requeued) {
  const uint16_t wanted = restoreMail(job);
  if (wanted == 0 && !requeued) return;
  if (job.array_task_id != NO_VAL && (job.mail_type & MAIL_ARRAY_TASKS) == 0 &&
      !test_job_array_finished(job.array_job_id)) {
    return;
  }
  const uint16_t news = IS_JOB_CANCELLED((&job)) ? MAIL_JOB_END : IS_JOB_PENDING((&job)) ? 0 : MAIL_JOB_FAIL;
  if ((wanted & news) != 0) mail_job_info(&job, news);
  if (requeued && (job.mail_type & MAIL_JOB_REQUEUE) != 0) mail_job_info(&job, MAIL_JOB_REQUEUE);
}

void expectExit(job_record_t& victim) {
  setMailAside(victim);  // It would call the run COMPLETED or FAILED.
  std::erase_if(worstExitCodes, [](const auto& entry) { return arrayOf(entry.first) == nullptr; });
  if (const auto* array = arrayOf(victim.array_job_id))
    worstExitCodes[victim.array_job_id] = array->max_exit_code;
}

// A failed task fails all `afterok` dependents of its array.
void reviseArray(const job_record_t& task, bool requeued) {
  const auto worst = worstExitCodes.find(task.array_job_id);
  job_array_struct_t* array = worst != worstExitCodes.end() ? arrayOf(worst->first) : nullptr;
  if (array == nullptr) return;
  if (requeued) setWorstExitCode(*array, worst->second);
  worst->second = array->max_exit_code;
}

bool hasExited(const job_record_t* job) {
  return IS_JOB_COMPLETE(job) || IS_JOB_FAILED(job) || IS_JOB_TIMEOUT(job) || IS_JOB_OOM(job);
}

void reviseExit(job_record_t& job, bool victim) {
  bool requeued = false;
  if (victim && hasExited(&job)) {
    markPreempted(job);
    jobacct_storage_g_job_complete(acct_db_conn, &job);
    job_record_t& leader = leaderOf(JobRecord(&job));
    requeued = JobRecord(&leader).requeueable() && slurm_job_preempt_mode(&leader) != PREEMPT_MODE_CANCEL;
  }
  if (requeued) markRequeued(job);
  reviseArray(job, requeued);
  catchUpOnMail(job, requeued);
}
#endif

}  // namespace

void warnVictim(JobRecord victim, std::optional<JobRecord> preemptor, const std::string& notice, Time now) {
  if (slurm_conf.preempt_type == nullptr) throw std::runtime_error("preempting needs a PreemptType");
  job_record_t& leader = leaderOf(victim);
  std::vector<job_record_t*> parts = partsOf(leader);
  std::erase_if(parts, std::not_fn(holdsNodes));

  Time grace = 0;
  if (std::ranges::all_of(parts, canSaveWork)) {
    for (job_record_t* part : parts) {
      const bool inReservation = preemptor && job_borrow_from_resv_check(part, &recordOf(*preemptor));
      grace = std::max<Time>(grace, inReservation ? part->warn_time : graceTime(part));
    }
  }
  for (job_record_t* part : parts) {
    beginGrace(*part, now, now + grace);
    expectExit(*part);
  }
  schedule_job_save();

  tellUser(JobRecord(&leader),
           notice + (grace > 0 ? "; it has " + std::to_string(grace) + " s to leave" : ""));
  if (std::ranges::any_of(parts, choseSignal)) {
    std::ranges::for_each(parts, sendChosenSignal);
  } else if (grace > 0) {
    terminate(leader, parts);
  }
}

void resumeGrace(JobRecord victim) { expectExit(recordOf(victim)); }

Time deadlineOf(JobRecord victim) { return recordOf(victim).end_time; }

void stopVictim(JobRecord victim, JobRecord preemptor) {
  job_record_t& leader = leaderOf(victim);
  const Time now = time(nullptr);
  // Slurm goes on only once the grace time of every part is over.
  for (job_record_t* part : partsOf(leader)) endGrace(*part, now);
  slurm_job_preempt(&leader, &recordOf(preemptor), stoppingMode(slurm_job_preempt_mode(&leader)), true);
}

// A requeue moves the begin time on. So does the boot of a node with the start time, but within one run.
bool isVictim(JobRecord job) {
  const job_record_t& record = recordOf(job);
  if (record.preempt_time == 0 || record.details == nullptr) return false;
  const Time warnedAt = readNote(job.systemComment()).preemptionTime;
  return warnedAt != 0 && warnedAt >= record.details->begin_time;
}

void settleVictim(JobRecord job) {
  job_record_t& record = recordOf(job);
  const bool victim = isVictim(job);
  reviseExit(record, victim);
  if (victim && IS_JOB_PENDING((&record))) release(record);
}

}  // namespace cohort::slurm
