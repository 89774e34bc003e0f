// Plays a trace through the planner. Slurm's own part is taken to need no time: a planned job starts at
// once, and a victim leaves at once.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "cli/trace/trace.hpp"
#include "core/decisions.hpp"

namespace cohort {

struct ReplayOptions {
  // The entry of kOwnerFields that names each job's queue. Without one, the policy chooses.
  std::optional<std::size_t> ownerField;
  Time requeueDelay = 120;
  Time checkpointInterval = 0;  // With 0, a victim starts again from scratch.
  std::function<void(std::size_t submitted)> progress;
};

struct NodeGpus {
  NodeId node = 0;
  Amount gpus = 0;
};

// One stretch of a job on its nodes.
struct Run {
  std::size_t job = 0;  // Its index in the trace.
  Time queued = 0;      // Submitted, or back from the requeue delay.
  Time start = 0;
  Time end = 0;
  Time lost = 0;  // The seconds of it that have to be run again.
  bool preempted = false;
  bool reclaimed = false;  // It took its queue's own quota back from others.
  Amount cpus = 0;
  Amount gpus = 0;
  std::vector<NodeGpus> nodes;
  std::vector<Charged> charges;
  std::vector<Count> domains;  // How many it spans of each of the replay's levels.
};

struct StuckJob {
  std::size_t job = 0;
  std::string reason;
};

struct Replayed {
  std::vector<Run> runs;  // In order of their start.
  std::vector<StuckJob> stuck;
  std::vector<std::string> queueOfJob;   // Or, for a job without a queue, its partition or other owner.
  std::vector<std::string> levels;       // From the node upwards.
  std::vector<std::string> levelLabels;  // The same for people, where the policy names none.
  Policy policy;                         // With its loans in the replay's seconds.
};

// Jobs of a queue that the policy lacks take room and hold no quota, as in a live cluster. The state's jobs
// play no part.
Replayed replay(const Trace& trace, Policy policy, const Fabric& fabric, const State& state,
                const ReplayOptions& options);

std::set<std::string> queueNames(const Policy& policy);

// The planner starts only the jobs of its queues, so these get one that limits nothing.
Policy withOpenQueues(Policy policy, const std::set<std::string>& names, const Trace& trace);

// Null for all.
std::shared_ptr<const NodeSet> nodesOfPartition(const TraceJob& job, const State& state);

}  // namespace cohort
