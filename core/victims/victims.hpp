// Which running jobs have to go so that a job can start. Nothing here changes the cluster.
#pragma once

#include "core/victims/claim.hpp"

namespace cohort::core {

// Victims with which the claim is met, or none if no lawful ones help.
Victims findVictims(Cluster& cluster, const Claim& claim);
// Whether a claim with a fit may find victims where the same one without found none.
bool searchesByNode(const Cluster& cluster, const Workload& workload);

// Whether cheapestVictims() can find others than findVictims().
bool weighsVictims(const Cluster& cluster);
// What reclaimPatience and victimOrder make of victims that have been found. The claim has a fit.
Victims cheapestVictims(Cluster& cluster, Claim claim, Victims found);

}  // namespace cohort::core
