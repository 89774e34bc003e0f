// Gets a job's note into the accounting database, for `scohort why` and `scohort report`.
#pragma once

#include "plugin/slurm/jobs/job.hpp"

namespace cohort::slurm {

// Slurm stores a run's AdminComment when it ends, but never its SystemComment. So this copies the note to the
// AdminComment, unless the site has put text of its own there.
void keepNoteForAccounting(JobRecord job);

}  // namespace cohort::slurm
