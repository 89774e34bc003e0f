// What a job would be charged in its queue, flavor by flavor.
#pragma once

#include "core/cluster.hpp"

namespace cohort::core {

// A resource that the job needs and its queue does not cover, if there is one.
std::optional<ResourceId> findUncovered(const Cluster& cluster, const Workload& workload);

// The job's choices in one of its alternatives: an option from each resource group of which it wants
// something.
class FlavorOptions {
 public:
  using Selection = std::vector<const Option*>;  // One for each group.

  // `floors` are amounts that a placement has shown the job to need, beyond what its request suggests.
  FlavorOptions(Cluster& cluster, const Workload& workload, const Alternative& alternative,
                const Demand& floors);

  const std::vector<const Group*>& groups() const { return groups_; }
  // Whether the constraint admits the flavor, and some node of it could take a task.
  bool suits(const Option& option) const;
  Fit fit(const Option& option) const { return fit(option.flavor); }
  Fit fit(const Selection& selection) const;
  void addDemand(const Group& group, const Option& option, Demand& demand) const;
  Demand demand(const Selection& selection) const;
  // All that suit the job, in order of preference, up to a limit.
  std::vector<Selection> selections() const;

 private:
  Fit fit(BlendId blend) const {
    return {&kind_, &alternative_, &cluster_.kinds.gauge(kind_, alternative_, blend), workload_.tasks};
  }

  Amount held(const Option& option, ResourceId resource) const;

  Cluster& cluster_;
  const Workload& workload_;
  const Kind& kind_;
  const Alternative& alternative_;
  const Demand& floors_;
  std::vector<const Group*> groups_;
};

// An alternative, with a flavor for each resource group, and the least that the job is charged there.
struct Way {
  Fit fit;
  Demand demand;
};

// Those that suit the job.
std::vector<Way> waysOf(Cluster& cluster, const Workload& workload);

// How the job could start if no other job ran.
enum class Prospect : std::uint8_t { Never, OnNodesOutOfService, ByBorrowing, OnOwnQuota };

Prospect prospectOf(Cluster& cluster, const Workload& workload);

// The most that the job could be charged in the account under today's quotas.
inline Amount ceilingFor(const Workload& workload, const Account& account) {
  return workload.neverBorrows ? account.ownCeiling() : account.ceiling;
}

inline Amount highestCeilingFor(const Workload& workload, const Account& account) {
  return workload.neverBorrows ? account.highestOwnCeiling : account.highestCeiling;
}

// What the job may take of the account now.
inline Amount availableFor(const Workload& workload, const Account& account) {
  return std::max<Amount>(0, workload.neverBorrows ? account.ownFree() : account.free());
}

}  // namespace cohort::core
