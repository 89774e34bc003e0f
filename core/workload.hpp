// Queues and jobs in the planner's terms, with names turned into pointers and indices.
#pragma once

#include <tuple>

#include "core/quota/ledger.hpp"
#include "core/room/kinds.hpp"

namespace cohort::core {

struct Queue;
struct OwnedDomains;

// One variant of a pending job.
struct Workload {
  std::shared_ptr<const Kind> kind;
  Queue* queue = nullptr;
  const std::string* partition = nullptr;
  Count tasks = 1;
  Count maxTasks = 0;
  Count wantedNodes = 0;
  std::int64_t priority = 0;
  std::int64_t multifactor = 0;
  Time submitTime = 0;
  Time timeLimit = kNever;
  Time exemptTime = 0;  // For so long after its start it is no victim.
  JobId id = 0;
  JobId leader = 0;
  int variant = 0;
  int preemptions = 0;
  bool neverBorrows = false;
  bool requeueable = true;
  bool displaced = false;

  // In its queue. Lower goes first.
  using Rank = std::tuple<bool, std::int64_t, std::int64_t, Time, JobId, int>;
  Rank rank() const { return {!displaced, -priority, -multifactor, submitTime, id, variant}; }
  bool is(const Workload& other) const { return id == other.id && variant == other.variant; }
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
  bool requeueable = true;
  bool inReservation = false;
  bool absent = false;     // Taken away for the moment, to see what would happen.
  Queue* queue = nullptr;  // Null in a partition without one.
  // Cluster::add() sets these two.
  double size = 0;               // Its dominant resource, as a fraction of the cluster.
  OwnedDomains* home = nullptr;  // Those that it counts toward, under a guaranteeLevel.
  std::string preemptClass;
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

using RunningJobs = std::vector<Running*>;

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
  Time minRuntime = 0;
  std::vector<Group> groups;
  RunningJobs running;  // In victim order.

  // Null if the queue does not cover the resource.
  const Group* groupOf(ResourceId resource) const {
    const auto found =
        std::ranges::find_if(groups, [&](const Group& group) { return group.find(resource) >= 0; });
    return found == groups.end() ? nullptr : &*found;
  }
};

inline Time endOf(Time start, Time limit) {
  return limit >= kNever ? kNever : std::min(start + limit, kNever);
}

}  // namespace cohort::core
