// Turns one of Slurm's job records into the planner's Job.
#pragma once

#include "job/note.hpp"
#include "plugin/engine/live_cluster.hpp"
#include "plugin/slurm/job.hpp"

namespace cohort {

struct Description {
  Job job;  // If pending, with only those partitions that have a queue and start jobs. There may be none.
  JobNote note;               // As it should be now.
  std::string openPartition;  // Of a pending job, one without a queue.
  std::string error;          // What is wrong with its options.
  Time validUntil = kNever;   // It may change then, although the record has not.
};

Description describePending(slurm::JobRecord record, LiveCluster& cluster, Time now);
Description describeRunning(slurm::JobRecord record, const LiveCluster& cluster);

// Leaves the comment alone if it says just that.
void writeNote(slurm::JobRecord record, const JobNote& note);

Resources totalOf(std::span<const Holding> holdings);
std::vector<NodeId> nodesOf(std::span<const Holding> holdings);

}  // namespace cohort
