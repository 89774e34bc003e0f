// A job as plain data: what the plugin reads from Slurm, and scohort from a state file.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/resources.hpp"
#include "topology/placement.hpp"

namespace cohort {

using JobId = std::int64_t;

// A NUMA node of a machine, or the part of one that a job holds.
struct Cell {
  int socket = 0;
  Amount cpus = 0;
  Amount gpus = 0;

  bool operator==(const Cell&) const = default;
};

// What a running job has on one node.
struct Holding {
  NodeId node = 0;
  Count tasks = 0;
  Resources resources;          // Empty stands for tasks × perTask + perNode.
  std::vector<Cell> cells;      // Empty, or one for each of the node's cells.
  std::vector<int> sharedGpus;  // The GPUs on which its shards or MPS lie, by index, if that is known.

  bool operator==(const Holding&) const = default;
};

// What a job asks for. Most jobs are just tasks × perTask.
struct Shape {
  Count tasks = 1;
  Resources perTask;
  Resources perNode;          // On each node, however many tasks it gets.
  Count maxTasks = 0;         // If above `tasks`, the job grows toward it as far as quota and room are free.
  Count maxTasksPerNode = 0;  // Here and below, 0 sets no bound.
  Count minNodes = 0;
  Count maxNodes = 0;
  Count wantedNodes = 0;   // The same tasks spread over up to so many nodes, as far as they are free.
  bool exclusive = false;  // Needs idle nodes, and holds all of their CPUs and devices.
  bool allMemory = false;  // Holds all the memory of its nodes.

  bool operator==(const Shape&) const = default;
};

// A finer layer of segments.
struct InnerSegment {
  Count size = 1;
  std::string level;

  bool operator==(const InnerSegment&) const = default;
};

// A job's wish for closeness, with levels by name. See core/room/levels.hpp.
struct TopologyRequest {
  Mode mode = Mode::Unconstrained;
  std::string level;
  Count segmentSize = 0;  // In tasks; 0 for no segments.
  std::string segmentLevel;
  std::vector<InnerSegment> innerSegments;  // Within each segment, coarsest first. At most two.
  bool implicit =
      false;  // The job asked for nothing, so among equal nodes it takes those in the fuller rack.

  bool operator==(const TopologyRequest&) const = default;
};

// What a job and its partition ask of Slurm's own topology plugin.
struct SlurmTopology {
  std::string name;                  // The partition's Topology=. Empty for the cluster's default.
  Count segment = 0;                 // --segment, in nodes.
  bool spreadSegments = false;       // --spread-segments
  bool consolidateSegments = false;  // --consolidate-segments
  bool exclusive = false;  // --exclusive=topo, or the partition's ExclusiveTopo. Running jobs have it too.

  bool operator==(const SlurmTopology&) const = default;
};

// One way to run a job: a partition, with all that follows from it.
struct Variant {
  std::string partition;
  std::string qos;
  std::string queue;  // A name that the policy lacks stands for no queue.
  std::int64_t priority = 0;
  Time timeLimit = kNever;  // A running job ends by startTime + timeLimit.
  Time exemptTime = 0;      // PreemptExemptTime: how long it will be no victim once it runs.
  Shape shape;
  TopologyRequest topology;
  std::shared_ptr<const NodeSet> allowedNodes;  // Null for all. Partition, reservations and --exclude.
  bool awaitsReservedNodes = false;             // Reservations keep it from other nodes, for now.
  std::string reservation;                      // The advance reservation that it runs in.
  Resources leastDemand;  // What Slurm was seen to allocate, where that is more than the shape suggests.
  std::vector<std::string> preemptableClasses;  // See Job::preemptClass.
  SlurmTopology slurmTopology;

  bool operator==(const Variant&) const = default;
};

struct Job {
  JobId id = 0;
  // A pending job starts as whichever is admitted first. A running job has one.
  std::vector<Variant> variants{1};
  std::string account;
  std::string user;
  JobId leader = 0;              // For each part of a heterogeneous job, the first part. All start, or none.
  std::int64_t multifactor = 0;  // Orders equal priorities within a queue, before submit time.
  Time submitTime = 0;
  int preemptions = 0;
  bool neverBorrows = false;  // Starts only within its own quota, and is protected while it stays so.
  bool displaced = false;     // It was last preempted to make a domain whole, and goes first in its queue.
  bool requeueable = true;    // Otherwise preemption cancels it.
  std::string constraint;     // As --constraint, with counts and brackets.
  std::string prefer;         // As --prefer.
  std::vector<NodeId> requiredNodes;

  bool running = false;
  Time startTime = 0;
  Time protectedUntil = 0;  // No victim before this time.
  // Of a job without a queue: its partition or QOS, whichever `otherPreemptType` goes by. It is a victim of
  // the variants that list this among their preemptableClasses.
  std::string preemptClass;
  std::map<std::string, std::string> flavors;  // Resource to the flavor that it started with.
  std::vector<Holding> holdings;

  // The only variant of a running job, and the first of a pending one.
  Variant& variant() { return variants.front(); }
  const Variant& variant() const { return variants.front(); }
};

}  // namespace cohort
