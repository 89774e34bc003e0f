// The planner's picture of the cluster: the queues, their running jobs, and what those hold of quota and of
// the nodes.
#pragma once

#include <set>
#include <unordered_map>

#include "core/quota/tariff.hpp"
#include "core/room/placer.hpp"
#include "core/workload.hpp"

namespace cohort::core {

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

  // Amounts by resource as one number, by the Configuration's resourceWeights and the user's weight.
  template <typename Amounts>
  double weigh(const User& user, const Amounts& amounts) const {
    double sum = 0;
    for (const auto& [resource, amount] : amounts) sum += weightOf(resource) * static_cast<double>(amount);
    return sum == 0 ? 0 : sum / user.policy.weight;
  }

  Running* find(JobId job);
  Running& add(Running job);
  void remove(Running& job);
  const RunningJobs& jobsOn(DomainId leaf) const { return jobsOn_[leaf]; }
  const std::set<Running*, EndsFirst>& byEndTime() const { return byEndTime_; }
  // Counts the changes to what a job could have if no other ran.
  std::int64_t prospectChanges() const { return nodeTable.serviceChanges() + ledger.quotaChanges(); }
  std::size_t runningJobs() const { return running_.size(); }
  bool runsPreemptClasses() const { return withPreemptClass_ > 0; }
  bool runsStakesBelow(Stake stake) const {
    return std::any_of(withStake_.begin(), withStake_.begin() + static_cast<int>(stake), std::identity());
  }
  double meanJobSize() const {
    return sumOfSizes_ / static_cast<double>(std::max<std::size_t>(running_.size(), 1));
  }
  // The job alone, or all the running parts of the heterogeneous job that it belongs to.
  std::span<Running* const> partsOf(Running* const& job) const {
    return job->leader == 0 ? std::span(&job, 1) : std::span<Running* const>(byLeader_.at(job->leader));
  }

  // For trying things out: takes a job's holdings away, and gives them back.
  void takeAway(Running& job, bool fromNodesToo = true) { count(job, -1, fromNodesToo); }
  void giveBack(Running& job, bool toNodesToo = true) { count(job, 1, toNodesToo); }

  const Policy policy;
  NodeTable nodeTable;
  const Levels levels;
  Ledger ledger;
  const Tariff tariff;
  Gauges gauges;
  Kinds kinds;
  DomainOwners domainOwners;
  Placer placer;
  std::vector<Queue> queues;
  std::set<std::string> partitions;     // That workloads point to.
  std::vector<SearchMark> searchMarks;  // By tenant.
  std::int64_t searches = 0;
  std::int64_t attempts = 0;
  std::int64_t effort = 0;  // Of victim searches, in steps that are each about taking one job away.

 private:
  Group compile(Tenant& tenant, const ResourceGroup& group);
  void count(Running& job, int sign, bool onNodesToo);
  double weightOf(ResourceId resource) const;

  std::vector<Queue*> queueOfTenant_;

  std::unordered_map<JobId, Running> running_;
  std::vector<RunningJobs> jobsOn_;
  std::set<Running*, EndsFirst> byEndTime_;  // Those that have one.
  std::unordered_map<JobId, RunningJobs> byLeader_;
  std::int64_t withPreemptClass_ = 0;
  std::array<int, static_cast<int>(Stake::Device) + 1> withStake_{};
  double sumOfSizes_ = 0;
};

// A dry run that ends by lifting the caps that were set in it.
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

}  // namespace cohort::core
