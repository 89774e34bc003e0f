// A start that the planner has decided is a promise until Slurm carries it out. One that Slurm does not carry
// out is withdrawn, so that it holds nobody up.
#pragma once

#include <map>

#include "plugin/engine/sliced_task.hpp"
#include "plugin/slurm/selection.hpp"
#include "plugin/starts/reclaim.hpp"

namespace cohort {

struct Promise {
  Start start;
  std::vector<NodeId> nodes;
  TopologyRequest topology;
  Clock::time_point made;
  JobId array = 0;         // What is left of the array that it was split off.
  bool confirmed = false;  // It has been checked against the job's record, and its victims are on their way.
  bool isVoid = false;     // It counted on victims that have been spared.
  bool hasPreempted = false;
  bool needsBackfill = false;  // Slurm's main scheduler cannot start it.
  bool mayWiden = false;       // cons_tres may take other nodes.
  Time readySince = 0;         // 0 while other jobs are in the way.
  Time backfilledAt = 0;       // When backfill first ran after it came to need that.
  Time nextLook = 0;           // For other nodes, while jobs are in the way.
  int refusals = 0;

  // What the gate has seen since the last review.
  bool refused = false;
  bool missedPreference = false;  // Slurm has offered it only the nodes of its --prefer.
  bool granted = false;    // If the job is still pending after that, one of Slurm's own limits stopped it.
  Resources largerDemand;  // What cons_tres would have allocated, if that is more than was planned.
};

class Promises {
 public:
  Promises(LiveCluster& cluster, Mirror& mirror, Reclaim& reclaim, Metrics& metrics)
      : cluster_(cluster), mirror_(mirror), reclaim_(reclaim), metrics_(metrics) {}

  // Asks the planner for one more start, and returns false if there is none. It leaves Slurm's jobs alone, so
  // a hook may call it.
  bool decide(Time now);
  // Whether decide() would find nothing.
  bool atRest(Time now) const;

  // These two may split arrays and preempt, so no hook may call them.
  // Checks the new promises, and sends their victims off.
  void confirm(Time now);
  // Ranks those that can start now first, and withdraws those that have failed.
  void review(Time now);

  Promise* find(JobId job);
  bool empty() const { return promises_.empty(); }
  // Whether the quota is free now, and not only once victims have left.
  bool hasQuota(const Promise& promise);
  // Logs it, in Observe mode.
  void observe(const Promise& promise, slurm::JobRecord record);
  void kept(slurm::JobRecord record, Time now);
  // For one that was granted, but did not start.
  void overruled(JobId job, Time now);

  // The nodes that are promised or held for others, as far as this job would be in their way.
  std::vector<NodeId> withheldFrom(JobId job, Time end);
  std::vector<std::vector<NodeId>> widerPlacementsOf(const Promise& promise, slurm::JobRecord record,
                                                     Time now);

  void backfillRuns(Time now) { backfilledAt_ = now; }
  // Slurm's scheduler has to run (again).
  void wantPass() { wantsPass_ = true; }
  bool wantsPass() const { return wantsPass_; }
  bool takeWantsPass() { return std::exchange(wantsPass_, false); }

 private:
  void add(Start start, Time now);
  bool displace(JobId job, JobId rival, Time now);
  void withdraw(JobId job, Time now);
  void replan(JobId job, Time now);
  void replanWith(const Promise& promise, const Resources& demand, Time now);
  void avoid(const Promise& promise, Time now);
  void backOff(JobId job, Time now, bool recallable, const std::string& reason);

  void confirm(JobId job, Time now);
  bool stillValid(const Promise& promise, slurm::JobRecord record, Time now);
  void passToTask(slurm::JobRecord remainder, Time now);
  bool fitsWithoutVictims(const Promise& promise, slurm::JobRecord record, Time now);

  void review(JobId job, const NodeSet& completing, Time now);
  std::string obstacle(Promise& promise, slurm::JobRecord record, const NodeSet& completing, Time now);
  bool fitsElsewhere(Promise& promise, slurm::JobRecord record, const NodeSet& completing, Time now);
  bool isOverdue(Promise& promise, slurm::JobRecord record, Time now);

  LiveCluster& cluster_;
  Mirror& mirror_;
  Reclaim& reclaim_;
  Metrics& metrics_;
  std::map<JobId, Promise> promises_;
  std::vector<JobId> unconfirmed_;
  std::optional<std::uint64_t> restingVersion_;
  Time plannedAt_ = 0;
  Time lastKept_ = 0;
  Time backfilledAt_ = 0;
  Clock::duration looksLeft_{};  // In this review.
  bool madeProgress_ = false;    // Slurm starts only so many jobs in one pass.
  bool wantsPass_ = false;
};

}  // namespace cohort
