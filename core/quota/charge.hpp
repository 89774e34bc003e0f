// What a job is charged, by today's policy and for the nodes that it is on.
#pragma once

#include "core/cluster.hpp"

namespace cohort::core {

// For a running job. The flavors that it started with count only while its queue still takes the resource
// from them, and its nodes still belong to them.
Demand chargeOf(const Cluster& cluster, const Job& job, const Queue& queue, const Footprint& footprint);

// For a job that has just been placed, given the demand that its flavors were chosen for.
Demand chargeOf(const Cluster& cluster, const Workload& workload, const Demand& expected,
                const Footprint& footprint);

}  // namespace cohort::core
