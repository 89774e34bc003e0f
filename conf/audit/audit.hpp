// What is legal in a policy, yet will not do what its author meant. slurmctld logs these warnings when it
// loads a policy, and `scohort check` prints them. Each begins with "FILE:LINE: " of the manifest concerned.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "conf/audit/accounting.hpp"
#include "conf/policy_reader.hpp"
#include "core/room/levels.hpp"
#include "core/state.hpp"

namespace cohort {

struct Partition {
  std::string name;
  std::string qos;
  NodeSet nodes;
  bool up = true;  // Starts jobs.
  int priorityTier = 0;
  bool oversubscribes = false;
  std::string preemptMode;  // The one in force for its jobs, as slurm.conf spells it.
  std::string qosGrpTres;
};

// The cluster as Slurm is configured. Nodes without a name are skipped.
struct SlurmConfig {
  std::span<const Node> nodes;
  std::span<const Partition> partitions;
  std::string selectType;
  std::string priorityType;
  std::string preemptType;
  bool memoryIsConsumable = true;
  const Accounting* accounting = nullptr;  // Null if it is not known.
};

// What the policy shows by itself.
std::vector<std::string> audit(const Policy& policy, const Origins& origins);

// That, and whether the levels that Settings name exist.
std::vector<std::string> audit(const Policy& policy, const Origins& origins, const Levels& levels);

// All of the above, and where the policy and the cluster disagree. Call adoptCohorts first.
std::vector<std::string> audit(const Policy& policy, const Origins& origins, const Levels& levels,
                               const SlurmConfig& config);

// The same, as far as a state file tells.
std::vector<std::string> audit(const Policy& policy, const Origins& origins, const Levels& levels,
                               const State& state);

}  // namespace cohort
