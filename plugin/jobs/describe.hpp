// The one place that turns a job record of Slurm's into the planner's Job.
#pragma once

#include <set>

#include "job/note.hpp"
#include "plugin/engine/live_cluster.hpp"
#include "plugin/slurm/scheduling/preflight.hpp"

namespace cohort {

// What cons_tres has said of a job for which the planner found no room. It stands in for the job's shape.
struct Measurement {
  slurm::Choice choice;
  Shape shape;
  Resources total;
  std::vector<NodeId> nodes;  // Empty unless cons_tres would start it there now.
};

// What has been learnt of a pending job beyond its record. A change to the job clears it.
struct JobFindings {
  int failedStarts = 0;
  Time backedOffUntil = 0;
  int displacements = 0;  // They count as preemptions, or two jobs could displace each other for ever.
  Resources leastDemand;
  bool keepsApart = false;  // ExclusiveUser or MCS has kept it from a node.

  std::set<std::pair<std::string, NodeId>> avoided;  // In that partition, or in all if it is empty.
  Time avoidedUntil = 0;
  std::string whyAvoided;            // A reason.
  std::set<std::string> passedOver;  // The partitions of which all nodes have been avoided once.

  std::optional<Measurement> measurement;
  bool leavesQueues = false;  // A part of a heterogeneous job that has room only where it has no queue.
  Time measuredUntil = 0;     // For both.
  Time askedUntil = 0;        // Until then, cons_tres is not asked about the free nodes again.
};

struct Description {
  Job job;                             // If pending, with only the variants that have a queue and are open.
  std::vector<slurm::Choice> choices;  // One for each variant.
  std::vector<slurm::Choice> choicesWithoutQueue;
  JobNote note;                  // As it should be now.
  std::string error;             // What is wrong with its options.
  Time validUntil = kNever;      // It may change then, although the record has not.
  bool dependsOnOthers = false;  // On reservations or other users' jobs, and so may change at any time.
};

// `findings` may be null.
Description describePending(slurm::JobRecord record, const JobFindings* findings, LiveCluster& cluster,
                            Time now);
Description describeRunning(slurm::JobRecord record, const LiveCluster& cluster);

// Leaves the comment alone if it says just that.
void writeNote(slurm::JobRecord record, const JobNote& note);

Resources totalOf(std::span<const Holding> holdings);
std::vector<NodeId> nodesOf(std::span<const Holding> holdings);

}  // namespace cohort
