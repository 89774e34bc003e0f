#include <algorithm>

#include "tests/unit/reference/planner.hpp"

namespace cohort::reference {
namespace {

enum class Outcome { Impossible, Stuck, Preempts, Reclaims, Fits };

struct Grade {
  Outcome outcome = Outcome::Impossible;
  int distance = 0;
};

struct GradedFlavor {
  Grade grade;
  Admission admission;
  Pairs shortPairs;
};

class FlavorSearch {
 public:
  FlavorSearch(const World& world, const Job& job, bool mayPreempt)
      : world_(world),
        site_(*world.site),
        job_(job),
        queue_(site_.queueOf(job)),
        policy_(*queue_.queue),
        mayPreempt_(mayPreempt) {}

  std::optional<Admission> run() const {
    const bool byRoom = site_.policy.flavors.front().hasTopology;
    GradedFlavor best = search(byRoom);
    if (best.grade.outcome == Outcome::Impossible) return std::nullopt;
    Admission& admission = best.admission;
    if (!best.shortPairs.empty()) {
      admission.victims = victimsFor({job_, queue_, admission.demand, best.shortPairs});
      if (admission.victims.empty()) return std::nullopt;
    }
    if (world_.without(admission.victims).hasRoom(job_, admission.flavor)) return admission;
    best = search(true);
    return best.grade.outcome == Outcome::Impossible ? std::nullopt : std::optional(best.admission);
  }

 private:
  // 5.3
  GradedFlavor search(bool byRoom) const {
    GradedFlavor best;
    for (int flavor = 0; flavor < std::ssize(site_.policy.flavors); ++flavor) {
      if (!job_.constraint.empty() && job_.constraint != site_.policy.flavors[flavor].name) continue;
      GradedFlavor graded = byRoom ? gradeWithRoom(flavor) : gradeByQuota(flavor);
      const auto [outcome, distance] = graded.grade;
      if ((outcome == Outcome::Fits ||
           (outcome > Outcome::Stuck && policy_.whenCanPreempt == Search::MayStopSearch)) &&
          (distance == 0 || policy_.whenCanBorrow == Search::MayStopSearch)) {
        return graded;
      }
      if (rank(graded.grade) > rank(best.grade)) best = std::move(graded);
    }
    return best;
  }

  std::array<int, 3> rank(Grade grade) const {
    const auto outcome = static_cast<int>(grade.outcome);
    if (grade.outcome <= Outcome::Stuck) return {outcome, -grade.distance};
    return policy_.preference == Preference::BorrowingOverPreemption
               ? std::array{2, outcome, -grade.distance}
               : std::array{2, -grade.distance, outcome};
  }

  GradedFlavor gradeByQuota(int flavor) const {
    GradedFlavor graded{{Outcome::Fits}, {&job_, flavor, site_.demandOf(job_, flavor)}};
    for (const auto& [pair, amount] : graded.admission.demand) {
      const Grade grade = gradePair(pair, amount);
      if (rank(grade) < rank(graded.grade)) graded.grade = grade;
      if (grade.outcome != Outcome::Fits) graded.shortPairs.push_back(pair);
      graded.admission.distance = std::max(graded.admission.distance, grade.distance);
    }
    return graded;
  }

  // 5.2
  Grade gradePair(Pair pair, Amount amount) const {
    if (amount > World(site_, world_.now).freeFor(job_, pair)) return {};
    const int distance = world_.distance(queue_, pair, amount);
    if (amount <= world_.freeFor(job_, pair)) return {Outcome::Fits, distance};
    if (amount > queue_.quotas[pair].nominal && distance == site_.root().height() &&
        policy_.borrowWithinCohort == Preempts::Never &&
        (site_.policy.fairStrategies.empty() || policy_.reclaimWithinCohort == Preempts::Never)) {
      return {};
    }
    const Demand alone{{pair, amount}};
    const Runs victims = victimsFor({job_, queue_, alone, {pair}});
    return victims.empty() ? Grade{Outcome::Stuck, distance} : gradeWithout(victims, alone);
  }

  // topology.md 7
  GradedFlavor gradeWithRoom(int flavor) const {
    GradedFlavor graded = gradeByQuota(flavor);
    Admission& admission = graded.admission;
    if (graded.grade.outcome == Outcome::Impossible) return {};
    if (graded.shortPairs.empty() && world_.hasRoom(job_, flavor)) return graded;
    admission.victims = victimsFor({job_, queue_, admission.demand, pairsOf(admission.demand), flavor});
    if (admission.victims.empty()) return {};
    const Grade grade = gradeWithout(admission.victims, admission.demand);
    admission.distance = grade.distance;
    return {grade, admission};
  }

  Grade gradeWithout(const Runs& victims, const Demand& demand) const {
    Grade grade{std::ranges::count(victims, &queue_, &Run::queue) > 0 ? Outcome::Preempts
                                                                      : Outcome::Reclaims};
    for (const auto& [pair, amount] : demand)
      grade.distance = std::max(grade.distance, world_.without(victims).distance(queue_, pair, amount));
    return grade;
  }

  Runs victimsFor(const Claim& claim) const { return mayPreempt_ ? searchAsKueue(world_, claim) : Runs(); }

  const World& world_;
  const Site& site_;
  const Job& job_;
  const Member& queue_;
  const ClusterQueue& policy_;
  bool mayPreempt_;
};

}  // namespace

// quota.md 8 allows another choice of flavors after a failed search. Ours is one that needs no victims.
std::optional<Admission> admit(const World& world, const Job& job) {
  if (world.site->demandOf(job, 0).empty())
    return world.hasRoom(job, kAnyFlavor) ? std::optional(Admission{&job}) : std::nullopt;
  std::optional<Admission> admission = FlavorSearch(world, job, true).run();
  return admission ? admission : FlavorSearch(world, job, false).run();
}

}  // namespace cohort::reference
