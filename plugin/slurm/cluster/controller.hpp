// slurmctld as the engine sees it: the cluster, its configuration and its locks, in plain types. The files
// of this folder are the only ones that include Slurm's internal headers or know its release.
//
// Unless a function says otherwise, its caller holds Locks or runs inside a hook.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conf/audit/audit.hpp"
#include "core/state.hpp"

namespace cohort::slurm {

// Jobs and nodes for writing; configuration, partitions and federation for reading.
class Locks {
 public:
  Locks();
  Locks(const Locks&) = delete;
  Locks& operator=(const Locks&) = delete;
  ~Locks();
};

// These need no locks. The text is never taken as a format.
void logError(const std::string& text);
void logInfo(const std::string& text);
void logDetail(const std::string& text);  // Under DebugFlags=SelectType.
bool logsDetail();

struct Configuration {
  std::string confFolder;  // Where slurm.conf is.
  std::string stateFolder;
  std::string topologyPlugin;
  std::string topologyParam;
  std::string selectType;
  std::string priorityType;
  std::string preemptType;
  bool memoryIsConsumable = false;

  bool usersMayTop = false;

  Time killWait = 0;
};
Configuration configuration();

// Whether state is recovered and this controller is in charge and not shutting down. Needs no locks.
bool inCharge();

// Slurm's own times of last change, in whole seconds. Needs no locks.
struct Changes {
  Time jobs = 0;
  Time nodes = 0;
  Time partitions = 0;
  Time reservations = 0;
  Time configuration = 0;
};
Changes lastChanges();

struct NodeInfo {
  // What jobs can be given: without specialized cores and memory, and with typed GRES under both names.
  // `features` are those that a job may ask for. A gap in Slurm's table is a node that is down and has no
  // name.
  Node node;
  int sockets = 0;
  int cores = 0;  // In all.
};
// Indexed as Slurm's node table is, so a NodeId is Slurm's index.
std::vector<NodeInfo> nodes();
// Cheap: it allocates nothing.
struct NodesFingerprint {
  std::uint64_t names = 0;  // While this stays, a NodeId keeps its meaning.
  std::uint64_t all = 0;    // Of all that nodes() returns, except the state.
};
NodesFingerprint nodesFingerprint();
// Completing for every node on which a job is, however briefly. Slurm offers these to no job.
std::vector<NodeState> nodeStates();
// Whether a node lacks only its first registration since slurmctld started.
bool nodesAreRegistering();

std::vector<Partition> partitions();

// Wakes Slurm's main scheduler, without waiting for it.
void schedule();

}  // namespace cohort::slurm
