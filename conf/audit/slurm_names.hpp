// Whether the accounts and QOS that a policy names exist.
#pragma once

#include "conf/audit/accounting.hpp"
#include "conf/policy_reader.hpp"

namespace cohort {

// In lower case.
std::set<std::string> accountNames(const Accounting& accounting);
std::set<std::string> qosNames(const Accounting& accounting);

// Throws InputError if a `match` names one that does not, since its jobs would go to another queue. Where
// `accounting` has no account or no QOS at all, nothing is known of them.
void checkSlurmNames(const Origins& origins, const Accounting& accounting);

}  // namespace cohort
