// The live cluster, as any user can see it through libslurm.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "conf/audit.hpp"
#include "conf/machines.hpp"

namespace cohort::live {

// What a partition adds to its jobs' requests.
struct JobDefaults {
  Amount cpusPerGpu = 0;
  Amount memoryPerGpu = 0;
  Amount threads = 1;  // The fewest that a core has.
};

struct ClusterView {
  std::string name;
  std::string selectType;
  std::string priorityType;
  std::string preemptType;
  std::string topologyPlugin;
  bool memoryIsConsumable = false;
  bool oneTaskPerCore = false;
  Time configuredAt = 0;
  bool isAdministrator = false;  // This user is root or SlurmUser.
  // What PrivateData keeps from this user.
  bool hidesJobs = false;  // Those of other users, unless this one is an operator.
  bool hidesNodes = false;
  bool hidesPartitions = false;

  std::vector<Node> nodes;
  std::vector<NodeLayout> layouts;
  std::unordered_map<std::string, NodeId> nodeIds;
  std::vector<Partition> partitions;
  std::map<std::string, JobDefaults> jobDefaults;  // By partition.

  // Of a host list. A node that is hidden is added, drained and without resources.
  std::vector<NodeId> idsOf(const char* hostlist);
  SlurmConfig config() const;
  std::map<std::string, std::string> qosOfPartition() const;
};

using Cluster = ClusterView;

// Where Slurm looks for a file of its configuration.
std::filesystem::path confPath(const char* name);

// Whether this machine is set up for some cluster. Asks nobody.
bool hasCluster();

// All but the jobs. Throws std::runtime_error if slurmctld does not answer.
ClusterView loadCluster();

// Of a list such as "cpu=16,mem=32G,gres/gpu=2". Nodes, billing, licences and the like are left out.
Resources parseTres(std::string_view list);
// Of a node's devices, or those that a job has there: "gpu:a100:8(S:0-1),shard:32".
Resources parseDevices(std::string_view list);

}  // namespace cohort::live
