#include "core/victims/patience.hpp"

namespace cohort::core {
namespace {

constexpr Time kRunTimePerWait = 10;
constexpr Time kShortestWait = 60;
constexpr Time kLongestWait = Time{6} * 3600;

// A job whose own department has the quota is an owner towards the queues outside it.
bool isFellowBorrower(const Claim& claim, const Target& victim) {
  return victim.cause == Cause::InCohortFairSharing &&
         std::ranges::any_of(claim.demand, [&](const Charge& each) {
           return each.account->source(each.amount).tenant->contains(*victim.job->queue->tenant);
         });
}

}  // namespace

bool mayNeedPatience(const Cluster& cluster, const Claim& claim, const Victims& victims) {
  const Workload& workload = *claim.workload;
  return cluster.policy.settings.victimOrder == VictimOrder::LeastDisruption && workload.leader == 0 &&
         claim.now < workload.submitTime + kLongestWait &&
         std::ranges::count(victims, Cause::InCohortFairSharing, &Target::cause) > 0;
}

Time patientUntil(const Claim& claim, const Victims& victims) {
  Time wait = 0;
  for (const Target& victim : victims) {
    if (isFellowBorrower(claim, victim)) wait += (claim.now - victim.job->startTime) / kRunTimePerWait;
  }
  return wait < kShortestWait ? claim.now : claim.workload->submitTime + std::min(wait, kLongestWait);
}

}  // namespace cohort::core
