#include "tests/unit/reference/world.hpp"

#include <algorithm>

namespace cohort::reference {

Pairs pairsOf(const Demand& demand) {
  Pairs pairs;
  for (const auto& entry : demand) pairs.push_back(entry.first);
  return pairs;
}

Amount Member::total(Pair pair) const {
  Amount sum = quotas[pair].nominal;
  for (const Member* child : children) sum += child->total(pair) - child->kept(pair);
  return sum;
}

Amount Member::kept(Pair pair) const {
  const std::optional<Amount>& lendingLimit = quotas[pair].lendingLimit;
  return lendingLimit ? std::max<Amount>(0, total(pair) - *lendingLimit) : 0;
}

Amount Member::limit(Pair pair) const {
  return total(pair) + quotas[pair].borrowingLimit.value_or(kMostAmount);
}

Amount Member::ceiling(Pair pair) const {
  return parent == nullptr ? total(pair) : std::min(kept(pair) + parent->ceiling(pair), limit(pair));
}

int Member::height() const {
  int height = 0;
  for (const Member* child : children) height = std::max(height, child->height() + 1);
  return height;
}

bool Member::contains(const Member& other) const {
  return &other == this || (other.parent != nullptr && contains(*other.parent));
}

std::vector<const Member*> Member::branchToward(const Member& other) const {
  std::vector<const Member*> branch;
  for (const Member* each = this; !each->contains(other); each = each->parent) branch.push_back(each);
  return branch;
}

Site::Site(const Policy& policy, const Fabric& fabric, const State& state, const History& history)
    : policy(policy), history(history), nodes(state.nodes) {
  for (const Node& node : nodes) {
    const auto hasIt = [&](const Switch& each) { return std::ranges::count(each.nodes, node.name) > 0; };
    racks.push_back(std::ranges::find_if(fabric.switches, hasIt) - fabric.switches.begin());
  }
  for (const cohort::Member& cohort : policy.cohorts) add(cohort, nullptr);
  for (const ClusterQueue& queue : policy.queues) add(queue, &queue);
  lend(state.now);
  if (policy.settings.quotaFollowsCapacity) followCapacity(state);
}

Member& Site::member(const std::string& name) {
  const auto known = std::ranges::find(members, name, &Member::name);
  if (known != members.end()) return *known;
  return members.emplace_back(
      Member{.index = members.size(), .name = name, .quotas = std::vector<Quota>(pairs())});
}

Pair Site::pairOf(const std::string& flavor, std::string_view resource) const {
  return (std::ranges::find(policy.flavors, flavor, &Flavor::name) - policy.flavors.begin()) *
             kResources.size() +
         (std::ranges::find(kResources, resource) - kResources.begin());
}

void Site::add(const cohort::Member& manifest, const ClusterQueue* queue) {
  Member& added = member(manifest.name);
  added.queue = queue;
  added.weight = manifest.weight;
  for (const ResourceGroup& group : manifest.resourceGroups) {
    for (const auto& [flavor, quotas] : group.flavors) {
      for (const Quota& quota : quotas) added.quotas[pairOf(flavor, quota.resource)] = quota;
    }
  }
  if (manifest.parent.empty()) return;
  added.parent = &member(manifest.parent);
  member(manifest.parent).children.push_back(&added);
}

void Site::lend(Time now) {
  for (const Loan& loan : policy.loans) {
    if (now < loan.start || now >= loan.end) continue;
    for (const auto& [resource, amount] : loan.resources) {
      member(loan.from).quotas[pairOf(loan.flavor, resource)].nominal -= amount;
      member(loan.to).quotas[pairOf(loan.flavor, resource)].nominal += amount;
    }
  }
}

void Site::followCapacity(const State& state) {
  for (Pair pair = 0; pair < pairs(); ++pair) {
    const std::string_view resource = kResources[pair % kResources.size()];
    const auto isIn = [&](NodeId node, NodeState wanted) {
      return nodes[node].state == wanted && flavorOf(node) == static_cast<int>(pair / kResources.size());
    };
    Amount capacity = 0;
    for (NodeId node = 0; node < std::ssize(nodes); ++node) {
      if (isIn(node, NodeState::Up)) capacity += amountOf(nodes[node].resources, resource);
    }
    for (const Job& job : state.jobs) {
      for (const Holding& holding : job.holdings) {
        if (isIn(holding.node, NodeState::Drained))
          capacity += holding.tasks * amountOf(job.variant().shape.perTask, resource);
      }
    }
    Amount sum = 0;
    for (const Member& each : members) sum += each.quotas[pair].nominal;
    if (sum <= capacity) continue;
    for (Member& each : members) each.quotas[pair].nominal = each.quotas[pair].nominal * capacity / sum;
  }
}

const Member& Site::root() const { return *std::ranges::find(members, nullptr, &Member::parent); }

const Member& Site::queueOf(const Job& job) const {
  return *std::ranges::find(members, job.variant().queue, &Member::name);
}

int Site::flavorOf(NodeId node) const {
  return static_cast<int>(std::ranges::find(policy.flavors, nodes[node].features.front(), &Flavor::name) -
                          policy.flavors.begin());
}

Demand Site::demandOf(const Job& job, int flavor) const {
  const Shape& shape = job.variant().shape;
  Demand demand;
  for (const std::string& resource : queueOf(job).queue->resourceGroups.front().coveredResources) {
    if (const Amount amount = shape.tasks * amountOf(shape.perTask, resource); amount > 0)
      demand[pairOf(policy.flavors.at(flavor).name, resource)] = amount;
  }
  return demand;
}

bool Site::mayBorrow(const Job& job) const {
  return !job.neverBorrows && job.variant().timeLimit <= queueOf(job).queue->maxBorrowTime;
}

double Site::scoreOf(const Job& job) const {
  const auto users = history.users.find(job.variant().queue);
  if (users == history.users.end() || !users->second.contains(job.user)) return 0;
  double sum = 0;
  for (const auto& entry : users->second.at(job.user)) sum += entry.second;
  const auto& localQueues = queueOf(job).queue->localQueues;
  return localQueues.contains(job.user) ? sum / localQueues.at(job.user).weight : sum;
}

World::World(const Site& site, Time now) : site(&site), now(now), held_(site.members.size() * site.pairs()) {}

void World::charge(const Member& queue, const Demand& demand, int sign) {
  for (const auto& [pair, amount] : demand) held_[queue.index * site->pairs() + pair] += sign * amount;
}

World World::with(const Member& queue, const Demand& demand) const {
  World other = *this;
  other.charge(queue, demand, 1);
  return other;
}

World World::with(const Run& run) const {
  World other = with(*run.queue, run.demand);
  other.running.push_back(&run);
  return other;
}

World World::without(const Run& run) const { return without(std::vector{&run}); }

World World::without(const std::vector<const Run*>& runs) const {
  World other = *this;
  for (const Run* run : runs) {
    other.charge(*run->queue, run->demand, -1);
    std::erase(other.running, run);
  }
  return other;
}

World World::at(Time time) const {
  std::vector<const Run*> ended = running;
  std::erase_if(ended, [&](const Run* run) { return run->end() > time; });
  World later = without(ended);
  later.now = time;
  return later;
}

Amount World::used(const Member& member, Pair pair) const {
  Amount sum = held_[member.index * site->pairs() + pair];
  for (const Member* child : member.children)
    sum += std::max<Amount>(0, used(*child, pair) - child->kept(pair));
  return sum;
}

Amount World::free(const Member& member, Pair pair) const {
  const Amount use = used(member, pair);
  if (member.parent == nullptr) return member.total(pair) - use;
  return std::min(std::max<Amount>(0, member.kept(pair) - use) + free(*member.parent, pair),
                  member.limit(pair) - use);
}

// What the queue's own cohort holds for it is not borrowed.
Amount World::freeFor(const Job& job, Pair pair) const {
  const Member& queue = site->queueOf(job);
  if (site->mayBorrow(job)) return free(queue, pair);
  Amount ofCohort = queue.parent->quotas[pair].nominal;
  for (const Member* other : queue.parent->children) {
    if (other != &queue) ofCohort -= std::max<Amount>(0, used(*other, pair) - other->total(pair));
  }
  return std::min(free(queue, pair), queue.total(pair) + std::max<Amount>(0, ofCohort) - used(queue, pair));
}

bool World::isOver(const Member& member, const Pairs& pairs) const {
  return std::ranges::any_of(pairs, [&](Pair pair) { return used(member, pair) > member.total(pair); });
}

int World::distance(const Member& queue, Pair pair, Amount amount) const {
  const World withJob = with(queue, {{pair, amount}});
  const Member* source = &queue;
  while (source->parent != nullptr && withJob.isOver(*source, {pair})) source = source->parent;
  return source->height();
}

double World::ratio(const Member& member) const {
  constexpr double kPerMille = 1000;
  double ratio = 0;
  for (std::size_t resource = 0; resource < kResources.size() && member.parent != nullptr; ++resource) {
    Amount borrowed = 0;
    Amount pool = 0;
    for (Pair pair = resource; pair < site->pairs(); pair += kResources.size()) {
      borrowed += std::max<Amount>(0, used(member, pair) - member.total(pair));
      pool += member.parent->ceiling(pair);
    }
    if (pool > 0)
      ratio = std::max(ratio, static_cast<double>(borrowed) * kPerMille / static_cast<double>(pool));
  }
  return ratio;
}

Share World::share(const Member& member) const {
  double value = ratio(member);
  if (value == 0) return {};
  const History::Averages& past = member.queue != nullptr ? site->history.queues : site->history.cohorts;
  if (past.contains(member.name)) value += site->policy.settings.usageWeight * past.at(member.name);
  return member.weight == 0 ? Share{true, value} : Share{false, value / member.weight};
}

Count World::room(const Job& job, int flavor, NodeId node) const {
  const Node& offered = site->nodes[node];
  if (!takesJobs(offered.state) || (flavor != kAnyFlavor && site->flavorOf(node) != flavor) ||
      (!job.constraint.empty() && job.constraint != offered.features.front())) {
    return 0;
  }
  Count tasks = kMostAmount;
  for (const auto& [resource, perTask] : job.variant().shape.perTask) {
    Amount left = amountOf(offered.resources, resource);
    for (const Run* run : running) {
      for (const Holding& holding : run->job.holdings) {
        if (holding.node == node)
          left -= holding.tasks * amountOf(run->job.variant().shape.perTask, resource);
      }
    }
    if (perTask > 0) tasks = std::min(tasks, left / perTask);
  }
  return tasks;
}

bool World::hasRoom(const Job& job, int flavor) const {
  const auto& [mode, level] = std::tie(job.variant().topology.mode, job.variant().topology.level);
  std::map<std::size_t, Count> byDomain;
  for (NodeId node = 0; node < std::ssize(site->nodes); ++node) {
    const std::size_t domain = level == "node" ? node : site->racks[node];
    if ((byDomain[mode == Mode::Required ? domain : 0] += room(job, flavor, node)) >=
        job.variant().shape.tasks) {
      return true;
    }
  }
  return false;
}

}  // namespace cohort::reference
