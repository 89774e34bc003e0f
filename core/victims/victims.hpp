// Which running jobs have to go so that a job can start.
#pragma once

#include <functional>

#include "core/cluster.hpp"

namespace cohort::core {

struct Target {
  Running* job = nullptr;
  Cause cause = Cause::InClusterQueue;
};

using Victims = std::vector<Target>;

struct Claim {
  const Workload* workload = nullptr;
  Demand demand;
  std::vector<PairId> shortPairs;
  std::optional<Fit> fit;  // Set if the job needs room as well as quota.
  Time now = 0;
  std::function<bool(const Running&)> only;   // If set, all other jobs are spared.
  std::span<const Tenant* const> onlyWithin;  // If not empty, no other tenant has such a job. Sorted.

  bool passesOver(const Tenant& tenant) const {
    return !onlyWithin.empty() && !std::ranges::binary_search(onlyWithin, &tenant);
  }
};

// Whether a queue's preemption rule lets a job displace one of that priority and age.
bool allows(Preempts rule, const Workload& workload, std::int64_t priority, Time submitTime);

// Whether the job's own queue lets it displace the running one, and that holds something that is short.
// Exposure and shares are for the searches to judge.
bool isCandidate(const Claim& claim, const Running& job);

// Whether the queue, and each cohort above it up to the fork with the claimant, is over on a short pair.
bool isExposed(const Claim& claim, const Tenant& queue);

// Whether the job could start now, with its demand not charged.
bool isMet(Cluster& cluster, const Claim& claim);

// The victims in the order in which they were taken, or none if no legal ones help. Changes nothing.
Victims findVictims(Cluster& cluster, const Claim& claim);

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

}  // namespace cohort::core
