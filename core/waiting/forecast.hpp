// Looks ahead for a job, or for the parts of a heterogeneous one: when and where it could start, and what it
// would leave spare. The answers have no workload or ticket yet, and their `from` is kNever if there is none.
#pragma once

#include "core/attempt.hpp"

namespace cohort::core {

// If running jobs use their whole time limits and no other job starts. `hint` is a likely answer, which
// speeds the search up.
Hold foresee(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time now, Time hint = 0);

// Once the jobs have ended that are cheapest to wait for, whenever that may be. As long as those that are
// `awaited` already would do, it waits for no others, so the wait cannot recede.
Hold outwait(Cluster& cluster, Holds& holds, std::span<const Workload> parts, const std::set<JobId>& awaited,
             Time from, Time now);

}  // namespace cohort::core
