// The engine's life inside slurmctld, and its entry points.
//
// It starts once slurmctld has read its configuration and state, which a backup does at takeover. It stops
// when priority/cohort is unloaded, since slurmctld exits or returns to standby with the select plugin
// loaded.
#include "plugin/slurm/entry.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>

#include "plugin/slurm/cluster/controller.hpp"
#include "plugin/slurm/guard.hpp"
#include "plugin/slurm/hooks.hpp"
#include "plugin/slurm/jobs/grace.hpp"
#include "plugin/slurm/jobs/notices.hpp"
#include "plugin/slurm/jobs/preemption.hpp"
#include "plugin/slurm/records.hpp"
#include "plugin/slurm/scheduling/cons_tres.hpp"
#include "plugin/slurm/scheduling/passes.hpp"

namespace cohort::slurm {
namespace {

std::atomic<bool> running = false;
bool stopped = false;
bool rereading = false;
// No scheduler runs on the thread of a submission, so this tells its tests from all later ones.
thread_local uint32_t submitted = 0;

// Threads inherit the mask, and slurmctld's signals must reach its own handler.
void startWithoutSignals() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  try {
    hooks::start();
  } catch (const std::exception& failure) {
    fatal("cohort: %s", failure.what());
  } catch (...) {
    fatal("cohort: cannot start");
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  running = true;
}

void clusterChanged() { guarded("noting a change", hooks::clusterChanged); }

void readingConfiguration(ConsTres function) {
  consTres = function;
  rereading = true;
}

// Also called when a node or partition is changed with scontrol.
void reconfigured() {
  if (!std::exchange(rereading, false)) return clusterChanged();
  if (running) {
    guarded("reconfiguring", hooks::reconfigure);
  } else if (slurmctld_config.thread_id_save == 0) {  // Otherwise slurmctld is shutting down.
    startWithoutSignals();
  }
  guarded("loading the other preempt plugin", [] { deferPreemptionTo(hooks::otherPreemptType()); });
}

void leavingCharge() {
  guarded("stopping", [] {
    {
      const Locks locks;  // Waits for any hook in progress.
      running = false;
    }
    stopped = true;
    hooks::stop();
  });
}

// When the new process of a reconfiguration fails, the old one goes on without reading anything again.
void takingCharge() {
  if (stopped && !running) startWithoutSignals();
}

// A failure refuses a submission, but would hold any other job for good.
int testOnly(const JobTest& test) {
  if (test.job->job_id != submitted || slurm_conf.enforce_part_limits == PARTITION_ENFORCE_NONE)
    return consTres(test);
  bool refused = false;
  guarded("checking a submission", [&] {
    const Override inProgress(testInProgress, &test);
    refused = hooks::refuses(JobRecord(test.job), test.job->part_ptr->name);
  });
  return refused ? ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE : consTres(test);
}

int jobTest(const JobTest& test) {
  endLift();
  // Slurm picks a new reservation's nodes by testing a job that it has made up.
  const bool madeUp = find_job_record(test.job->job_id) != test.job;
  if (madeUp || test.job->details == nullptr) return consTres(test);
  if (test.mode == SELECT_MODE_TEST_ONLY) return testOnly(test);
  int status = ESLURM_NODES_BUSY;
  if (!guarded("selecting nodes", [&] { status = runSelection(test, hooks::select); })) {
    free_job_resources(&test.job->job_resrcs);
  }
  return status;
}

void jobBegan(job_record_t* job) {
  guarded("noting a start", [&] { hooks::jobBegan(JobRecord(job)); });
}

void jobEnded(job_record_t* job) {
  guarded("settling a victim", [&] {
    settleVictim(JobRecord(job));
    retractStart(JobRecord(job));
  });
  guarded("noting an end", [&] { hooks::jobEnded(JobRecord(job)); });
}

uint32_t prioritize(job_record_t* job, uint32_t multifactor) {
  endLift();
  if (multifactor == 0 || job->details == nullptr || !IS_JOB_PENDING(job)) return multifactor;
  const bool isNew = job->priority == NO_VAL;
  submitted = isNew ? job->job_id : 0;
  const Override priority(job->priority, multifactor);
  bool goesFirst = false;
  guarded("noting a job", [&] {
    hooks::jobChanged(JobRecord(job));
    goesFirst = isNew && job->batch_flag == 0 && hooks::isTriedAtOnce(JobRecord(job));
  });
  return goesFirst ? lift(*job, multifactor) : multifactor;
}

}  // namespace

bool engineRuns() { return running; }

extern "C" const Entry cohort_entry = {
    .readingConfiguration = readingConfiguration,
    .reconfigured = reconfigured,
    .underOtherPreemptType = underOtherPreemptType,
    .jobTest = jobTest,
    .jobBegan = jobBegan,
    .jobEnded = jobEnded,
    .clusterChanged = clusterChanged,
    .prioritize = prioritize,
    .leavingCharge = leavingCharge,
    .takingCharge = takingCharge,
    .slurmPreempts = ordersPasses,
    .goesFirst = precedes,
    .preemptable = preemptable,
    .preemptMode = preemptMode,
    .graceTime = graceTime,
    .victimRank = victimRank,
};

}  // namespace cohort::slurm
