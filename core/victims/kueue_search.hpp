// What Kueue's two searches share: going through each queue's jobs in victim order until the claim is met,
// and trimming.
#pragma once

#include "core/victims/rights.hpp"

namespace cohort::core {

class KueueSearch {
 public:
  KueueSearch(Cluster& cluster, const Claim& claim);

  Cluster& cluster() const { return trial_.cluster(); }
  const Claim& claim() const { return trial_.claim(); }
  const Rights& rights() const { return rights_; }
  Tenant& own() const { return *claim().workload->queue->tenant; }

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
  bool fits(bool modest) const;

  Trial trial_;
  Rights rights_;
  Victims taken_;
};

Victims searchByPriority(KueueSearch& search);
Victims searchByShares(KueueSearch& search);

}  // namespace cohort::core
