// The Compact strategy: provably the fewest domains, comparing the top level first and the nodes last.
#pragma once

#include "topology/placement.hpp"

namespace cohort {

// The job has to have a placement. Among the best ones this takes one in the tightest domain that holds the
// whole job, and on each level below it moves the smallest part of the job to the tightest domain that
// serves. For `vacancy`, see place().
Placement placeCompact(const Room& room, const Extent& extent, const Room& vacancy);

}  // namespace cohort
