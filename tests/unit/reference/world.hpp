// The reference planner's picture of one instant: quota.md 3 and 4, and topology.md 3, with nothing kept
// between two questions. It knows one tree, one resource group, and jobs of tasks × perTask.
#pragma once

#include <array>
#include <deque>

#include "core/decisions.hpp"

namespace cohort::reference {

constexpr std::array kResources{kCpu, kGpu};
constexpr int kAnyFlavor = -1;

using Pair = std::size_t;
using Pairs = std::vector<Pair>;
using Demand = std::map<Pair, Amount>;
using Share = std::pair<bool, double>;  // Whether it is infinite, and what decides then or otherwise.

Pairs pairsOf(const Demand& demand);

// A queue or a cohort.
struct Member {
  std::size_t index = 0;
  std::string name;
  const ClusterQueue* queue = nullptr;  // Null for a cohort.
  double weight = 1;
  std::vector<Quota> quotas;  // By pair, after loans and lost hardware.
  const Member* parent = nullptr;
  std::vector<const Member*> children;

  Amount total(Pair pair) const;
  Amount kept(Pair pair) const;
  Amount limit(Pair pair) const;
  Amount ceiling(Pair pair) const;
  int height() const;
  bool contains(const Member& other) const;
  std::vector<const Member*> branchToward(const Member& other) const;
};

struct Run {
  Job job;
  const Member* queue = nullptr;
  Demand demand;

  std::int64_t priority() const { return job.variant().priority; }
  Time end() const { return job.startTime + job.variant().timeLimit; }
};

// What no start changes.
class Site {
 public:
  Site(const Policy& policy, const Fabric& fabric, const State& state, const History& history);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;

  const Member& root() const;
  const Member& queueOf(const Job& job) const;
  Pair pairs() const { return policy.flavors.size() * kResources.size(); }
  int flavorOf(NodeId node) const;
  Demand demandOf(const Job& job, int flavor) const;
  bool mayBorrow(const Job& job) const;
  double scoreOf(const Job& job) const;

  const Policy& policy;
  const History& history;
  std::vector<Node> nodes;
  std::vector<std::size_t> racks;  // By node.
  std::deque<Member> members;

 private:
  Member& member(const std::string& name);
  Pair pairOf(const std::string& flavor, std::string_view resource) const;
  void add(const cohort::Member& manifest, const ClusterQueue* queue);
  void lend(Time now);
  void followCapacity(const State& state);
};

// The running jobs. Trying something out makes another world.
class World {
 public:
  World(const Site& site, Time now);

  World with(const Member& queue, const Demand& demand) const;
  World with(const Run& run) const;
  World without(const Run& run) const;
  World without(const std::vector<const Run*>& runs) const;
  // Without the jobs that have reached their time limits by then.
  World at(Time time) const;

  Amount used(const Member& member, Pair pair) const;
  Amount free(const Member& member, Pair pair) const;
  // Negative where the queue has more than the job could be given.
  Amount freeFor(const Job& job, Pair pair) const;
  bool isOver(const Member& member, const Pairs& pairs) const;
  int distance(const Member& queue, Pair pair, Amount amount) const;
  double ratio(const Member& member) const;
  Share share(const Member& member) const;

  Count room(const Job& job, int flavor, NodeId node) const;
  bool hasRoom(const Job& job, int flavor) const;

  const Site* site;
  Time now;
  std::vector<const Run*> running;

 private:
  void charge(const Member& queue, const Demand& demand, int sign);

  std::vector<Amount> held_;  // By queue and pair.
};

}  // namespace cohort::reference
