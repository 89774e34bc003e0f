// Under victimOrder: LeastDisruption, a job that has to borrow does not destroy other borrowers' work at
// once. Most such jobs find room by waiting a small part of the time that their victims would lose.
#pragma once

#include "core/victims/claim.hpp"

namespace cohort::core {

// Whether the job might have to wait, for these victims or for any cheaper ones.
bool mayNeedPatience(const Cluster& cluster, const Claim& claim, const Victims& victims);

// The time from which the job may take the victims, as things stand.
Time patientUntil(const Claim& claim, const Victims& victims);

}  // namespace cohort::core
