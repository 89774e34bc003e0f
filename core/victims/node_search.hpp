// The victim search by node and domain: what could be cleared there, and at what price.
#pragma once

#include "core/victims/claim.hpp"

namespace cohort::core {

// Both need a claim with a fit.
// Some lawful set that makes room, if there is one and the job has rights that Kueue's search may have
// missed.
Victims firstLawfulSet(Cluster& cluster, Claim claim);
// The cheapest lawful set, or else the one that is known.
Victims cheapestLawfulSet(Cluster& cluster, Claim claim, Victims known);

}  // namespace cohort::core
