// Each queue's offer, its first job that can start, kept current without computing all of them afresh.
//
// While jobs only start, an offer stands until its slack in quota or room is used up. After other changes the
// queues are drowsy: each looks at its blockers, but only once an offer of its own could win.
#pragma once

#include <cmath>
#include <deque>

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
  void noteStopping(const Running& job, bool freesResources);
  // Something other than a plan has changed jobs or nodes. `queue`, if not null, had one of its jobs end.
  void noteChange(const Queue* queue = nullptr);
  void noteNodeChanged(DomainId leaf);
  void noteSharesChanged();
  void noteQuotasChanged();
  void rescore(const Queue& queue, User& user, double score);
  void advanceTo(Time now);

  // What to start next. It has to be carried out before the next call.
  // It also returns nothing when `pauses` says so, and the next call goes on from there.
  std::optional<Decision> next(const std::function<bool()>& pauses);
  // When next() may find more by the mere passing of time.
  Time nextDeadline() const;
  // When a job that has found victims will take them, or kNever.
  Time patientUntil(JobId job) const;

 private:
  struct Offer {
    Bid bid;
    std::int64_t madeIn = 0;    // The version.
    std::int64_t releases = 0;  // By then.
    Depth depth = Depth::WithoutVictims;
    Decision decision;
    int distances = 0;  // The sum over its pairs, which grows if any of them does.
  };
  // The readings of the two clocks up to which an offer is sure to stand.
  struct Expiry {
    double charged = HUGE_VAL;
    Moment moment = INT64_MAX;
  };

  Present present() const { return {cluster_, holds_, now_, changes_}; }
  std::optional<Attempt> tryJob(const Workload& workload, Depth depth, Decision& decision);
  bool startsAsAnotherVariant(const Workload& workload);
  void markStale(const Queue& queue);
  void markSiblingsStale(const Workload& part);
  void withdraw(const Queue& queue);
  void enter(const Queue& queue, const Workload& workload, Depth depth, Decision decision);
  void refresh(Queue& queue);
  bool renew(const Queue& queue);
  double scaled(const Account& account, Amount amount) const;
  void countChange();
  void countRelease();
  void expireOffers();
  void makeAllDrowsy();
  void wake(const Queue& queue);
  void takeTurn();
  bool follow(const std::optional<HoldKeeper::Revision>& revision);
  bool keepUp();
  bool confirm(const Queue& queue);

  Cluster& cluster_;
  Pending& pending_;
  Holds& holds_;
  HoldKeeper keeper_;
  Tournament tournament_;

  Time now_ = 0;
  std::map<JobId, Time> patient_;  // Jobs that have victims, and until when they leave them alone.
  std::set<Time> patienceEnds_;

  std::vector<std::optional<Offer>> offers_;  // By queue, as are the next three.
  std::vector<Expiry> expiries_;
  std::vector<bool> isDrowsy_;
  std::vector<bool> isStale_;
  std::deque<int> stale_;
  std::int64_t version_ = 0;   // Counts what can alter a decision,
  std::int64_t changes_ = 0;   // of that, what may let a job start,
  std::int64_t releases_ = 0;  // and of that, what frees resources.
  std::int64_t drowsyAt_ = 0;  // The changes that the queues have been told of.
  std::int64_t prospectsAt_ = 0;
  double charged_ = 0;  // All that has ever been charged, in fractions of the cluster.
  bool mayHaveExpired_ = false;
  // On a large cluster, what a plan's own starts change is followed up only when no offer is left.
  bool followsUp_ = true;
  bool isPaused_ = false;
  Round round_;
  std::size_t lastInRound_ = 0;
};

}  // namespace cohort::core
