// Decides who has a hold, and keeps the holds current.
//
// Holds are revised in a round. On a large cluster, where that takes time, the outdated ones go first: those
// whose time has come, or that a job outlasts which has started or ended on their nodes, or ended in their
// queue. Other changes might only let a hold begin earlier.
#pragma once

#include "core/waiting/holds.hpp"
#include "core/waiting/pending.hpp"
#include "core/waiting/round.hpp"

namespace cohort::core {

class HoldKeeper {
 public:
  HoldKeeper(Cluster& cluster, Pending& pending, Holds& holds)
      : cluster_(cluster), pending_(pending), holds_(holds), firsts_(holds.all().size()) {}

  // The job is the first of that kind in its queue, and cannot start. Returns whether that is news.
  bool claim(const Workload& workload, HoldKind kind);
  // Both return whether anything was held. The first ends the slot's hold unless it is that workload's.
  bool releaseUnless(const Queue& queue, HoldKind kind, const Workload* workload);
  bool release(const Workload& workload);
  // If the job comes to wait again, its wait begins anew.
  void noteStarted(const Running& job);
  void noteStopping(const Running& job);
  void noteNodeChanged(DomainId leaf, Time until = kNever);
  // Any hold might now begin earlier.
  void noteChange() { round_.renew(holders_.size()); }
  void advanceTo(Time now);

  struct Revision {
    bool tightened = false;  // Some job may be kept from starting that was not before.
    bool loosened = false;
    const Queue* due = nullptr;  // Its holder could start at once.
  };
  // Each works on one hold, the oldest first, or returns nothing if none needs it.
  std::optional<Revision> reviseNext(Time roundLength);
  std::optional<Revision> makeNext();
  std::optional<Revision> makeFor(const Queue& queue);
  // When they will have more to do.
  Time nextDeadline() const;

 private:
  // Outlasts the hold, so that a job that is put again keeps its age.
  struct First {
    bool isKnown = false;
    std::optional<JobId> job;
    Time since = 0;
  };

  Time openEndedFrom(const Hold::Ticket& ticket) const {
    return endOf(std::get<0>(ticket), cluster_.policy.settings.holdAfter);
  }
  Revision revise(Hold::Ticket ticket);

  Cluster& cluster_;
  Pending& pending_;
  Holds& holds_;
  Time now_ = 0;
  std::vector<First> firsts_;  // By slot.
  std::set<Hold::Ticket> holders_;
  std::set<Hold::Ticket> unmade_;
  std::set<Hold::Ticket> outdated_;
  std::set<Hold::Ticket> early_;  // They hold nothing, and have not been first for holdAfter yet.
  Round round_;
  std::optional<Hold::Ticket> lastInRound_;
};

}  // namespace cohort::core
