// Every start passes here, whoever attempts it. A job of a queue starts only on a promise, and only if what
// cons_tres really allocates fits the ledger: so no limit can be exceeded, whatever the plan says.
#pragma once

#include "plugin/starts/promises.hpp"

namespace cohort {

class Gate {
 public:
  Gate(LiveCluster& cluster, Mirror& mirror, Promises& promises, Metrics& metrics)
      : cluster_(cluster), mirror_(mirror), promises_(promises), metrics_(metrics) {}

  // From hooks::select. Unless `mayPlan`, only what is promised already can start.
  void select(slurm::Selection& selection, bool mayPlan, Time now);
  // Starts a promised job with all its parts, if cons_tres finds room. A promise that is Ready and finds none
  // is given up. Not from a hook.
  void start(JobId job, Time now);

 private:
  struct Placement {
    JobId job = 0;
    slurm::Choice choice;
    std::vector<NodeId> nodes;
    // Those from which cons_tres chose them in a rehearsal. Given only its own choice, it may find no room.
    std::vector<NodeId> among;
    core::Demand demand;
    std::vector<NodeId> ofOtherParts;
  };

  void admit(slurm::Selection& selection, bool mayPlan, Time now);
  void admitLaunch(slurm::Selection& selection);
  void admitWithoutQueue(slurm::Selection& selection, Time now);
  void observe(slurm::Selection& selection, Time now);
  void estimate(slurm::Selection& selection, Time now);
  Promise* planOnTheSpot(slurm::JobRecord record, Time now);

  bool place(slurm::Selection& selection, const Promise& promise, std::span<const NodeId> nodes);
  std::optional<std::vector<NodeId>> placeAnywhere(slurm::Selection& selection, const Promise& promise,
                                                   const std::vector<NodeId>& taken, Time now);
  bool isStillToCome(const slurm::Selection& selection, std::span<const NodeId> nodes) const;
  bool isWithinQuota(const Promise& promise, const Resources& allocated);
  std::optional<Placement> rehearse(JobId job, const std::vector<NodeId>& taken, Time now);
  std::optional<Placement> rehearseWithoutQueue(slurm::JobRecord record, const std::vector<NodeId>& taken,
                                                Time now);
  bool launch(const Placement& placement, Time now);
  void launchTogether(std::span<Placement> parts, Time now);
  void giveUp(JobId job, Time now);

  LiveCluster& cluster_;
  Mirror& mirror_;
  Promises& promises_;
  Metrics& metrics_;
  const Placement* launching_ = nullptr;
  JobId plannedOnTheSpot_ = 0;  // The last such job.
  Resources tooLarge_;  // What cons_tres would have allocated in this start, if the quota did not allow it.
};

}  // namespace cohort
