// Queues and jobs in the planner's terms, with names turned into pointers and indices.
#pragma once

#include <tuple>

#include "core/quota/ledger.hpp"
#include "core/room/kinds.hpp"

namespace cohort::core {

struct Queue;
struct OwnedDomains;

// One user's standing in one queue.
struct User {
  LocalQueue policy;
  std::map<ResourceId, Amount> held;
  std::map<ResourceId, double> average;  // Of what it has held. See Histories.
  Time averagedAt = 0;
  double score = 0;  // Lower goes first.
};

inline double scoreOf(const User* user) { return user == nullptr ? 0 : user->score; }

// One way to run a pending job.
struct Workload {
  std::shared_ptr<const Kind> kind;
  Queue* queue = nullptr;
  User* user = nullptr;  // Null if the queue does not tell its users apart.
  const std::string* partition = nullptr;
  Count tasks = 1;
  Count maxTasks = 0;
  Count wantedNodes = 0;
  std::int64_t priority = 0;    // Decides whom it may preempt,
  std::int64_t precedence = 0;  // and this, which is the same by default, who goes first.
  std::int64_t multifactor = 0;
  Time submitTime = 0;
  Time timeLimit = kNever;
  Time exemptTime = 0;  // For so long after its start it is no victim.
  JobId id = 0;
  JobId leader = 0;
  int variant = 0;
  int ordinal = 0;  // Among the workloads of its job.
  int preemptions = 0;
  bool neverBorrows = false;
  bool pinsQuota = false;
  bool requeueable = true;
  bool displaced = false;
  // A part of a heterogeneous job waits in one queue only. These are its other ways to run.
  std::shared_ptr<const std::vector<Workload>> others;

  // In its queue. Lower goes first.
  using Rank = std::tuple<bool, double, std::int64_t, std::int64_t, Time, JobId, int>;
  Rank rank() const {
    return {!displaced, scoreOf(user), -precedence, -multifactor, submitTime, id, ordinal};
  }
  bool is(const Workload& other) const { return id == other.id && ordinal == other.ordinal; }
  // Its queue's or its user's, whichever is stricter.
  StopPolicy stopPolicy() const;
  bool isStopped() const { return stopPolicy() != StopPolicy::None; }
};

// When a job's turn as a victim comes. Where users take turns, those of its queue's heavier users come first,
// and so it counts with their priorities if they are higher.
struct Turn {
  std::int64_t priority = 0;
  int heavierUsers = 0;
};

// What a search reads of every job comes first, in one pair of cache lines.
struct alignas(128) Running {
  std::uint64_t pairBits = 0;  // Of its charges. Cluster::add() sets the first four, and `home`.
  Turn turn;
  double size = 0;  // Its dominant resource, as a fraction of the cluster.
  Stake stake = Stake::None;
  bool absent = false;     // Taken away for the moment, to see what would happen.
  bool pinsQuota = false;  // It never borrows, and so is safe while such jobs are within the quota.
  bool requeueable = true;
  bool inReservation = false;
  JobId leader = 0;
  Time startTime = 0;
  Queue* queue = nullptr;  // Null in a partition without one.

  JobId id = 0;
  std::int64_t priority = 0;
  Time submitTime = 0;
  Time endTime = kNever;
  Time protectedUntil = 0;
  int preemptions = 0;
  User* user = nullptr;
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
  std::map<std::string, User> users;

  // Null if the queue does not tell its users apart.
  User* user(const std::string& name);
  void add(Running& job);
  void remove(Running& job);
  // After a user's score has changed.
  void sortVictims();
  void numberTurns();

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
