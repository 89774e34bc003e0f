#include "core/teams/loan_calendar.hpp"

#include <algorithm>

namespace cohort {

void applyLoans(Policy& policy, Time now) {
  for (const Loan& loan : policy.loans) {
    if (!isInForce(loan, now)) continue;
    Member& from = *findMember(policy, loan.from);
    Member& to = *findMember(policy, loan.to);
    for (const auto& [resource, amount] : loan.resources) {
      findQuota(from, loan.flavor, resource)->nominal -= amount;
      findQuota(to, loan.flavor, resource)->nominal += amount;
    }
  }
  policy.loans.clear();
}

Time nextLoanChange(const Policy& policy, Time now) {
  Time next = kNever;
  for (const Loan& loan : policy.loans) {
    if (loan.end > now) next = std::min(next, loan.start > now ? loan.start : loan.end);
  }
  return next;
}

Member* findMember(Policy& policy, std::string_view name) {
  if (const auto queue = std::ranges::find(policy.queues, name, &Member::name); queue != policy.queues.end())
    return &*queue;
  const auto cohort = std::ranges::find(policy.cohorts, name, &Member::name);
  return cohort == policy.cohorts.end() ? nullptr : &*cohort;
}

Quota* findQuota(Member& member, std::string_view flavor, std::string_view resource) {
  for (ResourceGroup& group : member.resourceGroups) {
    for (FlavorQuotas& quotas : group.flavors) {
      if (quotas.flavor != flavor) continue;
      const auto quota = std::ranges::find(quotas.quotas, resource, &Quota::resource);
      if (quota != quotas.quotas.end()) return &*quota;
    }
  }
  return nullptr;
}

}  // namespace cohort
