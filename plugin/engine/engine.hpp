// Plans, reclaims, starts and gates for one LiveCluster. It keeps nothing that it cannot read again from
// Slurm's job records, so a change of nodes or policy simply makes a new Engine.
//
// Every call but plan() runs under slurmctld's write lock on jobs.
#pragma once

#include "plugin/engine/reasons.hpp"
#include "plugin/starts/gate.hpp"

namespace cohort {

class Engine {
 public:
  // Needs no lock.
  Engine(ClusterFacts facts, Metrics& metrics, bool announce)
      : metrics_(metrics), cluster_(std::move(facts), announce) {}

  // Follows Slurm's nodes and partitions as far as it can, and says how far it has fallen behind.
  LiveCluster::Drift followCluster(bool surelyChanged, Time now);
  // Reads some more jobs, and returns whether it knows them all. Until then it starts none.
  bool load(Time now);
  // Learns of the victims that its predecessor has warned while it was loading.
  void succeed(const Engine& predecessor, Time now);

  // A short stretch of work on the engine's thread. Returns when the next is due.
  Clock::time_point step(Time now);
  // The planner's turn, for which slurmctld's locks are not needed. Returns whether step() has starts to
  // make, or it has paused with more to plan.
  bool plan(Time now, const std::function<bool()>& pauses);

  const LiveCluster& cluster() const { return cluster_; }
  std::uint64_t version() const { return mirror_.version(); }
  // In Observe mode, without what would have started.
  std::vector<MemberReport> report(Time now);

  // The hooks.
  void select(slurm::Selection& selection, bool mayPlan, Time now);
  bool refuses(slurm::JobRecord record, const std::string& partition, Time now);
  void jobBegan(slurm::JobRecord record, Time now);
  // These leave the planner alone, and may be called from within any other call or during plan().
  void jobMoved(JobId job) { moved_.push_back(job); }
  void jobChanged(JobId job) { changed_.add(job); }
  bool hasUnqueuedJobBefore(slurm::JobRecord record) const;

 private:
  void catchUp(Time now);
  void listJobs(Time now);
  bool keepPromises(Time now);
  bool startDueJobs(Time now, const std::function<bool()>& isLate);

  Metrics& metrics_;
  LiveCluster cluster_;
  Mirror mirror_{cluster_};
  Reclaim reclaim_{cluster_, mirror_, metrics_};
  UnqueuedHolds unqueuedHolds_{cluster_, mirror_};
  Promises promises_{cluster_, mirror_, reclaim_, unqueuedHolds_, metrics_};
  Gate gate_{cluster_, mirror_, promises_, metrics_};
  Reasons reasons_{cluster_, mirror_, promises_};

  std::vector<JobId> moved_;  // They began or ended. No start is granted before the ledger knows.
  SlicedTask changed_{50};    // Submitted or updated.
  // All jobs, for what no hook tells: holds, dependencies, cancellations.
  SlicedTask sweep_{3, std::chrono::seconds(1)};
  LiveCluster::Drift drift_ = LiveCluster::Drift::None;
  bool isListed_ = false;
  bool wantsSweep_ = false;
  Time sweptAt_ = 0;
  Time followedAt_ = 0;
};

}  // namespace cohort
