// victimOrder: LeastLostWork and LeastDisruption.
#pragma once

#include "core/victims/victims.hpp"

namespace cohort::core {

// Legal victims for the claim that cost no more than the usual ones, and have no higher priority.
// The claim has a fit.
Victims cheapestVictims(Cluster& cluster, const Claim& claim, Victims usual);

}  // namespace cohort::core
