#include "tests/unit/reference/victims.hpp"

#include <algorithm>
#include <set>

namespace cohort::reference {
namespace {

// A job that is charged nothing is a guest.
bool isReclaimable(const World& world, const Claim& claim, const Run& run) {
  const auto isInFlavor = [&](const Holding& each) {
    return world.site->flavorOf(each.node) == claim.roomIn;
  };
  return std::ranges::any_of(run.job.holdings, isInFlavor) && claim.isAllowedByPolicy(run) &&
         claim.isOwnerToward(world, *run.queue) && (run.demand.empty() || claim.isExposed(world, *run.queue));
}

// teams.md 3
bool isOfHeavierUser(const World& world, const Claim& claim, const Run& run) {
  const auto sum = [](const Demand& demand) {
    Amount sum = 0;
    for (const auto& entry : demand) sum += entry.second;
    return sum;
  };
  const auto holding = [&](const std::string& user, Amount more) {
    for (const Run* each : world.running) {
      if (each->queue == &claim.queue && each->job.user == user) more += sum(each->demand);
    }
    const auto& localQueues = claim.queue.queue->localQueues;
    return static_cast<double>(more) / (localQueues.contains(user) ? localQueues.at(user).weight : 1);
  };
  return claim.queue.queue->userPreemption && run.job.user != claim.job.user &&
         run.priority() <= claim.job.variant().priority &&
         holding(run.job.user, -sum(run.demand)) >= holding(claim.job.user, sum(claim.demand));
}

bool hasGround(const World& world, const Claim& claim, const Run& run) {
  if (run.queue == &claim.queue) return claim.isAllowedByPolicy(run) || isOfHeavierUser(world, claim, run);
  if (isReclaimable(world, claim, run)) return true;
  if (!claim.isAllowedByPolicy(run) || !claim.isExposed(world, *run.queue)) return false;
  const std::vector<FairStrategy>& strategies = world.site->policy.fairStrategies;
  const auto accepts = [&](FairStrategy strategy) { return claim.isAccepted(world, run, strategy); };
  return strategies.empty() ? claim.isSoft(run) : std::ranges::any_of(strategies, accepts);
}

// Visits each set that can be taken, with the world that it leaves, and goes on while the visitor says so.
template <typename MayTake, typename Visit>
void forEachSet(const World& world, const std::set<const Run*>& taken, std::set<std::set<const Run*>>& seen,
                MayTake mayTake, Visit visit) {
  if (!seen.insert(taken).second || !visit(world, taken)) return;
  for (const Run* run : world.running) {
    if (!mayTake(world, *run)) continue;
    std::set<const Run*> more = taken;
    more.insert(run);
    forEachSet(world.without(*run), more, seen, mayTake, visit);
  }
}

}  // namespace

bool Claim::isMet(const World& world) const {
  return std::ranges::all_of(demand,
                             [&](const auto& entry) { return world.freeFor(job, entry.first) >= 0; }) &&
         (!roomIn || world.hasRoom(job, *roomIn));
}

bool Claim::isAllowedByPolicy(const Run& run) const {
  const ClusterQueue& policy = *queue.queue;
  const Preempts rule = run.queue == &queue ? policy.withinClusterQueue : policy.reclaimWithinCohort;
  const bool isNewerEqual = run.priority() == job.variant().priority && run.job.submitTime > job.submitTime &&
                            (!policy.userPreemption || run.job.user == job.user);
  return rule == Preempts::Any || (rule != Preempts::Never && run.priority() < job.variant().priority) ||
         (rule == Preempts::LowerOrNewerEqualPriority && isNewerEqual);
}

bool Claim::isSoft(const Run& run) const {
  return queue.queue->borrowWithinCohort == Preempts::LowerPriority &&
         run.priority() < job.variant().priority &&
         run.priority() <= queue.queue->maxPriorityThreshold.value_or(INT64_MAX);
}

bool Claim::isExposed(const World& world, const Member& other) const {
  return std::ranges::all_of(other.branchToward(queue),
                             [&](const Member* each) { return world.isOver(*each, shortPairs); });
}

bool Claim::isOwnerToward(const World& world, const Member& other) const {
  return std::ranges::any_of(queue.branchToward(other),
                             [&](const Member* each) { return !world.isOver(*each, shortPairs); });
}

bool Claim::isAccepted(const World& world, const Run& run, FairStrategy strategy) const {
  const Member& ours = *queue.branchToward(*run.queue).back();
  const Member& theirs = *run.queue->branchToward(queue).back();
  return strategy == FairStrategy::LessThanInitialShare
             ? world.share(ours) < world.share(theirs)
             : world.share(ours) <= world.without(run).share(theirs);
}

bool isLawful(const World& world, const Claim& claim, const Runs& victims) {
  bool lawful = false;
  std::set<std::set<const Run*>> seen;
  forEachSet(
      world.with(claim.queue, claim.demand), {}, seen,
      [&](const World& then, const Run& run) {
        return std::ranges::count(victims, &run) > 0 && hasGround(then, claim, run);
      },
      [&](const World& /*then*/, const auto& taken) { return !(lawful |= taken.size() == victims.size()); });
  return lawful;
}

std::optional<std::int64_t> lowestLawfulPriority(const World& world, const Claim& claim, bool withOwn) {
  std::optional<std::int64_t> lowest;
  std::set<std::set<const Run*>> seen;
  forEachSet(
      world.with(claim.queue, claim.demand), {}, seen,
      [&](const World& then, const Run& run) {
        return run.queue == &claim.queue ? withOwn && claim.isAllowedByPolicy(run)
                                         : isReclaimable(then, claim, run);
      },
      [&](const World& then, const auto& taken) {
        std::int64_t highest = INT64_MIN;
        for (const Run* run : taken) highest = std::max(highest, run->priority());
        if (lowest && highest >= *lowest) return false;
        if (claim.isMet(then)) lowest = highest;
        return true;
      });
  return lowest;
}

}  // namespace cohort::reference
