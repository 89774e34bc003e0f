// A victim's way out: the warning, the grace time, and the requeue. A heterogeneous job goes as a whole,
// whichever of its parts is named.
#pragma once

#include <string>

#include "plugin/slurm/jobs/job.hpp"

namespace cohort::slurm {

// Begins the grace time, and shows the notice to its user. A job that is suspended, or whose nodes are still
// booting, can save nothing and gets no time. The notes of all parts must already tell of the preemption.
void warnVictim(JobRecord victim, std::optional<JobRecord> preemptor, const std::string& notice, Time now);
// For each part of a victim that an earlier controller has warned.
void resumeGrace(JobRecord victim);
// When it has to be gone. Slurm keeps this across a restart.
Time deadlineOf(JobRecord victim);

// Requeues it, or cancels it if it cannot be requeued or its PreemptMode is CANCEL. Not from a hook or
// forEachJob.
void stopVictim(JobRecord victim, JobRecord preemptor);

// Whether this run of the job has been warned, by this controller or an earlier one.
bool isVictim(JobRecord job);

// For select_p_job_fini. A victim that has exited by itself becomes what stopVictim() would have made it,
// and no victim is left held.
void settleVictim(JobRecord job);

}  // namespace cohort::slurm
