// The policy that a site has in effect, for a cluster that has none yet.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "conf/audit/audit.hpp"

namespace cohort {

// While Slurm's limits stand, no job can preempt one under this policy that it could not preempt without.
struct FirstPolicy {
  Policy policy;
  std::map<std::string, std::string> notes;  // On manifests, by keys such as "ClusterQueue/vision".
  std::vector<std::string> lifts;            // The commands that lift the limits which have become quotas.
  std::vector<std::string> warnings;         // What the policy cannot keep.
};

// It rations GPUs, or CPUs where there are none. `config` has its accounting. Throws std::runtime_error if no
// partition has a node.
FirstPolicy firstPolicy(const SlurmConfig& config);

// As commented YAML.
std::string policyText(const FirstPolicy& first);

}  // namespace cohort
