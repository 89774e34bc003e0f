// Who may take whose job, and on what ground. The searches, the holds and scohort all ask here.
#pragma once

#include "core/victims/claim.hpp"

namespace cohort::core {

// From the first resort to the last.
enum class Ground : std::uint8_t {
  Reclaim,           // The job borrows what its owner now needs.
  Guest,             // It is charged nothing on the owner's nodes.
  PreemptClass,      // Slurm's own rules allow it. See Job::preemptClass.
  BorrowsOtherwise,  // It is in an owner's way, and borrows another resource or flavor.
  FairShare,
  WhileBorrowing,
  OwnQueue,
  Teammate,  // Under userPreemption, its user holds more.
  Spread,
  OwnSpread,
};

Cause causeOf(Ground ground);

// One claimant's rights. They are judged within a Trial, and so change as victims are taken.
class Rights {
 public:
  Rights(Cluster& cluster, const Claim& claim);

  // The ground for taking the job next, with all its parts.
  std::optional<Ground> over(Running* job) const;
  // Whether the job is an owner toward anybody, and its queue reclaims.
  bool reclaims() const;

  // The pieces of that which Kueue's searches use, as they judge shares and order by themselves.
  bool isCandidate(Running* job) const;
  // Whether the claimant's rule allows a job of that queue and priority, if it is young enough.
  bool outranks(const Queue& queue, std::int64_t priority) const;
  // Whether the queue, and each cohort above it up to the fork, is over on a short pair.
  bool exposes(const Tenant& queue) const { return isExposed(queue, claim_.shortPairs); }
  // Whether borrowWithinCohort allows the job.
  bool isSoft(const Running& job) const;

 private:
  bool isOwner(const Fork& fork, std::span<const PairId> pairs) const;
  bool isExposed(const Tenant& queue, std::span<const PairId> pairs) const;
  bool isExempt(const Running& job) const;
  bool areWeary(const Running& job, const Fork& fork) const;
  bool isGuest(const Running& job) const;
  bool sharesAllow(Running& job, const Fork& fork) const;
  bool isOfHeavierUser(const Running& job) const;
  bool mayDisplace(const Running& job) const;
  std::optional<Ground> overPart(Running& job) const;
  std::optional<Ground> overForeign(Running& job) const;

  Cluster& cluster_;
  const Claim& claim_;
  const Workload& workload_;
  const Tenant& own_;
  std::vector<PairId> pairs_;  // All of the demand.
  const Charge* leading_;
  bool lacksQuota_;
};

// A borrower that has been preempted this often takes no job that has been too, so borrowers cannot trade
// places for ever. The job is a Running or a Workload.
bool isWeary(const auto& job) {
  constexpr int kWearyAfter = 8;
  return job.preemptions >= kWearyAfter;
}

// Whether any rule lets the job preempt.
bool mayPreempt(const Workload& workload);
// Whether, with that demand, it may preempt any job that runs now. A quick test, which errs toward yes.
bool mayFindVictims(const Cluster& cluster, const Workload& workload, const Demand& demand);
// Whether it may preempt jobs that Kueue's searches do not know: by their class or user, or in its own
// reservation.
bool reachesBeyondQuotas(const Cluster& cluster, const Workload& workload);

// Whether the amount is within the quota of its queue, or of a cohort below the root.
bool isOwn(const Charge& charge);
// Whether a job whose demand comes from that lender is an owner toward the queue.
bool isOwnerToward(const Tenant* lender, const Tenant& queue);

// A job that is to start at a later time, or now, with its demand not charged.
struct Starter {
  const Workload& workload;
  const Demand& demand;
  const Tenant* lender;  // See lenderOf().
  Time start;
};

// Whether the later job could preempt the earlier one if it lacked quota. With `forRoom`, whether it surely
// could preempt that very job, whichever others have ended by then.
bool couldPreempt(const Cluster& cluster, const Starter& later, const Starter& earlier, bool forRoom);

// The ground on which some owner could take the job now.
std::optional<Ground> riskOf(const Cluster& cluster, const Running& job, Time now);

}  // namespace cohort::core
