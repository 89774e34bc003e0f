// Sees victims out: warns them, and stops them when their grace time is over. Slurm itself would come back to
// them only half a minute later.
#pragma once

#include <map>

#include "plugin/engine/metrics.hpp"
#include "plugin/jobs/mirror.hpp"

namespace cohort {

class Reclaim {
 public:
  Reclaim(LiveCluster& cluster, Mirror& mirror, Metrics& metrics)
      : cluster_(cluster), mirror_(mirror), metrics_(metrics) {}

  // The planner has chosen this running job as a victim. Nothing happens to it before approve().
  void choose(const Victim& victim, const Start& start);
  // The victims of this job are to go: at once, or if they are awaited, once they overstay. Returns
  // whether any is preempted at once.
  bool approve(JobId preemptor, Time now);
  // Gives those of its victims that have not been signalled back to the planner.
  void spare(JobId preemptor, Time now);
  void transfer(JobId preemptor, JobId successor);
  // A running job of a queue under HoldAndDrain.
  void drain(JobId job, Time now);

  // Preempts those whose time has come. Not from a hook.
  void advance(Time now);

  bool empty() const { return departures_.empty(); }
  std::size_t size() const { return departures_.size(); }
  // The victims that are still there: those of one job, and those on any of these nodes.
  std::vector<JobId> victimsOf(JobId preemptor) const;
  std::vector<JobId> victimsOn(std::span<const NodeId> nodes) const;
  // When the last of them should have gone.
  Time endOf(std::span<const JobId> victims) const;

 private:
  struct Departure {
    JobId preemptor = 0;  // 0 if its queue is drained.
    std::string forQueue;
    Cause cause = Cause::InClusterQueue;
    bool awaited = false;
    bool signalled = false;
    Time due = kNever;  // When to preempt it, or to finish that.
    Time end = 0;
    std::vector<NodeId> nodes;  // Sorted.
  };

  Departure* add(JobId job);
  bool isLeaving(JobId job) const;
  void dropDeparted();
  void resume(JobId job);
  void warn(JobId job, Time now);
  void record(slurm::JobRecord victim, const Departure& departure, Time now);

  LiveCluster& cluster_;
  Mirror& mirror_;
  Metrics& metrics_;
  std::map<JobId, Departure> departures_;
};

// "12, 13_4 and 5 more", as squeue names them.
std::string namesOf(std::span<const JobId> jobs);

}  // namespace cohort
