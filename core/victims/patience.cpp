#include "core/victims/patience.hpp"

namespace cohort::core {
namespace {

constexpr Time kRunTimePerWait = 20;
constexpr Time kShortestWait = 60;
constexpr Time kLongestWait = Time{6} * 3600;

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
    if (victim.cause != Cause::InCohortFairSharing) continue;
    // What they had run at the job's submission, or the wait would grow while it passes.
    wait += std::max<Time>(0, claim.workload->submitTime - victim.job->startTime) / kRunTimePerWait;
  }
  return wait < kShortestWait ? claim.now : claim.workload->submitTime + std::min(wait, kLongestWait);
}

}  // namespace cohort::core
