// Plans, ranks, gates and reclaims for one LiveCluster. It keeps nothing that it cannot read again from
// Slurm's job records, so a change of nodes or policy simply makes a new Engine.
//
// It has no lock of its own: every call runs under slurmctld's write lock on jobs.
#pragma once

#include "plugin/jobs/reasons.hpp"
#include "plugin/starts/gate.hpp"

namespace cohort {

class Engine {
 public:
  Engine(std::shared_ptr<const Setup> setup, Metrics& metrics, Time now, bool announce);

  // Follows Slurm's nodes and partitions. Returns false if it takes a new Engine to do so.
  bool followCluster(bool surelyChanged, Time now);
  // A short stretch of work on the planner's thread. Returns when the next is due.
  Clock::time_point step(Time now);

  // It knows every job. Until then it starts none.
  bool isLoaded() const { return loaded_; }
  const LiveCluster& cluster() const { return cluster_; }
  std::uint64_t version() const { return mirror_.version(); }

  // The hooks. The last two may be called from within any other call, and so only take note.
  void select(slurm::Selection& selection, Time now);
  void jobBegan(slurm::JobRecord record, Time now);
  void jobEnded(JobId job) { moved_.push_back(job); }
  Rank jobChanged(slurm::JobRecord record);

 private:
  void catchUp(Time now);
  void sweep(Time now);
  void listJobs(Time now);
  void plan(Time now);
  void askForPass();

  Metrics& metrics_;
  LiveCluster cluster_;
  Mirror mirror_{cluster_};
  Reclaim reclaim_{cluster_, mirror_, metrics_};
  Promises promises_{cluster_, mirror_, reclaim_, metrics_};
  Gate gate_{cluster_, mirror_, promises_};
  Reasons reasons_{cluster_, mirror_};

  std::vector<JobId> moved_;  // They began or ended. No start is granted before the ledger knows.
  SlicedTask changed_{50};    // Submitted or updated.
  SlicedTask sweep_{
      3, std::chrono::seconds(1)};  // All jobs, for what no hook tells: holds, dependencies, cancellations.
  bool loaded_ = false;
  bool wantsSweep_ = false;
  JobId lastTried_ = 0;  // By Slurm, since the last step.
  Time sweptAt_ = 0;
  Time followedAt_ = 0;
  Clock::time_point nextPass_;
};

// The rank of a job that the engine has not read yet.
Rank firstRank(slurm::JobRecord record, const Setup& setup);

}  // namespace cohort
