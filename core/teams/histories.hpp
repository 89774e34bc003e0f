// What queues, cohorts and users have used lately. It enters their shares and scores only at sample times and
// at a user's starts, so that preemption comes to rest in between.
#pragma once

#include "core/waiting/offers.hpp"

namespace cohort::core {

class Histories {
 public:
  Histories(Cluster& cluster, Offers& offers, const History& saved, Time now);

  // Before a plan, and after it. What the tenants borrow then counts until the next one.
  void advanceTo(Time now);
  void notePlanned();
  // Before the job begins to hold its demand.
  void noteStarting(const Workload& workload, const Demand& demand);

  Time nextDeadline() const { return std::min(nextShareSample_, nextUserSample_); }
  History history() const;

 private:
  struct Average {
    double ratio = 0;  // Since the last plan.
    double value = 0;
  };

  void loadUsers(const History& saved);
  void sampleShares();
  void sampleUsers();
  // The weight of the last so many seconds in a user's averages.
  double recency(Time seconds) const;
  void update(User& user) const;
  void rescore(const Queue& queue, User& user);

  Cluster& cluster_;
  Offers& offers_;
  Time now_;
  std::vector<Average> averages_;  // By tenant. Empty without a usageHalfLife.
  Time nextShareSample_ = kNever;
  Time nextUserSample_ = kNever;
};

}  // namespace cohort::core
