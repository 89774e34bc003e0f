// A job's lost work is its dominant resource times the time that it has run. This file only proposes cheap
// sets of victims. A set counts once the ordinary search, shown no other jobs, has accepted it, so all the
// rules of that search hold here too.
#include "core/lost_work.hpp"

#include <unordered_set>
#include <utility>

namespace cohort::core {
namespace {

constexpr std::size_t kMostDomains = 16;     // Whose proposals are completed and checked.
constexpr std::size_t kMostCombined = 24;    // Candidates among which all combinations are tried...
constexpr std::int64_t kMostSteps = 20'000;  // ...until this effort is spent.

struct Priced {
  Running* job = nullptr;
  double cost = 0;
};

using Bundle = std::vector<Priced>;

double costOf(std::span<const Priced> bundle) {
  double cost = 0;
  for (const Priced& each : bundle) cost += each.cost;
  return cost;
}

bool isCheaper(const Priced& a, const Priced& b) {
  return a.cost != b.cost ? a.cost < b.cost : VictimFirst()(a.job, b.job);
}

class Economy {
 public:
  Economy(Cluster& cluster, const Claim& claim, Victims usual)
      : cluster_(cluster),
        claim_(claim),
        fit_(*claim.fit),
        best_(std::move(usual)),
        bestCost_(lostWork(best_)) {}

  Victims run() {
    const Gauges::Rehearsal rehearsal(cluster_.gauges);
    gatherCandidates();
    if (candidates_.empty()) return std::move(best_);
    if (cluster_.seating.hasRoom(fit_)) {
      complete({});
    } else {
      for (const Bundle& bundle : cheapestDomains()) complete(bundle);
    }
    std::erase_if(candidates_, [&](const Priced& each) { return each.cost >= bestCost_; });
    if (candidates_.size() > kMostCombined) candidates_.resize(kMostCombined);
    effortLimit_ = cluster_.effort + kMostSteps;
    Bundle none;
    combine(none, candidates_.size());
    return std::move(best_);
  }

 private:
  // Fractions of the cluster's capacity make resources comparable. The extra moment tells jobs that have only
  // just started apart by size.
  double lostWork(const Running& job) const {
    double dominant = 0;
    for (const auto& [account, amount] : job.charges) {
      const auto capacity = static_cast<double>(cluster_.site.capacity(account->resource));
      if (capacity > 0) dominant = std::max(dominant, static_cast<double>(amount) / capacity);
    }
    return dominant * (static_cast<double>(std::max<Time>(0, claim_.now - job.startTime)) + kMoment);
  }

  double lostWork(const Victims& victims) const {
    double work = 0;
    for (const Taken& victim : victims) work += lostWork(*victim.job);
    return work;
  }

  // A job's own queue gives no victim that the usual search did not need, and nobody one of higher priority.
  void gatherCandidates() {
    std::optional<std::int64_t> highestOwn;
    std::optional<std::int64_t> highest;
    for (const Taken& victim : best_) {
      highest = std::max(highest, std::optional(victim.job->priority));
      if (victim.cause == Cause::InClusterQueue)
        highestOwn = std::max(highestOwn, std::optional(victim.job->priority));
    }
    for (Queue& queue : cluster_.queues) {
      const bool own = &queue == claim_.ask->queue;
      if (!own && !isExposed(claim_, *queue.tenant)) continue;
      for (Running* job : queue.running) {
        ++cluster_.effort;
        if (std::optional(job->priority) > (own ? highestOwn : highest)) break;
        if (!isCandidate(claim_, *job)) continue;
        if (const double cost = lostWork(*job); cost < bestCost_) candidates_.push_back({job, cost});
      }
    }
    std::ranges::sort(candidates_, isCheaper);
  }

  // Ways to make room, one in each domain that could hold the job, and the cheapest first.
  std::vector<Bundle> cheapestDomains() {
    const Tree& tree = cluster_.site.tree();
    const int level = fit_.tasks == 1 ? 0 : boundingLevel(cluster_.seating.extentOf(fit_));
    std::map<DomainId, Bundle> byLeaf;
    for (const Priced& each : candidates_) {
      for (const Lot& lot : each.job->footprint) {
        if (fit_.gauge->pool->leaves.has(lot.leaf)) byLeaf[lot.leaf].push_back(each);
      }
    }
    std::map<DomainId, std::vector<Step>> byDomain;
    for (const auto& [leaf, jobs] : byLeaf) addSteps(leaf, jobs, byDomain[tree.ancestor(0, leaf, level)]);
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
    Site& site = cluster_.site;
    const auto room = [&] { return site.tasksAt(fit_.gauge->piece, leaf); };
    const Count before = room();
    Count reached = before;
    for (std::size_t last = 0; last < jobs.size(); ++last) {
      site.vacate(jobs[last].job->footprint);
      if (reached - before >= fit_.tasks || room() == reached) continue;
      reached = room();
      Step& step = steps.emplace_back(Step{leaf, std::min(reached - before, fit_.tasks), {jobs[last]}});
      Bundle spared;
      for (std::size_t i = last; i-- > 0;) {
        site.occupy(jobs[i].job->footprint);
        const bool needed = room() - before < step.gain;
        (needed ? step.jobs : spared).push_back(jobs[i]);
        if (needed) site.vacate(jobs[i].job->footprint);
      }
      for (const Priced& each : spared) site.vacate(each.job->footprint);
    }
    for (const Priced& each : jobs) site.occupy(each.job->footprint);
    cluster_.effort += 2 * std::ssize(jobs);
  }

  // Takes the steps that cost least for each task gained, until nothing is missing. Empty if they run out.
  static Bundle climb(std::vector<Step>& steps, Count missing) {
    const auto pricePerTask = [&](const Step& step) {
      double cost = 0;
      for (const Priced& each : step.jobs)
        cost += each.cost / static_cast<double>(each.job->footprint.size());
      return (missing <= step.gain ? costOf(step.jobs) : cost) /
             static_cast<double>(std::min(step.gain, missing));
    };
    missing = std::max<Count>(missing, 1);
    std::ranges::stable_sort(steps, {}, pricePerTask);
    Bundle bundle;
    std::unordered_set<const Running*> taken;
    std::map<DomainId, Count> gained;
    for (const Step& step : steps) {
      if (missing <= 0) break;
      if (step.gain <= gained[step.leaf]) continue;
      missing -= step.gain - std::exchange(gained[step.leaf], step.gain);
      for (const Priced& each : step.jobs) {
        if (taken.insert(each.job).second) bundle.push_back(each);
      }
    }
    return missing <= 0 ? bundle : Bundle();
  }

  // Adds the cheapest other candidates until the claim is met, and spares the dearest that are not needed.
  void complete(Bundle bundle) {
    if (costOf(bundle) >= bestCost_) return;
    for (const Priced& each : bundle) cluster_.takeAway(*each.job);
    for (auto next = candidates_.begin(); next != candidates_.end() && !isMet(cluster_, claim_); ++next) {
      if (next->job->absent || !mayGo(*next->job)) continue;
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

  bool mayGo(const Running& job) const {
    return job.queue == claim_.ask->queue || isExposed(claim_, *job.queue->tenant);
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
    for (const Priced& each : bundle) {
      cluster_.giveBack(*each.job);
      proposed.insert(each.job);
    }
    Claim restricted = claim_;
    restricted.only = [&](const Running& job) { return proposed.contains(&job); };
    if (Victims victims = findVictims(cluster_, restricted); !victims.empty()) {
      best_ = std::move(victims);
      bestCost_ = lostWork(best_);
    }
    for (const Priced& each : bundle) cluster_.takeAway(*each.job);
  }

  static constexpr double kMoment = 1e-6;

  Cluster& cluster_;
  const Claim& claim_;
  const Fit& fit_;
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
