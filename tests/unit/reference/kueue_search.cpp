#include <algorithm>

#include "tests/unit/reference/victims.hpp"

namespace cohort::reference {
namespace {

class KueueSearch {
 public:
  KueueSearch(const World& world, const Claim& claim)
      : before_(world), withJob_(world.with(claim.queue, claim.demand)), claim_(claim), world_(withJob_) {
    for (const Run* run : world.running) {
      const auto holds = [&](Pair pair) { return run->demand.contains(pair); };
      if (std::ranges::any_of(claim.shortPairs, holds) && claim.isAllowedByPolicy(*run) &&
          (isOwn(run) || claim.isExposed(withJob_, *run->queue))) {
        candidates_.push_back(run);
      }
    }
  }

  // 6.2
  Runs byPriority() {
    Runs outranked;
    Runs peers;
    Runs own;
    const auto isWithin = [&](const Member* each) { return !withJob_.isOver(*each, pairsOf(claim_.demand)); };
    for (const Run* run : candidates_) {
      const bool outranks = std::ranges::any_of(claim_.queue.branchToward(*run->queue), isWithin);
      (isOwn(run) ? own : outranks ? outranked : peers).push_back(run);
    }
    const auto pass = [&](bool modest) {
      world_ = withJob_;
      victims_.clear();
      modest_ = modest;
      Runs usable = peers;
      std::erase_if(usable, [&](const Run* run) { return !modest && !claim_.isSoft(*run); });
      return takeFrom(outranked) || takeFrom(usable) || takeFrom(own);
    };
    const bool never = claim_.queue.queue->borrowWithinCohort == Preempts::Never;
    const bool isUsedUp = std::ranges::any_of(claim_.shortPairs, [&](Pair pair) {
      return before_.used(claim_.queue, pair) >= claim_.queue.quotas[pair].nominal;
    });
    if ((outranked.empty() && peers.empty()) || (never && isUsedUp)) return pass(false) ? trimmed() : Runs();
    const bool modestFirst = never && outranked.empty();
    return pass(modestFirst) || pass(!modestFirst) ? trimmed() : Runs();
  }

  // 6.3, and the rule of 6.4 for former victims.
  Runs byShares() {
    const std::vector<FairStrategy>& strategies = world_.site->policy.fairStrategies;
    const bool entitled = !withJob_.isOver(claim_.queue, claim_.shortPairs);
    Runs lists = candidates_;
    std::erase_if(lists,
                  [&](const Run* run) { return !isOwn(run) && !entitled && claim_.job.preemptions > 0; });
    Runs setAside;
    while (const Run* run = pick(lists, world_.site->root())) {
      const Member& queue = *run->queue;
      for (; run != nullptr; run = frontOf(lists, queue)) {
        std::erase(lists, run);
        if (isOwn(run) || entitled || claim_.isAccepted(world_, *run, strategies[0])) break;
        setAside.push_back(run);
      }
      if (run != nullptr && take(*run)) return trimmed();
    }
    while (const Run* run = strategies.size() > 1 ? pick(setAside, world_.site->root()) : nullptr) {
      std::erase_if(setAside, [&](const Run* each) { return each->queue == run->queue; });
      if (claim_.isAccepted(world_, *run, strategies[1]) && take(*run)) return trimmed();
    }
    return {};
  }

 private:
  bool isOwn(const Run* run) const { return run->queue == &claim_.queue; }
  auto victimOrder(const Run* run) const {
    return std::tuple(isOwn(run), run->priority(), -run->job.startTime, run->job.id);
  }

  // Within a queue, the user with the higher score comes first.
  const Run* frontOf(Runs runs, const Member& queue) const {
    std::erase_if(runs, [&](const Run* run) { return run->queue != &queue; });
    if (runs.empty() || (&queue != &claim_.queue && !claim_.isExposed(world_, queue))) return nullptr;
    return std::ranges::min(runs, {}, [&](const Run* run) {
      return std::pair(-world_.site->scoreOf(run->job), victimOrder(run));
    });
  }

  bool takeFrom(Runs runs) {
    while (true) {
      const Run* first = nullptr;
      for (const Member& queue : world_.site->members) {
        const Run* front = frontOf(runs, queue);
        if (front != nullptr && (first == nullptr || victimOrder(front) < victimOrder(first))) first = front;
      }
      if (first == nullptr || take(*first)) return first != nullptr;
      std::erase(runs, first);
    }
  }

  // The front of the open queue that the highest shares lead to.
  const Run* pick(const Runs& lists, const Member& member) const {
    if (member.queue != nullptr) return frontOf(lists, member);
    const Member* best = nullptr;
    const Run* picked = nullptr;
    const auto beats = [&](const Member& child, const Run* front) {
      if (world_.share(child) != world_.share(*best)) return world_.share(child) > world_.share(*best);
      if ((child.queue == nullptr) != (best->queue == nullptr)) return child.queue == nullptr;
      return child.queue == nullptr ? child.name < best->name : victimOrder(front) < victimOrder(picked);
    };
    for (const Member* child : member.children) {
      const Run* front = pick(lists, *child);
      if (front != nullptr && (best == nullptr || beats(*child, front)))
        std::tie(best, picked) = std::pair(child, front);
    }
    return picked;
  }

  bool fits(const World& world) const {
    return !(modest_ && world.isOver(claim_.queue, pairsOf(claim_.demand))) && claim_.isMet(world);
  }

  bool take(const Run& run) {
    victims_.push_back(&run);
    return fits(world_ = world_.without(run));
  }

  Runs trimmed() {
    for (std::ptrdiff_t i = std::ssize(victims_) - 2; i >= 0; --i) {
      if (!fits(world_.with(*victims_[i]))) continue;
      world_ = world_.with(*victims_[i]);
      victims_.erase(victims_.begin() + i);
    }
    return victims_;
  }

  const World& before_;
  const World withJob_;
  const Claim& claim_;
  Runs candidates_;
  World world_;
  Runs victims_;
  bool modest_ = false;
};

}  // namespace

Runs searchAsKueue(const World& world, const Claim& claim) {
  KueueSearch search(world, claim);
  return world.site->policy.fairStrategies.empty() ? search.byPriority() : search.byShares();
}

}  // namespace cohort::reference
