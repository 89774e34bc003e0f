// The policy as plain data, in Kueue's terms. conf/ reads and validates it; the planner takes it as valid.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/resources.hpp"
#include "job/variants.hpp"

namespace cohort {

struct Flavor {
  std::string name;
  std::map<std::string, std::string> nodeLabels;
  bool hasTopology = false;
};

struct Quota {
  std::string resource;
  Amount nominal = 0;
  std::optional<Amount> borrowingLimit;
  std::optional<Amount> lendingLimit;
};

struct FlavorQuotas {
  std::string flavor;
  std::vector<Quota> quotas;  // One for each covered resource.
};

struct ResourceGroup {
  std::vector<std::string> coveredResources;
  std::vector<FlavorQuotas> flavors;  // In order of preference.
};

// What queues and cohorts have in common. A parent without a Cohort of its own is a root without quota.
struct Member {
  std::string name;
  std::string parent;  // Empty for a root.
  std::vector<ResourceGroup> resourceGroups;
  double weight = 1;
};

enum class Search { MayStopSearch, TryNextFlavor };
enum class Preference { BorrowingOverPreemption, PreemptionOverBorrowing };
enum class Preempts { Never, LowerPriority, LowerOrNewerEqualPriority, Any };
enum class StopPolicy { None, Hold, HoldAndDrain };

struct ClusterQueue : Member {
  bool strictFifo = false;
  Search whenCanBorrow = Search::MayStopSearch;
  Search whenCanPreempt = Search::TryNextFlavor;
  Preference preference = Preference::BorrowingOverPreemption;
  Preempts withinClusterQueue = Preempts::Never;
  Preempts reclaimWithinCohort = Preempts::Never;
  Preempts borrowWithinCohort = Preempts::Never;
  std::optional<std::int64_t> maxPriorityThreshold;
  StopPolicy stopPolicy = StopPolicy::None;
};

enum class FairStrategy { LessThanOrEqualToFinalShare, LessThanInitialShare };
enum class VictimOrder { NewestFirst, LeastLostWork, LeastDisruption };

struct HwlocFile {
  std::vector<std::string> nodes;  // Expanded.
  std::string path;                // Resolved against the folder of the file that names it.
};

struct Settings {
  Strategy placement = Strategy::MostAllocated;
  VictimOrder victimOrder = VictimOrder::LeastDisruption;
  // An owner waits this long for victims that are about to reach their time limit, and does not kill them.
  Time reclaimPatience = 0;
  bool guestsAreProtected = false;
  std::string guaranteeLevel;  // Queues own whole domains of this level. Empty for none.
  Time holdAfter = 3600;       // How long a queue's first job waits for a hold that time limits do not give.
  std::map<std::string, Time, std::less<>> minRuntime;  // By queue.

  // The rest concerns a live cluster only.
  bool observeOnly = false;
  std::string metricsFile;
  JobDefaults jobDefaults;
  std::string otherPreemptType;  // "preempt/qos" or "preempt/partition_prio", for partitions without a queue.
  bool onlyRequeueableBorrow = false;  // Jobs that Slurm cannot requeue never borrow.
  std::vector<HwlocFile> hwloc;
};

struct Policy {
  std::vector<Flavor> flavors;
  std::vector<Member> cohorts;
  std::vector<ClusterQueue> queues;
  // The levels of each Topology manifest from the bottom up, without the node: {"rack", "block"}.
  std::vector<std::vector<std::string>> topologies;
  std::vector<FairStrategy> fairStrategies;  // Empty while fair sharing is off.
  std::vector<std::string> excludedResourcePrefixes;
  Settings settings;
};

// Whether a node with these features has every label of the flavor.
bool matches(const Flavor& flavor, const std::vector<std::string>& features);

// Gives each queue that names no cohort the QOS of its partition, if it has one.
void adoptCohorts(Policy& policy, const std::map<std::string, std::string>& qosOfPartition);

}  // namespace cohort
