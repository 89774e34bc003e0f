// What the planner needs, from files where they are named and from the live cluster where they are not.
#pragma once

#include <string>

#include "cli/command.hpp"
#include "cli/jobs/job_info.hpp"
#include "cli/live/cluster.hpp"
#include "cli/policy_in_force.hpp"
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
  Policy policy;                     // With the cohorts that the partitions' QOS give.
  std::vector<InputFile> manifests;  // See LoadedPolicy.
  Fabric fabric;
  State state;
  std::optional<live::ClusterView> cluster;  // Unless the state is a file's.
  std::map<std::string, std::string> qosOfPartition;
  std::vector<JobInfo> jobs;  // By id. Those of the state, and those that Slurm itself holds back.
  bool hasPolicy = true;
  bool isWhatIf = false;   // The policy is one that the user has named.
  bool isPartial = false;  // PrivateData hides some of the cluster.

  std::string labelOf(JobId id) const;
};

// Prints the warnings of files that are named, and says what limits the view of a live cluster. A state file
// without a topology file means no switches. With `policyOptional`, a cluster's policy that is missing or
// invalid counts as an empty one.
Inputs loadInputs(const Sources& sources, bool policyOptional = false);

// The same, but of a state file's jobs only those with a label of their own get a JobInfo.
Inputs loadInputsForPlanning(const Sources& sources);

// The same cluster under another policy.
Inputs underPolicy(const std::string& path, const Inputs& inputs);

inline bool queuesArePartitions(const Policy& policy) {
  return policy.settings.queueRules.queueBy == QueueBy::Partition &&
         policy.settings.queueRules.matches.empty();
}

// One more policy for the same cluster.
Policy loadPolicy(const std::string& path, const Inputs& inputs);

// From the file, or if none is named, the cluster's. Prints the file's warnings.
Fabric loadFabric(const std::string& path, const live::ClusterView* cluster);

// Those that it names, without resources.
std::vector<Node> nodesOf(const Fabric& fabric);

}  // namespace cohort
