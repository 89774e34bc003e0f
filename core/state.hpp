// The cluster as plain data: what the plugin reads from Slurm, and scohort from a state file.
#pragma once

#include "core/policy.hpp"
#include "job/job.hpp"

namespace cohort {

enum class NodeState : std::uint8_t {
  Up,
  PoweredDown,  // It takes jobs, but only if the nodes that are up cannot.
  Booting,      // These two have no room now, and will again by themselves.
  Completing,
  Drained,  // These two are out of service.
  Down,
};

inline bool takesJobs(NodeState state) { return state <= NodeState::PoweredDown; }
inline bool isInService(NodeState state) { return state < NodeState::Drained; }

struct Node {
  std::string name;
  std::vector<std::string> features;
  Resources resources;
  NodeState state = NodeState::Up;
  Amount cpusPerCore = 1;   // CPUs are handed out in multiples of this.
  std::vector<Cell> cells;  // Empty without an hwloc description.
  std::int64_t weight = 1;  // Lighter nodes are used first.
  std::string topology;     // Its own Topology=. For both, see topology/addresses.hpp.
  std::string hostname;

  bool operator==(const Node&) const = default;
};

// Moving averages of past use. What is not listed is 0.
struct History {
  using Averages = std::map<std::string, double, std::less<>>;

  Time sampleTime = 0;  // When these held. 0 stands for now.
  Averages queues;      // Of their ratios.
  Averages cohorts;
  std::map<std::string, std::map<std::string, Averages>> users;  // By queue, user and resource.

  bool operator==(const History&) const = default;
};

struct State {
  Time now = 0;
  std::vector<Node> nodes;
  std::vector<Job> jobs;
  // As in a live cluster, a job that can never run does not hold up a StrictFIFO queue.
  bool skipImpossibleJobs = false;
  History history;

  // These two decide each variant's queue and allowed nodes before the planner sees it.
  std::map<std::string, std::string> accountParents;
  std::map<std::string, std::shared_ptr<const NodeSet>> partitionNodes;  // One that is not listed has all.
};

}  // namespace cohort
