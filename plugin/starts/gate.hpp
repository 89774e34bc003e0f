// Every start passes here, whoever in Slurm attempts it. A job of a queue starts only on a promise, and only
// if what cons_tres really allocates fits the ledger: so no limit can be exceeded, whatever the plan says.
#pragma once

#include "plugin/starts/promises.hpp"

namespace cohort {

class Gate {
 public:
  Gate(LiveCluster& cluster, Mirror& mirror, Promises& promises)
      : cluster_(cluster), mirror_(mirror), promises_(promises) {}

  void select(slurm::Selection& selection, Time now);

 private:
  void admit(slurm::Selection& selection, Time now);
  void observe(slurm::Selection& selection, Time now);
  void estimate(slurm::Selection& selection, Time now);

  Promise* planOnTheSpot(slurm::JobRecord record, Time now);
  bool place(slurm::Selection& selection, const Promise& promise, Time now);
  bool isWithinQuota(Promise& promise, const Resources& allocated);

  LiveCluster& cluster_;
  Mirror& mirror_;
  Promises& promises_;
  JobId lastGranted_ = 0;
};

}  // namespace cohort
