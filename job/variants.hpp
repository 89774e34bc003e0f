// The last step from a Slurm job to the planner's Job, which the plugin and scohort share.
#pragma once

#include "job/note.hpp"
#include "job/request.hpp"

namespace cohort {

// `job` comes with what Slurm's record says outright: its id, partitions, times, constraints and holdings.
// This adds its shape, topology request, priority, flavors and what earlier preemptions have left. The note
// stands for the QOS's priority, the job's options, --switches, --segment and `nonRequeueableJobs`.
void completeJob(Job& job, Request request, std::int64_t nice, const JobNote& note, const Settings& settings);

}  // namespace cohort
