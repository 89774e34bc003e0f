// What a pending job asks of the running ones.
#pragma once

#include <functional>

#include "core/cluster.hpp"

namespace cohort::core {

enum class Reach {
  Lawful,
  SpreadQueues,  // Under a guaranteeLevel, also the jobs of queues that lie in more domains than they own.
  Anyone,        // To find the jobs that are cheapest to wait for. Nobody is preempted.
};

using JobFilter = std::function<bool(const Running&)>;

struct Claim {
  const Workload* workload = nullptr;
  Demand demand;
  std::vector<PairId> shortPairs;
  std::optional<Fit> fit;  // Set if the job needs room as well as quota.
  Time now = 0;
  Reach reach = Reach::Lawful;
  JobFilter only;  // If set, all other jobs are spared.
};

// A victim. Any one part of a heterogeneous job stands for all.
struct Target {
  Running* job = nullptr;
  Cause cause = Cause::InClusterQueue;
};

using Victims = std::vector<Target>;

// Takes the victims away, for one scope.
class Without {
 public:
  Without(Cluster& cluster, const Victims& victims, bool onNodesToo);
  Without(const Without&) = delete;
  Without& operator=(const Without&) = delete;
  ~Without();

 private:
  Cluster& cluster_;
  const Victims& victims_;
  bool onNodesToo_;
};

// A scope in which the claim's demand counts as used, and victims are taken away and given back.
class Trial {
 public:
  Trial(Cluster& cluster, const Claim& claim);

  Cluster& cluster() const { return cluster_; }
  const Claim& claim() const { return claim_; }
  void take(Running* job);
  void giveBack(Running* job);

  bool lacks(const Charge& charge) const {
    return (claim_.workload->neverBorrows ? charge.account->ownFree() : charge.account->free()) < 0;
  }
  bool hasQuota() const {
    return std::ranges::none_of(claim_.demand, [&](const Charge& each) { return lacks(each); });
  }
  bool hasRoom() const { return !claim_.fit || cluster_.placer.hasRoom(*claim_.fit); }
  bool isMet() const { return hasQuota() && hasRoom(); }

 private:
  Cluster& cluster_;
  const Claim& claim_;
  Gauges::DryRun dryRun_;
  WithDemand withJob_;
};

}  // namespace cohort::core
