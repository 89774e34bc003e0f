// The planner's picture of the cluster: the queues, their running jobs, and what those hold of quota and of
// the nodes.
#pragma once

#include <set>
#include <tuple>
#include <unordered_map>

#include "core/quota/ledger.hpp"
#include "core/room/placer.hpp"

namespace cohort::core {

struct Queue;

// A job's wish to start in one queue.
struct Workload {
  std::shared_ptr<const Kind> kind;
  Queue* queue = nullptr;
  Count tasks = 1;
  Count maxTasks = 0;
  std::int64_t priority = 0;
  Time submitTime = 0;
  Time timeLimit = kNever;
  JobId id = 0;
  JobId leader = 0;
  int preemptions = 0;
  bool neverBorrows = false;
  std::size_t variant = 0;
  const std::string* partition = nullptr;
};

struct Running {
  std::uint64_t pairBits = 0;  // Of its charges.
  JobId id = 0;
  std::int64_t priority = 0;
  Time startTime = 0;
  Time submitTime = 0;
  Time endTime = kNever;
  Time protectedUntil = 0;
  JobId leader = 0;
  int preemptions = 0;
  bool neverBorrows = false;
  bool absent = false;     // Target away for the moment, to see what would happen.
  Queue* queue = nullptr;  // Null in a partition without one.
  double size = 0;         // Its dominant resource, as a fraction of the cluster. Set by Cluster::add().
  Demand charges;
  Footprint footprint;
};

struct VictimFirst {
  bool operator()(const Running* a, const Running* b) const {
    return std::tie(a->priority, b->startTime, a->id) < std::tie(b->priority, a->startTime, b->id);
  }
};

struct EndsFirst {
  bool operator()(const Running* a, const Running* b) const {
    return std::tie(a->endTime, a->id) < std::tie(b->endTime, b->id);
  }
};

using RunningJobs = std::vector<Running*>;  // In victim order.

// One flavor of a resource group.
struct Option {
  FlavorId flavor = 0;
  bool hasTopology = false;
  std::vector<Account*> accounts;  // In the order of the group's resources.
};

struct Group {
  std::vector<ResourceId> resources;
  std::vector<Option> options;

  // The resource's position, or -1.
  int find(ResourceId resource) const {
    const auto found = std::ranges::find(resources, resource);
    return found == resources.end() ? -1 : static_cast<int>(found - resources.begin());
  }
};

struct Queue {
  const ClusterQueue* policy = nullptr;
  Tenant* tenant = nullptr;
  int index = 0;
  std::vector<Group> groups;
  RunningJobs running;

  bool mayPreempt() const {
    return policy->withinClusterQueue != Preempts::Never || policy->reclaimWithinCohort != Preempts::Never;
  }
  // Null if the queue does not cover the resource.
  const Group* groupOf(ResourceId resource) const;
};

// What a victim search has found out about a tenant. It is kept here so that no search has to allocate it.
struct SearchMark {
  std::int64_t search = -1;
  int closedInRound = 0;
  RunningJobs::const_iterator next;
  Running* front = nullptr;  // The job at `next`, if that is known to be a candidate.
  Running* setAside = nullptr;
};

class Cluster {
 public:
  Cluster(Policy policy, const Fabric& fabric, const std::vector<Node>& nodes);

  bool sharesFairly() const { return !policy.fairStrategies.empty(); }
  // Null if there is no such queue.
  Queue* queue(std::string_view name);
  Queue& queueOf(const Tenant& tenant) { return *queueOfTenant_[tenant.index]; }

  // Its queue is null if the variant has none.
  Workload workloadOf(const Job& job, std::size_t variant);
  Running runningOf(const Job& job);
  // The account in which a job with this footprint pays for a resource, if nobody has chosen its flavor:
  // that of the first flavor that has most of its nodes.
  Account& likelyAccount(const Group& group, ResourceId resource, const Footprint& footprint) const;

  Running* find(JobId job);
  Running& add(Running job);
  void remove(Running& job);
  // The running parts of a heterogeneous job.
  std::vector<Running*> partsOf(JobId leader) const;
  double meanJobSize() const {
    return sumOfSizes_ / static_cast<double>(std::max<std::size_t>(running_.size(), 1));
  }
  const std::set<Running*, EndsFirst>& byEndTime() const { return byEndTime_; }

  // For trying things out: takes a job's holdings away, and gives them back.
  void takeAway(Running& job, bool fromNodesToo = true);
  void giveBack(Running& job, bool toNodesToo = true);

  const Policy policy;
  NodeTable nodeTable;
  const Levels levels;
  Ledger ledger;
  Gauges gauges;
  Kinds kinds;
  Placer placer;
  std::vector<Queue> queues;

  std::vector<SearchMark> searchMarks;  // By tenant.
  std::int64_t searches = 0;
  std::int64_t attempts = 0;
  std::int64_t effort = 0;  // In steps, each about the work of taking one job away.

 private:
  Group compile(Tenant& tenant, const ResourceGroup& group);
  Resources amountsOf(const Job& job, const Footprint& footprint) const;
  Demand chargesOf(const Job& job, Queue& queue, const Footprint& footprint);

  std::vector<Queue*> queueOfTenant_;
  std::unordered_map<JobId, Running> running_;
  std::set<Running*, EndsFirst> byEndTime_;  // Those that have one.
  std::multimap<JobId, Running*> byLeader_;
  double sumOfSizes_ = 0;
  std::set<std::string> partitions_;  // That workloads point to.
};

// A rehearsal that ends by lifting the caps that were set in it.
class Caps {
 public:
  explicit Caps(Cluster& cluster)
      : dryRun_(cluster.gauges), nodeTable_(cluster.nodeTable), before_(nodeTable_.caps()) {}
  ~Caps() { nodeTable_.liftCaps(before_); }

 private:
  Gauges::DryRun dryRun_;
  NodeTable& nodeTable_;
  std::size_t before_;
};

inline Time endOf(Time start, Time limit) {
  return limit >= kNever ? kNever : std::min(start + limit, kNever);
}

}  // namespace cohort::core
