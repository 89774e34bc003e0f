// Puts into words, with the numbers, why a job does not start.
#pragma once

#include "core/waiting/holds.hpp"
#include "core/waiting/pending.hpp"

namespace cohort::core {

// Of a job in several queues, the most hopeful answer.
Wait explain(Cluster& cluster, Pending& pending, Holds& holds, std::span<const Workload> workloads, Time now);

}  // namespace cohort::core
