// Keeps the ledger's nominal quotas at what the policy's come to today: after its Loans and, under
// quotaFollowsCapacity, as far as the nodes in service back them.
#pragma once

#include "core/cluster.hpp"

namespace cohort::core {

class NominalQuotas {
 public:
  // Also shows the ledger every state of the Loans that is still to come. See Account::highestCeiling.
  NominalQuotas(Cluster& cluster, Time now);

  // Returns whether any quota has changed.
  bool advanceTo(Time now);
  Time nextDeadline() const { return nextLoanChange_; }

 private:
  bool apply(Time now);

  Cluster& cluster_;
  Time nextLoanChange_ = kNever;
  std::pair<std::int64_t, Moment> nodesSeen_{-1, 0};  // For which the capacities hold.
  std::map<const Account*, Amount> capacities_;       // By the account of a root.
};

}  // namespace cohort::core
