// Slurm's own schedulers give up on a partition's nodes at the first job that cannot start there. The engine
// starts the jobs of queues itself, so these functions keep the waiting ones out of everybody else's way.
#pragma once

#include "plugin/slurm/internals.hpp"

namespace cohort::slurm {

// Slurm sorts by the preempt plugin only if that says that it is enabled.
bool ordersPasses();
// The first test of that sort. Jobs without a queue go first, and the pass skips those that have only queues.
bool precedes(job_queue_rec_t* one, job_queue_rec_t* other);

// srun and salloc are tried at once only if no pending job has a higher priority. So a new one has the
// highest from the return of this value by priority_p_set until Slurm has looked, which is before its next
// call to us.
uint32_t lift(job_record_t& job, uint32_t priority);
void endLift();

}  // namespace cohort::slurm
