// A job that ran must be able to run in the replay, although a trace has only its totals, and the nodes may
// have changed since.
#pragma once

#include "cli/trace/trace.hpp"

namespace cohort {

// Eases the request of each job that could not run even on the idle cluster, as little as it takes. A job
// keeps its number of GPUs, or without any, of CPUs. Returns the ids of those that were changed.
std::vector<std::string> fitToNodes(Trace& trace, const State& state);

}  // namespace cohort
