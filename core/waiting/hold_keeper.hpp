// Decides who has a hold, and keeps the holds current.
#pragma once

#include "core/waiting/holds.hpp"
#include "core/waiting/pending.hpp"

namespace cohort::core {

class HoldKeeper {
 public:
  HoldKeeper(Cluster& cluster, Pending& pending, Holds& holds)
      : cluster_(cluster), pending_(pending), holds_(holds), firsts_(holds.all().size()) {}

  // The job is the first of that kind in its queue, and cannot start.
  void claim(const Workload& workload, HoldKind kind);
  // Both return whether anything was held. The first ends the slot's hold unless it is that workload's.
  bool releaseUnless(const Queue& queue, HoldKind kind, const Workload* workload);
  bool release(const Workload& workload);
  // If the job comes to wait again, its wait begins anew. Holds that it outlasts are revised.
  void noteStarted(const Running& job);
  // Jobs have come or gone other than by plan, so holds may now begin earlier or elsewhere.
  void noteChange();
  void advanceTo(Time now);

  struct Outcome {
    bool tightened = false;  // Some job may be kept from starting that was not before.
    bool loosened = false;
    std::vector<Queue*> due;  // Their holders could start at once, or pass other holds now.
  };
  // Makes the holds that are claimed and revises the others, the oldest first, as far as the allowance goes.
  Outcome work();
  // When work() will have more to do.
  Time nextDeadline() const;

 private:
  // Outlasts the hold, so that a job that is put again keeps its age.
  struct First {
    std::optional<JobId> job;
    Time since = 0;
  };

  Time openEndedFrom(const Hold::Ticket& ticket) const {
    return endOf(std::get<0>(ticket), cluster_.policy.settings.holdAfter);
  }
  void revise(Hold::Ticket ticket, Outcome& outcome);

  Cluster& cluster_;
  Pending& pending_;
  Holds& holds_;
  Allowance allowance_;
  Time now_ = 0;
  std::vector<First> firsts_;  // By slot.
  std::set<Hold::Ticket> holders_;
  std::set<Hold::Ticket> unmade_;
  std::set<Hold::Ticket> early_;  // They hold nothing, and have not been first for holdAfter yet.
  std::vector<Queue*> newHolders_;
  std::optional<Hold::Ticket> lastRevised_;
  std::size_t toRevise_ = 0;
};

}  // namespace cohort::core
