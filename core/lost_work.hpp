// victimOrder: LeastLostWork.
#pragma once

#include "core/victims.hpp"

namespace cohort::core {

// Legal victims for the claim that throw away no more work than the usual ones, and have no higher priority.
// The claim has a fit.
Victims cheapestVictims(Cluster& cluster, const Claim& claim, Victims usual);

}  // namespace cohort::core
