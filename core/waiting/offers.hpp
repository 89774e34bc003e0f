// Each queue's offer, its first job that can start, kept current without computing all of them afresh.
//
// While jobs only start, a job that could not start without victims still cannot, and an offer stands until
// its slack in quota or room is used up. Only a release makes every queue look again.
#pragma once

#include <cmath>

#include "core/attempt.hpp"
#include "core/quota/tournament.hpp"
#include "core/waiting/hold_keeper.hpp"
#include "core/waiting/pending.hpp"

namespace cohort::core {

// A job, or all the parts of a heterogeneous one, with an admission for each.
struct Decision {
  std::vector<Workload> workloads;
  std::vector<Admission> admissions;
};

class Offers {
 public:
  Offers(Cluster& cluster, Pending& pending, Holds& holds);

  // Before a job leaves its queue, and after one has joined it.
  void noteLeaving(const Workload& workload);
  void noteJoined(const Workload& workload);
  // After a job has begun to hold resources, and before it ceases to.
  void noteStarted(const Running& job);
  void noteStopping(const Running& job);
  // Something other than a plan has changed jobs or nodes. `queue`, if not null, had one of its jobs end.
  void noteChange(bool freesResources, const Queue* queue = nullptr);
  void noteSharesChanged();
  void noteQuotasChanged();
  void rescore(const Queue& queue, User& user, double score);
  void advanceTo(Time now);

  // What to start next. It has to be carried out before the next call.
  std::optional<Decision> next();
  // When next() may find more by the mere passing of time: soon, if the allowances have left work for later.
  Time nextDeadline() const {
    const bool isBehind = ownersRound_.left > 0 || borrowersRound_.left > 0;
    return isBehind ? now_ + 1 : std::min(patienceEnds_, keeper_.nextDeadline());
  }
  // When a job that has found victims will take them, or kNever.
  Time patientUntil(JobId job) const;

 private:
  struct Offer {
    Bid bid;
    std::int64_t madeIn = 0;  // The version.
    Depth depth = Depth::WithoutVictims;
    Decision decision;
    int distances = 0;  // The sum over its pairs, which grows if any of them does.
  };
  // The readings of the two clocks up to which an offer is sure to stand.
  struct Expiry {
    double charged = HUGE_VAL;
    Moment moment = INT64_MAX;
  };

  // A turn for each queue to seek victims again.
  struct Round {
    std::size_t last = 0;
    std::size_t left = 0;  // The turns that are due since the last change.
  };

  Backlog::Verdict tryJob(const Workload& workload, Depth depth, Decision& decision);
  bool startsAsAnotherVariant(const Workload& workload);
  void markStale(const Queue& queue);
  void markSiblingsStale(const Workload& part);
  void withdraw(const Queue& queue);
  void enter(const Queue& queue, const Workload& workload, Depth depth, Decision decision);
  void refresh(Queue& queue);
  bool renew(const Queue& queue);
  double scaled(const Account& account, Amount amount) const;
  void bumpVersion();
  void applyRelease();
  void searchAgain(Round& round, bool ofBorrowers, std::int64_t reserve);
  void settle();
  bool confirm(const Queue& queue);

  Cluster& cluster_;
  Pending& pending_;
  Holds& holds_;
  HoldKeeper keeper_;
  Tournament tournament_;
  Allowance& allowance_;
  Time now_ = 0;
  std::map<JobId, Time> patient_;  // Jobs that have victims, and until when they leave them alone.
  Time patienceEnds_ = kNever;     // No later than the first of those times.

  std::vector<std::optional<Offer>> offers_;  // By queue, as are the next two.
  std::vector<Expiry> expiries_;
  std::vector<bool> isStale_;
  std::vector<int> stale_;
  std::int64_t version_ = 0;  // Counts the changes that can alter a decision.
  double charged_ = 0;        // All that has ever been charged, in fractions of the cluster.
  bool mayHaveExpired_ = false;
  enum class Release { None, ByPlan, FromOutside } release_ = Release::None;
  Round ownersRound_;
  Round borrowersRound_;
};

}  // namespace cohort::core
