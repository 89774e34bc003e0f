// The engine starts its jobs before Slurm's schedulers get a turn, so a large job without a queue would never
// find its nodes free. The first such job of each partition therefore holds the nodes on which it could start
// soonest, as under backfill.
#pragma once

#include <map>

#include "plugin/engine/sliced_task.hpp"
#include "plugin/jobs/mirror.hpp"

namespace cohort {

class UnqueuedHolds {
 public:
  struct Hold {
    JobId job = 0;
    Time time = 0;
    std::vector<NodeId> nodes;  // Sorted.
    // A team must not wait for having lent, so the hold binds owners only once no borrower is on these nodes.
    bool bindsOwners = false;
    Time dueSince = 0;  // It fits, and only Slurm has not started it.
    std::set<JobId> turnedAway;
  };

  UnqueuedHolds(LiveCluster& cluster, Mirror& mirror) : cluster_(cluster), mirror_(mirror) {}

  // One slice of work. Not from a hook.
  void follow(Time now);
  // The holds that bind this job if it runs until `end`: those of jobs that Slurm would try before it.
  std::vector<Hold*> binding(slurm::JobRecord record, Time end);

 private:
  void listFirsts(Time now);
  void forecast(JobId job, Time now);
  bool hasBorrowers(const std::vector<NodeId>& nodes) const;
  void lift(Hold& hold, Time now);

  LiveCluster& cluster_;
  Mirror& mirror_;
  std::map<JobId, Hold> holds_;
  SlicedTask forecasts_{2};
  Time listedAt_ = 0;
};

// Whether any of the nodes is in the sorted list.
bool overlap(std::span<const NodeId> nodes, std::span<const NodeId> sorted);

}  // namespace cohort
