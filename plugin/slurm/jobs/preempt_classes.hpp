// The site's own rules of preemption, as the planner takes them: see Job::preemptClass.
#pragma once

#include <string>
#include <vector>

#include "plugin/slurm/jobs/job.hpp"

namespace cohort::slurm {

// Of a running job. Empty if Slurm's own rules let nobody preempt it. `otherPreemptType` has a say only over
// jobs without a queue.
std::string preemptClassOf(JobRecord job, bool hasQueue);

// The classes that this pending job may preempt if it starts in this partition, by `otherPreemptType` or by
// its reservation's MaxStartDelay. Takes the association locks.
std::vector<std::string> preemptableClasses(JobRecord job, const std::string& partition);

// Whether a running job's priority is above PreemptParameters=min_exempt_priority.
bool isExemptByPriority(JobRecord job);

}  // namespace cohort::slurm
