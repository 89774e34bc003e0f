// Turns a job into the planner's terms.
#pragma once

#include "core/cluster.hpp"

namespace cohort::core {

// One for each variant that has a queue. Where quota depends on the type of a GPU and the job names none, a
// variant gives one for each type.
std::vector<Workload> workloadsOf(Cluster& cluster, const Job& job);

Running runningOf(Cluster& cluster, const Job& job);

}  // namespace cohort::core
