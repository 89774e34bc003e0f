// The live cluster, as any user can see it through libslurm.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "cli/live/accounts.hpp"
#include "conf/audit/audit.hpp"
#include "conf/machines.hpp"
#include "job/request.hpp"

namespace cohort::live {

// A partition's AllowAccounts and DenyAccounts, or the same for QOS.
struct Admission {
  std::vector<std::string> allowed;  // Empty for all.
  std::vector<std::string> denied;
};

// What a partition adds to its jobs' requests, and what it allows them.
struct PartitionRules {
  Amount cpusPerGpu = 0;
  Amount memoryPerGpu = 0;
  std::uint64_t memory = 0;  // As a job's pn_min_memory.
  Time defaultTime = kNever;
  Time maxTime = kNever;
  Count minNodes = 0;
  Count maxNodes = 0;
  Amount maxCpusPerNode = 0;
  bool exclusive = false;
  bool needsReservation = false;
  std::string qos;
  Admission accountAdmission;
  Admission qosAdmission;
  std::shared_ptr<const Hardware> hardware;
  SlurmTopology topology;
};

struct Reservation {
  std::string name;
  Time start = 0;
  Time end = 0;
  std::vector<NodeId> nodes;
  bool wholeNodes = true;  // Otherwise some of their cores.
  bool flexible = false;
  bool magnetic = false;
  std::string users;  // Who may use it, in Slurm's lists.
  std::string accounts;
};

struct ClusterView {
  std::string name;
  std::string selectType;
  std::string priorityType;
  std::string preemptType;
  std::string topologyPlugin;
  std::string topologyParam;
  std::string priorityParameters;
  std::string stateFolder;
  bool hasAccounting = false;
  bool memoryIsConsumable = false;
  bool oneTaskPerCore = false;
  bool usersMayTop = false;
  Time exemptTime = 0;
  std::int64_t exemptPriority = INT64_MAX;  // Jobs above it are never victims.
  Time configuredAt = 0;
  bool isAdministrator = false;  // This user is root or SlurmUser.
  // What PrivateData keeps from this user.
  bool hidesJobs = false;  // Those of other users, unless this one is an operator.
  bool hidesNodes = false;
  bool hidesPartitions = false;

  std::vector<Node> nodes;
  std::vector<NodeLayout> layouts;
  std::vector<Amount> tmpDisks;
  // For each GRES with no_consume, how much the nodes have that have any.
  std::map<std::string, std::map<NodeId, Amount>> unconsumed;
  std::unordered_map<std::string, NodeId> nodeIds;
  std::vector<Partition> partitions;
  std::map<std::string, PartitionRules, std::less<>> rules;
  std::map<std::string, Qos, std::less<>> qos;
  // Those that have not ended, by their starts. loadJobs() reads them.
  std::vector<Reservation> reservations;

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

void loadReservations(ClusterView& cluster, Time now);

// Of a list such as "cpu=16,mem=32G,gres/gpu=2". Nodes, billing, licences and the like are left out.
Resources parseTres(std::string_view list);
// Of a node's devices, or those that a job has there: "gpu:a100:8(S:0-1),shard:32".
Resources parseDevices(std::string_view list);

}  // namespace cohort::live
