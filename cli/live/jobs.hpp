// The jobs of the live cluster, in the terms in which the plugin hands them to its planner.
#pragma once

#include "cli/jobs/job_info.hpp"
#include "cli/live/cluster.hpp"

namespace cohort::live {

struct Jobs {
  std::vector<Job> planned;    // Those that run, and those that only the policy or the nodes keep waiting.
  std::vector<JobInfo> known;  // Also those that Slurm holds back, and those that ended a moment ago.
  std::map<std::string, std::string> accountParents;  // Only if there is accounting.
};

// The cluster's nodes already have their cells, from `machines`.
Jobs loadJobs(ClusterView& cluster, const Policy& policy, const Machines& machines, Time now);

}  // namespace cohort::live
