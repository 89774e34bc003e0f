// This file only proposes cheap sets of victims. A set counts once the ordinary search, shown no other jobs,
// has accepted it, so all the rules of that search hold here too.
#include "core/victims/lost_work.hpp"

#include <unordered_set>
#include <utility>

#include "core/victims/prices.hpp"

namespace cohort::core {
namespace {

constexpr std::size_t kMostDomains = 16;            // Whose proposals are completed and checked.
constexpr std::size_t kMostCombined = 24;           // Candidates among which all combinations are tried...
constexpr std::int64_t kMostSteps = 20'000;         // ...until this effort is spent.
constexpr std::int64_t kMostStepsInACrowd = 2'000;  // With more to choose from, greed is nearly as good.

class Economy {
 public:
  Economy(Cluster& cluster, const Claim& claim, Victims usual)
      : cluster_(cluster),
        claim_(claim),
        fit_(*claim.fit),
        prices_(cluster, claim.now),
        byShares_(std::ranges::count(usual, Cause::InCohortFairSharing, &Target::cause) > 0),
        best_(std::move(usual)),
        bestCost_(prices_.of(best_)) {}

  Victims run() {
    const Gauges::DryRun dryRun(cluster_.gauges);
    candidates_ =
        cheapestCandidates(cluster_, claim_, best_, [&](const Queue& queue) { return mayGo(queue); });
    if (candidates_.empty()) return std::move(best_);
    if (cluster_.placer.hasRoom(fit_)) {
      complete({});
    } else {
      for (const Bundle& bundle : cheapestDomains()) complete(bundle);
    }
    std::erase_if(candidates_, [&](const Priced& each) { return each.cost >= bestCost_; });
    const bool isCrowded = candidates_.size() > kMostCombined;
    if (isCrowded) candidates_.resize(kMostCombined);
    effortLimit_ = cluster_.effort + (isCrowded ? kMostStepsInACrowd : kMostSteps);
    Bundle none;
    combine(none, candidates_.size());
    return std::move(best_);
  }

 private:
  // Ways to make room, one in each domain that could hold the job, and the cheapest first.
  std::vector<Bundle> cheapestDomains() {
    const Tree& tree = cluster_.nodeTable.tree();
    const int level = fit_.tasks == 1 ? 0 : boundingLevel(cluster_.placer.extentOf(fit_));
    std::map<DomainId, Bundle> byLeaf;
    for (const Priced& each : candidates_) {
      for (const Allocation& allocation : each.job->footprint) {
        if (fit_.gauge->pool->leaves.has(allocation.leaf)) byLeaf[allocation.leaf].push_back(each);
      }
    }
    std::map<DomainId, std::vector<Step>> byDomain;
    for (const auto& [leaf, jobs] : byLeaf) addSteps(leaf, jobs, byDomain[tree.ancestor(0, leaf, level)]);
    const WithDemand withJob(claim_.demand);
    std::vector<Bundle> bundles;
    for (auto& [domain, steps] : byDomain) {
      const Count missing = fit_.tasks - cluster_.gauges.room(*fit_.gauge).tasks(level)[domain];
      if (Bundle bundle = climb(steps, missing); !bundle.empty()) bundles.push_back(std::move(bundle));
    }
    std::ranges::stable_sort(bundles, {}, [](const Bundle& bundle) { return costOf(bundle); });
    if (bundles.size() > kMostDomains) bundles.resize(kMostDomains);
    return bundles;
  }

  // Jobs whose going lets one node take more tasks.
  struct Step {
    DomainId leaf = 0;
    Count gain = 0;
    Bundle jobs;
  };

  // One step for each number of tasks that the node can gain, by its cheapest jobs that all help.
  void addSteps(DomainId leaf, const Bundle& jobs, std::vector<Step>& steps) {
    NodeTable& nodeTable = cluster_.nodeTable;
    const auto room = [&] { return nodeTable.tasksAt(fit_.gauge->piece, leaf); };
    const Count before = room();
    Count reached = before;
    for (std::size_t last = 0; last < jobs.size(); ++last) {
      nodeTable.vacate(jobs[last].job->footprint);
      if (reached - before >= fit_.tasks || room() == reached) continue;
      reached = room();
      Step& step = steps.emplace_back(Step{leaf, std::min(reached - before, fit_.tasks), {jobs[last]}});
      Bundle spared;
      for (std::size_t i = last; i-- > 0;) {
        nodeTable.occupy(jobs[i].job->footprint);
        const bool needed = room() - before < step.gain;
        (needed ? step.jobs : spared).push_back(jobs[i]);
        if (needed) nodeTable.vacate(jobs[i].job->footprint);
      }
      for (const Priced& each : spared) nodeTable.vacate(each.job->footprint);
    }
    for (const Priced& each : jobs) nodeTable.occupy(each.job->footprint);
    cluster_.effort += 2 * std::ssize(jobs);
  }

  // Takes the steps that cost least for each task gained, until nothing is missing. Empty if they run out.
  Bundle climb(std::vector<Step>& steps, Count missing) {
    const auto pricePerTask = [&](const Step& step) {
      const Count nodes = (missing + step.gain - 1) / step.gain;
      double cost = 0;
      for (const Priced& each : step.jobs)
        cost += each.cost / static_cast<double>(std::min<Count>(nodes, std::ssize(each.job->footprint)));
      return cost / static_cast<double>(std::min(step.gain, missing));
    };
    missing = std::max<Count>(missing, 1);
    std::ranges::stable_sort(steps, {}, pricePerTask);
    Bundle bundle;
    std::map<DomainId, Count> gained;
    for (const Step& step : steps) {
      if (missing <= 0) break;
      if (step.gain <= gained[step.leaf] || !extend(bundle, step.jobs)) continue;
      missing -= step.gain - std::exchange(gained[step.leaf], step.gain);
    }
    for (const Priced& each : bundle) cluster_.giveBack(*each.job, false);
    return missing <= 0 ? bundle : Bundle();
  }

  // Takes the jobs off their quota and into the bundle, unless a queue would have to give more than it owes.
  bool extend(Bundle& bundle, Bundle jobs) {
    std::erase_if(jobs, [](const Priced& each) { return each.job->absent; });
    std::ranges::sort(jobs, VictimFirst(), &Priced::job);
    auto next = jobs.begin();
    for (; next != jobs.end() && mayGo(*next->job->queue); ++next) cluster_.takeAway(*next->job, false);
    if (next == jobs.end()) {
      bundle.insert(bundle.end(), jobs.begin(), jobs.end());
      return true;
    }
    while (next != jobs.begin()) cluster_.giveBack(*(--next)->job, false);
    return false;
  }

  // Adds the cheapest other candidates until the claim is met, and spares the dearest that are not needed.
  void complete(Bundle bundle) {
    if (costOf(bundle) >= bestCost_) return;
    for (const Priced& each : bundle) cluster_.takeAway(*each.job);
    for (auto next = candidates_.begin(); next != candidates_.end() && !isMet(cluster_, claim_); ++next) {
      if (next->job->absent || !mayGo(*next->job->queue)) continue;
      cluster_.takeAway(*next->job);
      bundle.push_back(*next);
    }
    const bool met = isMet(cluster_, claim_);
    std::ranges::sort(bundle, [](const Priced& a, const Priced& b) { return isCheaper(b, a); });
    std::erase_if(bundle, [&](const Priced& each) {
      cluster_.giveBack(*each.job);
      if (!met || isMet(cluster_, claim_)) return true;
      cluster_.takeAway(*each.job);
      return false;
    });
    if (met) propose(bundle);
    for (const Priced& each : bundle) cluster_.giveBack(*each.job);
  }

  // False only where the ordinary search would refuse the queue's next job.
  bool mayGo(const Queue& queue) const {
    if (&queue == claim_.workload->queue) return true;
    if (!isExposed(claim_, *queue.tenant)) return false;
    if (!byShares_) return true;
    const Tenant* ours = claim_.workload->queue->tenant;
    const Tenant* theirs = queue.tenant;
    while (!theirs->parent->contains(*ours)) theirs = theirs->parent;
    while (ours->parent != theirs->parent) ours = ours->parent;
    return ours->share() <= theirs->share();
  }

  // Branch and bound. The bundle is taken away, and is extended by the first `count` candidates.
  void combine(Bundle& bundle, std::size_t count) {
    for (std::size_t i = 0; i < count && cluster_.effort < effortLimit_; ++i) {
      if (costOf(bundle) + candidates_[i].cost >= bestCost_) break;
      cluster_.takeAway(*bundle.emplace_back(candidates_[i]).job);
      if (isMet(cluster_, claim_)) {
        propose(bundle);
      } else {
        combine(bundle, i);
      }
      cluster_.giveBack(*candidates_[i].job);
      bundle.pop_back();
    }
  }

  // The bundle is taken away, and stays so.
  void propose(const Bundle& bundle) {
    if (costOf(bundle) >= bestCost_) return;
    std::unordered_set<const Running*> proposed;
    std::vector<const Tenant*> tenants;
    for (const Priced& each : bundle) {
      cluster_.giveBack(*each.job);
      proposed.insert(each.job);
      for (const Tenant* above = each.job->queue->tenant; above != nullptr; above = above->parent)
        tenants.push_back(above);
    }
    std::ranges::sort(tenants);
    Claim restricted = claim_;
    restricted.onlyWithin = tenants;
    restricted.only = [&](const Running& job) { return proposed.contains(&job); };
    if (Victims victims = findVictims(cluster_, restricted); !victims.empty()) {
      best_ = std::move(victims);
      bestCost_ = prices_.of(best_);
    }
    for (const Priced& each : bundle) cluster_.takeAway(*each.job);
  }

  Cluster& cluster_;
  const Claim& claim_;
  const Fit& fit_;
  const Prices prices_;
  const bool byShares_;
  Victims best_;
  double bestCost_;
  Bundle candidates_;  // The cheapest first.
  std::int64_t effortLimit_ = 0;
};

}  // namespace

Victims cheapestVictims(Cluster& cluster, const Claim& claim, Victims usual) {
  return Economy(cluster, claim, std::move(usual)).run();
}

}  // namespace cohort::core
