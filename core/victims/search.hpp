// What the two victim searches share: taking candidates until the job fits, and trimming. While a Search
// exists, the ledger counts the job's demand as used.
#pragma once

#include "core/victims/victims.hpp"

namespace cohort::core {

class VictimSearch {
 public:
  VictimSearch(Cluster& cluster, const Claim& claim);

  Cluster& cluster() const { return cluster_; }
  const Claim& claim() const { return claim_; }
  Tenant& own() const { return *claim_.workload->queue->tenant; }

  SearchMark& mark(const Tenant& tenant);
  // The first candidate of a queue that has not been passed yet, or null.
  Running* front(const Tenant& queue) {
    Running* known = mark(queue).front;
    return known != nullptr && !known->absent ? known : findFront(queue);
  }
  void pass(const Tenant& queue);

  // Returns whether the job fits now. If `modest`, that includes staying within its queue's quota.
  bool take(Running& job, Cause cause, bool modest = false);
  // Both give all that was taken back, and begin the queues' lists anew.
  Victims trim(bool modest = false);
  void abandon();

 private:
  Running* findFront(const Tenant& queue);
  bool fits(bool modest);

  Cluster& cluster_;
  const Claim& claim_;
  Gauges::DryRun dryRun_;
  WithDemand withJob_;
  Victims taken_;
};

Victims searchByPriority(VictimSearch& search);
Victims searchByShares(VictimSearch& search);

}  // namespace cohort::core
