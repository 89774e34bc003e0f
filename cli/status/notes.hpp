// What `scohort status` says below its table.
#pragma once

#include "cli/status/members.hpp"
#include "cli/status/outages.hpp"

namespace cohort {

// Those that are in force, to or from a member that is shown.
std::vector<const Loan*> loansShown(const std::vector<MemberStatus>& shown, const Inputs& inputs);

// A sentence for each stopped queue, loan and outage that concerns what is shown.
std::vector<std::string> notesOn(const std::vector<MemberStatus>& shown, const Outages& outages,
                                 const Inputs& inputs);

}  // namespace cohort
