// What the planner needs, from files where they are named and from the live cluster where they are not.
#pragma once

#include <string>

#include "cli/command.hpp"
#include "conf/policy_reader.hpp"
#include "conf/state_file.hpp"

namespace cohort {

struct Sources {
  std::string policy;
  std::string state;
  std::string topology;

  // As --policy, --state and --topology.
  void declare(Options& options);
};

struct Inputs {
  Policy policy;  // With the cohorts that the partitions' QOS give.
  Fabric fabric;
  State state;
};

// Prints the files' warnings. A state file without a topology file means no switches. With `policyOptional`,
// for views of the nodes alone, a missing policy counts as an empty one.
Inputs loadInputs(const Sources& sources, bool policyOptional = false);

}  // namespace cohort
