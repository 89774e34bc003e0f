// Looks ahead, on the assumption that running jobs use their whole time limits and no other job starts.
#pragma once

#include "core/attempt.hpp"

namespace cohort::core {

// When and where the job could start, and what it would leave spare. Its `from` is kNever if the limits
// promise no start. `hint` is a likely answer, which speeds the search up.
Hold foresee(Cluster& cluster, Holds& holds, const Workload& workload, Time now, Time hint = 0);

}  // namespace cohort::core
