// A start that the planner has decided is a promise until the job runs. One that cannot be kept is withdrawn,
// so that it holds nobody up.
#pragma once

#include <map>

#include "plugin/slurm/scheduling/limits.hpp"
#include "plugin/slurm/scheduling/selection.hpp"
#include "plugin/starts/reclaim.hpp"
#include "plugin/starts/unqueued_holds.hpp"

namespace cohort {

// Each stage but the first has a deadline, at which the promise is withdrawn and the job is planned anew.
enum class Stage : std::uint8_t {
  Planned,     // Slurm has not been asked, and no victim is touched. Becomes any other in the same step.
  Clearing,    // Victims, its own or others', still have its nodes or its quota. Becomes Completing or Ready.
  Completing,  // Jobs have ended on its nodes, and their epilogs have not. Becomes Ready.
  Ready,       // Nothing is in its way, and it starts as soon as Slurm starts any job. May become Completing.
  Observed,    // In Observe mode: it has been logged, and stands for a while so that the plan can go on.
};

struct Promise {
  Start start;
  Stage stage = Stage::Planned;
  Time deadline = kNever;
  Clock::time_point made = Clock::now();
  std::vector<NodeId> nodes;  // The planner's, until cons_tres has found others.

  // From the confirmation.
  slurm::Choice choice;
  TopologyRequest topology;
  SlurmTopology slurmTopology;
  bool neverBorrows = false;
  JobId array = 0;            // What is left of the array that it was split off.
  bool hasPreempted = false;  // Others have lost their work for it.

  Time reviewedAt = 0;
  Time nextLook = 0;  // For other nodes, while its own are not free.
};

class Promises {
 public:
  Promises(LiveCluster& cluster, Mirror& mirror, Reclaim& reclaim, UnqueuedHolds& unqueuedHolds,
           Metrics& metrics)
      : cluster_(cluster),
        mirror_(mirror),
        reclaim_(reclaim),
        unqueuedHolds_(unqueuedHolds),
        metrics_(metrics) {}

  // Asks the planner for some more starts, and returns false if there are none. It needs no lock of
  // slurmctld. Nothing else may use the mirror or the planner until adopt() has made promises of them.
  bool plan(Time now, int mostStarts, const std::function<bool()>& pauses = {});
  void adopt(Time now);
  // Whether plan() would find nothing.
  bool atRest(Time now) const;

  // Asks Slurm about the new promises, and sends their victims off. Returns whether an array has given up a
  // task, and so has more to plan. It may split arrays and preempt, so no hook may call it.
  bool confirm(Time now);
  // The part of that which a hook may do, for a promise without victims. Returns whether it still stands.
  bool check(JobId job, Time now) { return checked(job, now).has_value(); }
  std::vector<JobId> oldestFirst() const;
  // Moves the promises of the job's parts to the stages that they have reached, or withdraws them. Returns
  // whether it should be tried now.
  bool review(JobId job, Time now);
  // Forgets the promises that no longer stand, and spares their victims.
  void dropWithdrawn(Time now);

  Promise* find(JobId job);
  bool empty() const { return promises_.empty(); }
  // The job has begun.
  void kept(slurm::JobRecord record, Time now);
  void withdrawAll(Time now);

  // Ways to give up a promise. The job is planned again:
  void replan(JobId job, Time now);                               // at once, but not again and again;
  void replanWith(JobId job, const Resources& demand, Time now);  // as a larger one;
  void avoid(JobId job, Time now);                                // on other nodes;
  void backOff(JobId job, Time now, const std::string& reason,
               slurm::WaitReason limit = 0);  // after a pause.

  // As charges on the ledger: what this promise was planned with, and what all others were.
  core::Demand demandOf(const Promise& promise);
  core::Demand demandBeside(const Promise& promise);
  // Whether a job without a queue would take a licence, or a place under a limit, that a preemptor needs.
  bool wouldForestall(slurm::JobRecord record, const slurm::Choice& choice);
  // Whether a job has to stay out of this partition, where it has no queue, until the planner has answered
  // for one of a higher PriorityTier. Slurm's scheduler is called again then.
  bool defers(slurm::JobRecord record, const slurm::Choice& choice, Time now);
  // Whether no job that is on its way out still has the promise's nodes or quota.
  bool isClear(const Promise& promise);
  // The nodes that are promised or held for others, as far as this job would be in their way. Unless
  // `byOwnParts`, the other parts of its heterogeneous job do not count.
  std::vector<NodeId> withheldFrom(slurm::JobRecord record, Time now, bool byOwnParts = true);
  std::vector<std::vector<NodeId>> widerPlacementsOf(const Promise& promise, slurm::JobRecord record,
                                                     Time now);

 private:
  void add(Start start, Time now);
  bool displace(JobId job, JobId rival, Time now);
  void withdraw(JobId job, Time now);
  std::vector<NodeId> refusedNodes(const Promise& promise, Time now);
  void keepOff(JobId job, const std::string& partition, std::span<const NodeId> nodes, Time until,
               const std::string& reason, Time now);

  std::optional<Job> checked(JobId job, Time now);
  bool yieldsToUnqueued(const Promise& promise, const Variant& variant, slurm::JobRecord record, Time now);
  bool isShutOut(const Promise& promise, const Variant& variant, slurm::JobRecord record, Time now);
  std::vector<slurm::PromisedStart> confirmedStarts(bool onlyPreemptors);
  bool isWithinLimits(const Promise& promise, slurm::JobRecord record, Time now);
  bool deservesVictims(const Promise& promise, const Description& description, slurm::JobRecord record,
                       Time now);
  void lengthen(Promise& promise, slurm::JobRecord record, Time now);
  JobId passToTask(slurm::JobRecord remainder, Job job, Time now);
  void observe(Promise& promise, slurm::JobRecord record, Time now);

  bool advance(Promise& promise, Time now);
  bool stillCompletes(const Promise& promise, Time now) const;
  bool isUndecided(JobId job, Time now);

  LiveCluster& cluster_;
  Mirror& mirror_;
  Reclaim& reclaim_;
  UnqueuedHolds& unqueuedHolds_;
  Metrics& metrics_;
  Plan unadopted_;
  std::map<JobId, Promise> promises_;
  std::vector<JobId> unconfirmed_;
  std::set<JobId> deferred_;
  std::optional<std::uint64_t> restingVersion_;
  Time plannedAt_ = 0;
};

}  // namespace cohort
