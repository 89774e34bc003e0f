// The cluster as plain data: what the plugin reads from Slurm, and scohort from a state file.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/policy.hpp"

namespace cohort {

using JobId = std::int64_t;

// A NUMA node of a machine, or the part of one that a job holds.
struct Cell {
  int socket = 0;
  Amount cpus = 0;
  Amount gpus = 0;

  bool operator==(const Cell&) const = default;
};

struct Node {
  std::string name;
  std::vector<std::string> features;
  Resources resources;
  bool drained = false;
  Amount cpusPerCore = 1;   // CPUs are handed out in multiples of this.
  std::vector<Cell> cells;  // Empty without an hwloc description.

  bool operator==(const Node&) const = default;
};

// What a running job has on one node.
struct Holding {
  NodeId node = 0;
  Count tasks = 0;
  Resources resources;      // Empty stands for tasks × perTask + perNode.
  std::vector<Cell> cells;  // Empty, or one for each of the node's cells.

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
  bool exclusive = false;  // Needs idle nodes, and holds all of their CPUs and devices.
  bool allMemory = false;  // Holds all the memory of its nodes.

  bool operator==(const Shape&) const = default;
};

struct Job {
  JobId id = 0;
  std::string partition;
  std::vector<std::string> otherPartitions;  // A pending job starts in whichever admits it first.
  JobId leader = 0;  // For each part of a heterogeneous job, the first part. All start, or none.

  std::int64_t priority = 0;
  std::int64_t multifactor = 0;  // Orders equal priorities within a queue, before submit time.
  Time submitTime = 0;
  Time timeLimit = kNever;  // A running job ends by startTime + timeLimit.
  int preemptions = 0;
  bool neverBorrows = false;  // Starts only within its queue's nominal quota, and is no other queue's victim.

  Shape shape;
  std::string constraint;  // As --constraint, with counts and brackets.
  std::string prefer;      // As --prefer.
  TopologyRequest topology;
  std::shared_ptr<const NodeSet> allowedNodes;  // Null for all. Partition, reservation and --exclude.
  std::vector<NodeId> requiredNodes;
  Resources leastDemand;  // What Slurm was seen to allocate, where that is more than the shape suggests.

  bool running = false;
  Time startTime = 0;
  Time protectedUntil = 0;  // No victim before this time.
  // Resource to flavor. If empty, each is the first flavor of the queue that has the job's nodes.
  std::map<std::string, std::string> flavors;
  std::vector<Holding> holdings;
};

struct State {
  Time now = 0;
  std::vector<Node> nodes;
  std::vector<Job> jobs;
  // As in a live cluster, a job that can never run does not hold up a StrictFIFO queue.
  bool skipImpossibleJobs = false;
};

}  // namespace cohort
