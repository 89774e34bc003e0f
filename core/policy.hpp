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

// What a LocalQueue says of the user whom it is named like.
struct LocalQueue {
  double weight = 1;
  StopPolicy stopPolicy = StopPolicy::None;
};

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
  bool usageBasedAdmission = false;  // Its users take turns. The policy then has an admissionFairSharing.
  std::map<std::string, LocalQueue, std::less<>> localQueues;  // By user.

  // From the queue's entry in the Settings.
  bool userPreemption = false;
  Time maxBorrowTime = kNever;  // Only jobs with at most this time limit borrow.
};

struct AdmissionFairSharing {
  Time usageHalfLife = 0;  // At 0 only what a user holds now counts.
  Time samplingInterval = 300;
  std::map<std::string, double, std::less<>> resourceWeights{{"memory", 0}};  // Others weigh 1.
};

// From `start` until `end`, nominal quota of `from` is that of `to`. Both are queues or cohorts that list the
// flavor with these resources; where a queue and a cohort have one name, it means the queue.
struct Loan {
  std::string name;
  std::string from;
  std::string to;
  std::string flavor;
  Resources resources;
  Time start = 0;
  Time end = kNever;
};

// Changes what a job is charged, not what it needs on a node. An output is not transformed again, and need
// not be a resource of Slurm's.
struct Transformation {
  std::string input;
  std::map<std::string, double> outputs;  // For each unit of input. A job's total is rounded up.
  bool replacesInput = false;
};

enum class FairStrategy { LessThanOrEqualToFinalShare, LessThanInitialShare };
enum class VictimOrder { NewestFirst, LeastLostWork, LeastDisruption };

struct HwlocFile {
  std::vector<std::string> nodes;  // Expanded.
  std::string path;                // Resolved against the folder of the file that names it.
};

enum class QueueBy { Partition, Account, Qos };

// Gives the queue the jobs that are in every list that is not empty. An account includes those below it.
struct QueueMatch {
  std::string queue;
  std::vector<std::string> partitions;
  std::vector<std::string> accounts;
  std::vector<std::string> qos;
};

// Which queue a job belongs to. See core/teams/queue_chooser.hpp.
struct QueueRules {
  QueueBy queueBy = QueueBy::Partition;
  std::vector<std::string> partitions;  // Where queueBy applies. Empty for all.
  std::string defaultQueue;
  std::vector<QueueMatch> matches;  // The first that fits decides.
};

// As a Variant's queue: the job needs a queue and has none, so it waits with CohortNoQueue. If it runs
// already, it is like any job without a queue. No queue can have this name.
constexpr std::string_view kLacksQueue = "(no queue)";

struct Settings {
  Strategy placement = Strategy::MostAllocated;
  VictimOrder victimOrder = VictimOrder::LeastDisruption;
  // An owner waits this long for victims that are about to reach their time limit, and does not kill them.
  Time reclaimPatience = 0;
  bool guestsAreProtected = false;
  std::string guaranteeLevel;  // Queues own whole domains of this level. Empty for none.
  Time holdAfter = 3600;       // How long a queue's first job waits for a hold that time limits do not give.
  std::map<std::string, Time, std::less<>> minRuntime;  // By queue.
  QueueRules queueRules;
  bool ordersByMultifactor = false;  // A job's priority then decides only who may preempt whom.
  Time usageHalfLife = 0;            // Of the histories of queues and cohorts. At 0 they have none.
  double usageWeight = 1;
  bool quotaFollowsCapacity = false;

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
  std::vector<std::string> topologyNames;    // Of those manifests.
  std::vector<FairStrategy> fairStrategies;  // Empty while fair sharing is off.
  std::optional<AdmissionFairSharing> admissionFairSharing;
  std::vector<std::string> excludedResourcePrefixes;
  std::vector<Transformation> transformations;  // No two have one input.
  bool ignoresUndeclared = false;  // A job is not charged for a resource that its queue does not cover.
  std::vector<Loan> loans;         // At no time does a member lend more than its own nominal quota.
  Settings settings;
};

// Whether a node with these features has every label of the flavor.
bool matches(const Flavor& flavor, const std::vector<std::string>& features);

// Gives each queue that names no cohort the QOS of its partition, if it has one.
void adoptCohorts(Policy& policy, const std::map<std::string, std::string>& qosOfPartition);

}  // namespace cohort
