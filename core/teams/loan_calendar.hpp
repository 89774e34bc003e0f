// What the Loans of a policy mean at a given time.
#pragma once

#include "core/policy.hpp"

namespace cohort {

inline bool isInForce(const Loan& loan, Time now) { return loan.start <= now && now < loan.end; }

// Moves what is lent now to the nominal quotas of its borrowers, and leaves the policy without loans.
void applyLoans(Policy& policy, Time now);

// The first time after `now` at which a loan starts or ends, or kNever.
Time nextLoanChange(const Policy& policy, Time now);

// The queue of that name, or else the cohort, or null.
Member* findMember(Policy& policy, std::string_view name);
// Null if the member does not list the pair.
Quota* findQuota(Member& member, std::string_view flavor, std::string_view resource);

}  // namespace cohort
