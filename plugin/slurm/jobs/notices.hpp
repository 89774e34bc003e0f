// What a job and its user are told.
#pragma once

#include <string>

#include "core/decisions.hpp"
#include "plugin/slurm/jobs/job.hpp"

namespace cohort::slurm {

// A line on the terminal of srun or salloc, or in the output of a batch job.
void tellUser(JobRecord job, const std::string& text);

// Before the job is launched: puts the start into its environment, and tells srun and salloc if it borrows.
void announceStart(JobRecord job, const Start& start);
// Once it has ended, since its next run may be in a partition without a queue.
void retractStart(JobRecord job);

}  // namespace cohort::slurm
