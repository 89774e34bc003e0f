// Decides who has a hold: each queue's first job, while it waits and could run within the nominal quota.
#pragma once

#include "core/waiting/allowance.hpp"
#include "core/waiting/holds.hpp"

namespace cohort::core {

class HoldKeeper {
 public:
  HoldKeeper(Cluster& cluster, Holds& holds) : cluster_(cluster), holds_(holds) {}

  // The queue's first job cannot start.
  void claim(const Workload& first);
  bool isFor(const Queue& queue, JobId job) const;
  // Ends the queue's hold, unless it is that job's. Returns whether anything was held.
  bool releaseUnless(const Queue& queue, std::optional<JobId> job);
  // Jobs have come or gone other than by plan, so holds may now begin earlier or elsewhere.
  void noteChange();
  void advanceTo(Time now);

  struct Outcome {
    bool tightened = false;  // Some job may be kept from starting that was not before.
    bool loosened = false;
    std::vector<Queue*> due;  // Their holders could start at once.
  };
  // Makes the holds that are claimed and revises the others, the oldest first, as far as the allowance goes.
  Outcome work();
  bool hasWork() const { return !claims_.empty() || !unmade_.empty() || toRevise_ > 0; }

 private:
  void issueTickets();
  void revise(const Queue& queue, Outcome& outcome);

  Cluster& cluster_;
  Holds& holds_;
  Allowance allowance_;
  Time now_ = 0;
  std::map<const Queue*, Workload> claims_;       // Without a ticket yet.
  std::map<std::int64_t, const Queue*> holders_;  // By ticket.
  std::set<std::int64_t> unmade_;
  std::int64_t lastTicket_ = 0;
  std::int64_t lastRevised_ = 0;
  std::size_t toRevise_ = 0;
};

}  // namespace cohort::core
