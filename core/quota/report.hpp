// The ledger in plain terms, for scohort and the metrics.
#pragma once

#include "core/waiting/pending.hpp"

namespace cohort::core {

// Parents come before their children.
std::vector<MemberReport> report(Cluster& cluster, Pending& pending);

}  // namespace cohort::core
