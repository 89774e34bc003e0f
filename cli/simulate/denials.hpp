// Where a replay broke the guarantee.
#pragma once

#include <span>

#include "cli/simulate/replay.hpp"

namespace cohort {

constexpr Time kShortestDenial = 300;

// The length of each stretch of over kShortestDenial in which the queue's oldest waiting job fitted its
// unused nominal quota, in the flavors that the job got in the end. `runs` are all of the queue's.
std::vector<Time> denialsOf(const Member& queue, std::span<const Run* const> runs);

}  // namespace cohort
