#include "core/decisions.hpp"

#include <array>

namespace cohort {

std::string_view codeOf(Reason reason) {
  constexpr std::array kCodes{"CohortReady", "CohortQuota", "CohortRoom",    "CohortTopology", "CohortFlavor",
                              "CohortHeld",  "CohortOrder", "CohortStopped", "CohortNoQueue"};
  return kCodes.at(static_cast<std::size_t>(reason));
}

std::string_view nameOf(Cause cause) {
  constexpr std::array kNames{
      "InClusterQueue",     "InCohortReclamation", "InCohortFairSharing", "InCohortReclaimWhileBorrowing",
      "GuestOnOwnersNodes", "SpreadOverDomains",   "OtherPreemptType"};
  return kNames.at(static_cast<std::size_t>(cause));
}

}  // namespace cohort
