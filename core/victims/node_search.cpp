// Greed finds a good set quickly at any size. Branch and bound then finds the sets that greed misses, such as
// those in which only a queue's last victim may take it below its quota, and cheaper ones.
#include "core/victims/node_search.hpp"

#include "core/victims/candidates.hpp"

namespace cohort::core {
namespace {

// A huge cluster saves little more by looking at more jobs, unless it has found no set among these.
constexpr std::int64_t kMostLooks = 1024;
constexpr std::size_t kMostGreedyDomains = 16;  // Once there is a set.
// The effort of branch and bound. With many candidates, greed is nearly as cheap.
constexpr std::int64_t kStepsForASet = 200'000;
constexpr std::int64_t kStepsForAPrice = 20'000;
constexpr std::int64_t kStepsInACrowd = 2'000;
constexpr std::size_t kCrowd = 48;
constexpr std::size_t kMostDepth = 256;  // Of its recursion, on slurmctld's small stacks.

bool lacksRoomFor(Cluster& cluster, Fit fit, ResourceId resource) {
  Piece piece{.mostPerNode = fit.gauge->piece.mostPerNode};
  std::ranges::copy_if(fit.gauge->piece.needs, std::back_inserter(piece.needs),
                       [&](const Need& need) { return need.resource == resource; });
  const std::shared_ptr<Gauge> gauge = cluster.gauges.gauge(fit.gauge->pool, piece, fit.gauge->segment);
  fit.gauge = gauge.get();
  return !cluster.placer.hasRoom(fit);
}

// Narrows the short pairs to those that the job needs victims for, since what it borrows of others does not
// matter. If only its resources together lack room, that is the leading one.
template <typename IsWorthIt>
bool narrow(const Trial& trial, Claim& claim, IsWorthIt isWorthIt) {
  claim.shortPairs.clear();
  for (const Charge& each : claim.demand) {
    if (trial.lacks(each)) claim.shortPairs.push_back(each.account->pair);
  }
  if (!claim.shortPairs.empty() && !isWorthIt()) return false;
  for (const Charge& each : claim.demand) {
    if (claim.demand.size() > 1 && !trial.lacks(each) && !trial.hasRoom() &&
        lacksRoomFor(trial.cluster(), *claim.fit, each.account->resource)) {
      claim.shortPairs.push_back(each.account->pair);
    }
  }
  if (claim.shortPairs.empty() && !claim.demand.empty())
    claim.shortPairs = {leadingCharge(claim.demand)->account->pair};
  return isWorthIt();
}

class NodeSearch {
 public:
  NodeSearch(Cluster& cluster, Claim claim)
      : cluster_(cluster),
        claim_(std::move(claim)),
        trial_(cluster, claim_),
        rights_(cluster, claim_),
        prices_(cluster, claim_.now, claim_.reach),
        set_(trial_, rights_) {}

  Victims first() {
    const bool beyondKueue =
        claim_.reach == Reach::Anyone ||
        (claim_.reach == Reach::Lawful && reachesBeyondQuotas(cluster_, *claim_.workload));
    if (!narrow(trial_, claim_, [&] { return beyondKueue || rights_.reclaims(); })) return {};
    anySetWillDo_ = true;
    if (!search(kMostLooks) && best_.empty()) search(INT64_MAX);
    return std::move(best_);
  }

  Victims cheapest(Victims known) {
    narrow(trial_, claim_, [] { return true; });
    best_ = std::move(known);
    Price price = prices_.ofSpreading(claim_, best_);
    for (Target& victim : best_) {
      const std::optional<Ground> ground = rights_.over(victim.job);
      if (ground) victim.cause = causeOf(*ground);
      const bool isOwn = victim.cause == Cause::InClusterQueue;
      price =
          price + prices_.of(victim.job, ground.value_or(isOwn ? Ground::OwnQueue : Ground::WhileBorrowing));
    }
    bestPrice_ = price;
    search(kMostLooks);
    return std::move(best_);
  }

 private:
  // Returns whether it has looked at every job.
  bool search(std::int64_t mostLooks) {
    Candidates& candidates = candidates_.emplace(trial_, rights_, prices_, bestPrice_);
    const Running* known = best_.empty() ? nullptr : best_.front().job;
    if (!trial_.hasQuota()) {
      forQuota_ = candidates.forQuota(
          known != nullptr && known->queue != nullptr ? *known->queue : *claim_.workload->queue, mostLooks);
    }
    if (trial_.hasRoom()) {
      finishGreedily();
      beginBranching(forQuota_.size());
      branchOnQuota(0);
      return candidates.areAll();
    }
    const std::vector<ClearableDomain> domains = candidates.forRoom(
        known != nullptr && !known->footprint.empty() ? known->footprint.front().leaf : 0, mostLooks);
    std::size_t occupants = 0;
    for (std::size_t i = 0; i < domains.size(); ++i) {
      for (const Clearable& node : domains[i].nodes) occupants += node.occupants.size();
      if (!isDone() && (!bestPrice_ || i < kMostGreedyDomains)) clearGreedily(domains[i]);
    }
    beginBranching(occupants);
    for (const ClearableDomain& domain : domains) branchOnRoom(domain, domain.nodes, 0, true);
    return candidates.areAll();
  }

  bool isDone() const { return anySetWillDo_ && bestPrice_; }
  bool isAffordable(const Candidate& candidate) const {
    return !bestPrice_ || set_.price() + candidate.price < *bestPrice_;
  }
  bool givesQuota(const Candidate& candidate) const {
    return std::ranges::any_of(claim_.demand, [&](const Charge& each) {
      return (candidate.job->pairBits & bitOf(each.account->pair)) != 0 && trial_.lacks(each);
    });
  }

  // Node by node, and then job by job, which suits a claimant whose tasks are as small as its victims.
  void clearGreedily(const ClearableDomain& domain) {
    for (auto node = domain.nodes.begin(); node != domain.nodes.end() && !trial_.hasRoom(); ++node) {
      const std::size_t before = set_.size();
      const auto goes = [&](const Candidate& each) { return each.job->absent || set_.add(each); };
      if (!std::ranges::all_of(node->clearance, goes)) set_.shrinkTo(before);
    }
    finishGreedily();
    if (isDone() || domain.nodes.size() == 1) return;

    std::vector<Candidate> occupants;
    for (const Clearable& node : domain.nodes) {
      for (const Clearable::Occupant& occupant : node.occupants) occupants.push_back(occupant.candidate);
    }
    std::ranges::sort(occupants, isCheaper);
    for (auto next = occupants.begin(); next != occupants.end() && !trial_.hasRoom(); ++next) {
      if (isAffordable(*next)) set_.add(*next);
    }
    finishGreedily();
  }

  // Adds the cheapest jobs that give quota, proposes the set, and empties it.
  void finishGreedily() {
    if (trial_.hasRoom()) {
      for (auto next = forQuota_.begin(); next != forQuota_.end() && !trial_.hasQuota(); ++next) {
        if (givesQuota(*next)) set_.add(*next);
      }
      if (trial_.hasQuota()) propose();
    }
    set_.shrinkTo(0);
  }

  void beginBranching(std::size_t candidates) {
    began_ = cluster_.effort;
    stepsForAPrice_ = candidates > kCrowd ? kStepsInACrowd : kStepsForAPrice;
  }

  bool mayBranch() {
    return !isDone() && set_.size() < kMostDepth &&
           ++cluster_.effort - began_ < (bestPrice_ ? stepsForAPrice_ : kStepsForASet);
  }

  // Takes further occupants of the first node, from `next` on, or else moves on. It may move on only while
  // all that it has taken on this node has gained a task.
  void branchOnRoom(const ClearableDomain& domain, std::span<const Clearable> nodes, std::size_t next,
                    bool mayMoveOn) {
    for (; !nodes.empty() && mayBranch(); nodes = nodes.subspan(1), next = 0) {
      const Clearable& node = nodes.front();
      const auto tasks = [&] { return cluster_.nodeTable.tasksAt(claim_.fit->gauge->piece, node.leaf); };
      const Count before = tasks();
      const Count needed = candidates_->missingIn(domain) - node.gainAfter;
      for (; next < node.occupants.size() && mayBranch(); ++next) {
        if (candidates_->tasksWithout(node, next) - before < std::max<Count>(needed, 1)) break;
        const Candidate& candidate = node.occupants[next].candidate;
        if (!isAffordable(candidate) || !set_.add(candidate)) continue;
        trial_.hasRoom() ? branchOnQuota(0) : branchOnRoom(domain, nodes, next + 1, tasks() > before);
        set_.shrinkTo(set_.size() - 1);
      }
      if (!mayMoveOn || needed > 0) return;
    }
  }

  void branchOnQuota(std::size_t next) {
    if (trial_.hasQuota()) return propose();
    if (next == 0 && !couldGetQuota()) return;
    for (; next < forQuota_.size() && mayBranch(); ++next) {
      const Candidate& candidate = forQuota_[next];
      if (!givesQuota(candidate) || !isAffordable(candidate) || !set_.add(candidate)) continue;
      branchOnQuota(next + 1);
      set_.shrinkTo(set_.size() - 1);
    }
  }

  bool couldGetQuota() {
    std::vector<Running*> refunded;
    for (auto next = forQuota_.begin(); next != forQuota_.end() && !trial_.hasQuota(); ++next) {
      if (!next->job->absent) cluster_.takeAway(*refunded.emplace_back(next->job), false);
    }
    const bool could = trial_.hasQuota();
    for (Running* job : refunded) cluster_.giveBack(*job, false);
    return could;
  }

  void propose() {
    Victims victims;
    Price price;
    for (const Candidate& victim : set_.trimmed()) {
      victims.push_back({victim.job, causeOf(victim.ground)});
      price = price + prices_.of(victim.job, victim.ground);
    }
    price = price + prices_.ofSpreading(claim_, victims);
    if (victims.empty() || (bestPrice_ && price >= *bestPrice_) || !usesReservedNodes(victims)) return;
    best_ = std::move(victims);
    bestPrice_ = price;
  }

  // A job in a reservation is a victim only of a job that would use its nodes.
  bool usesReservedNodes(const Victims& victims) {
    const auto isReserved = [](const Target& victim) { return victim.job->inReservation; };
    if (std::ranges::none_of(victims, isReserved) || claim_.reach == Reach::Anyone) return true;
    const Footprint footprint = cluster_.placer.place(*claim_.fit, cluster_.domainOwners.of(claim_.demand));
    return std::ranges::all_of(victims, [&](const Target& victim) {
      return !isReserved(victim) ||
             std::ranges::find_first_of(footprint, victim.job->footprint, {}, &Allocation::leaf,
                                        &Allocation::leaf) != footprint.end();
    });
  }

  Cluster& cluster_;
  Claim claim_;
  Trial trial_;
  const Rights rights_;
  const Prices prices_;
  LawfulSet set_;
  std::optional<Candidates> candidates_;
  std::vector<Candidate> forQuota_;
  bool anySetWillDo_ = false;
  Victims best_;
  std::optional<Price> bestPrice_;
  std::int64_t began_ = 0;
  std::int64_t stepsForAPrice_ = 0;
};

}  // namespace

Victims firstLawfulSet(Cluster& cluster, Claim claim) {
  return NodeSearch(cluster, std::move(claim)).first();
}

Victims cheapestLawfulSet(Cluster& cluster, Claim claim, Victims known) {
  return NodeSearch(cluster, std::move(claim)).cheapest(std::move(known));
}

}  // namespace cohort::core
