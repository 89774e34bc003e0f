// Whether Slurm would start a job, given the resources.
#pragma once

#include "plugin/slurm/internals.hpp"

namespace cohort::slurm {

// The call of select_p_job_test in progress, or null. Slurm has tested that job's limits, and may have
// changed its request for the moment.
inline const JobTest* testInProgress = nullptr;

// Tests the limits of its associations and QOS, and gives it Slurm's reason if one is reached. A GrpTRES
// that other teams count against does not stop it, since preempting their jobs may relieve that.
bool withinAccountingLimits(job_record_t& job);

}  // namespace cohort::slurm
