// Whether Slurm would start a job, given the resources.
#pragma once

#include "plugin/slurm/internals.hpp"

namespace cohort::slurm {

// Tests the limits of its associations and QOS, and gives it Slurm's reason if one is reached. A GrpTRES
// that other teams count against does not stop it, since preempting their jobs may relieve that.
bool withinAccountingLimits(job_record_t& job);

}  // namespace cohort::slurm
