// Each resource group gets the flavor that grades best by quota. Where that leaves the job without room, and
// from the start on flavors with a topology, the grades take room into account too.
#include "core/quota/flavors.hpp"

namespace cohort::core {
namespace {

enum class Outcome { Impossible, Stuck, Preempts, Reclaims, Fits };

struct Grade {
  Outcome outcome = Outcome::Impossible;
  int distance = 0;
};

// A graded option of one group, or a selection of options.
struct Graded {
  Grade grade;
  Choice choice;
  bool hasRoom = false;  // The choice is complete.
  const Option* option = nullptr;
};

// Whether any flavor that fits beats all that need victims, as it does by default.
bool fittingWins(const ClusterQueue& policy) {
  return policy.whenCanPreempt == Search::TryNextFlavor &&
         policy.preference == Preference::BorrowingOverPreemption;
}

class Chooser {
 public:
  Chooser(Cluster& cluster, const Workload& workload, const Alternative& alternative,
          const Conditions& conditions, bool mayPreempt)
      : cluster_(cluster),
        workload_(workload),
        policy_(*workload.queue->policy),
        conditions_(conditions),
        options_(cluster, workload, alternative, conditions.floors),
        mayPreempt_(mayPreempt) {}

  std::optional<Choice> choose() {
    if (conditions_.reach != Reach::Lawful) return chooseWithRoom();
    Choice choice{.claim = {.workload = &workload_, .now = conditions_.now}};
    FlavorOptions::Selection selection;
    for (const Group* group : options_.groups()) {
      Graded best = search(group->options, [&](const Option& option) { return gradeOption(*group, option); });
      if (best.hasRoom) return std::move(best.choice);
      if (best.grade.outcome == Outcome::Impossible) return std::nullopt;
      selection.push_back(best.option);
      append(choice, best.choice);
    }
    if (!choice.claim.shortPairs.empty()) {
      choice.victims = victimsFor(choice.claim);
      if (choice.victims.empty())
        return mayPreempt_ && searchesByNode(cluster_, workload_) ? chooseWithRoom() : std::nullopt;
    }
    choice.fit = options_.fit(selection);
    return hasRoomWithout(choice) ? choice : chooseWithRoom();
  }

 private:
  std::optional<Choice> chooseWithRoom() {
    Graded best = search(options_.selections(), [&](const FlavorOptions::Selection& each) {
      return gradeWithRoom(options_.demand(each), options_.fit(each));
    });
    return best.hasRoom ? std::optional(std::move(best.choice)) : std::nullopt;
  }

  static void append(Choice& whole, const Choice& part) {
    Claim& claim = whole.claim;
    claim.demand.insert(claim.demand.end(), part.claim.demand.begin(), part.claim.demand.end());
    claim.shortPairs.insert(claim.shortPairs.end(), part.claim.shortPairs.begin(),
                            part.claim.shortPairs.end());
    whole.distance = std::max(whole.distance, part.distance);
  }

  bool hasRoomWithout(const Choice& choice) {
    if (choice.victims.empty()) return cluster_.placer.hasRoom(choice.fit);
    const Gauges::DryRun dryRun(cluster_.gauges);
    const Without victims(cluster_, choice.victims, true);
    return cluster_.placer.hasRoom(choice.fit);
  }

  // Higher is better.
  std::tuple<int, int, int> rank(Grade grade) const {
    const auto outcome = static_cast<int>(grade.outcome);
    if (grade.outcome == Outcome::Impossible) return {0, 0, 0};
    if (grade.outcome == Outcome::Stuck) return {1, -grade.distance, 0};
    if (policy_.preference == Preference::BorrowingOverPreemption) return {2, outcome, -grade.distance};
    return {2, -grade.distance, outcome};
  }

  bool endsSearch(Grade grade) const {
    const bool mayStop = policy_.whenCanPreempt == Search::MayStopSearch;
    return (grade.outcome == Outcome::Fits || (mayStop && grade.outcome > Outcome::Stuck)) &&
           (grade.distance == 0 || policy_.whenCanBorrow == Search::MayStopSearch);
  }

  // Victims are not sought where they could not change the choice.
  template <typename Candidates, typename Grader>
  Graded search(const Candidates& candidates, Grader grader) {
    if (mayPreempt_ && fittingWins(policy_)) {
      mayPreempt_ = false;
      Graded best = scan(candidates, grader);
      mayPreempt_ = true;
      if (best.grade.outcome == Outcome::Fits) return best;
    }
    return scan(candidates, grader);
  }

  template <typename Candidates, typename Grader>
  Graded scan(const Candidates& candidates, Grader grader) {
    Graded best;
    for (const auto& candidate : candidates) {
      Graded graded = grader(candidate);
      if (endsSearch(graded.grade)) return graded;
      if (rank(graded.grade) > rank(best.grade)) best = std::move(graded);
    }
    return best;
  }

  Graded gradeOption(const Group& group, const Option& option) {
    if (!options_.suits(option)) return {};
    const bool withRoom = option.hasTopology && options_.groups().size() == 1;
    if (withRoom && !mayPreempt_ && !cluster_.placer.hasRoom(options_.fit(option))) return {};
    Demand demand;
    options_.addDemand(group, option, demand);
    Graded graded =
        withRoom ? gradeWithRoom(std::move(demand), options_.fit(option)) : gradeByQuota(std::move(demand));
    graded.option = &option;
    return graded;
  }

  Graded gradeByQuota(Demand demand) {
    if (!std::ranges::all_of(demand, [&](const Charge& each) { return isPossible(each); })) return {};
    Graded graded{.grade = {Outcome::Fits, 0}};
    for (const Charge& each : demand) {
      const Grade grade = gradePair(each);
      if (rank(grade) < rank(graded.grade)) graded.grade = grade;
      if (grade.outcome != Outcome::Fits) graded.choice.claim.shortPairs.push_back(each.account->pair);
      graded.choice.distance = std::max(graded.choice.distance, grade.distance);
    }
    graded.choice.claim.demand = std::move(demand);
    return graded;
  }

  Grade gradePair(const Charge& each) {
    const int distance = each.account->distance(each.amount);
    if (each.amount <= availableFor(workload_, *each.account)) return {Outcome::Fits, distance};
    if (!mayPreempt_) return {Outcome::Stuck, distance};
    const Claim claim{
        .workload = &workload_, .demand = {each}, .shortPairs = {each.account->pair}, .now = conditions_.now};
    const Victims victims = victimsFor(claim);
    return victims.empty() ? Grade{Outcome::Stuck, distance} : gradeVictims(claim.demand, victims);
  }

  Graded gradeWithRoom(Demand demand, const Fit& fit) {
    if (!std::ranges::all_of(demand, [&](const Charge& each) { return isPossible(each); })) return {};
    Choice choice{.claim = {.workload = &workload_,
                            .demand = std::move(demand),
                            .fit = fit,
                            .now = conditions_.now,
                            .reach = conditions_.reach,
                            .only = conditions_.only},
                  .fit = fit};
    Grade grade{Outcome::Fits, distanceOf(choice.claim.demand)};
    const auto isAvailable = [&](const Charge& each) {
      return each.amount <= availableFor(workload_, *each.account);
    };
    if (!std::ranges::all_of(choice.claim.demand, isAvailable) || !cluster_.placer.hasRoom(fit)) {
      if (!mayPreempt_ || !cluster_.placer.couldEverRun(fit)) return {};
      choice.claim.shortPairs = pairsOf(choice.claim.demand);
      choice.victims = victimsFor(choice.claim);

      if (choice.victims.empty()) return {};
      grade = gradeVictims(choice.claim.demand, choice.victims);
    }
    choice.distance = grade.distance;
    return {grade, std::move(choice), true};
  }

  Grade gradeVictims(const Demand& demand, const Victims& victims) {
    const bool ownVictim = std::ranges::count(victims, Cause::InClusterQueue, &Target::cause) > 0;
    const Without without(cluster_, victims, false);
    return {ownVictim ? Outcome::Preempts : Outcome::Reclaims, distanceOf(demand)};
  }

  // Whether the amount is free, or else is something that the job may seek victims for.
  bool isPossible(const Charge& each) const {
    const auto& [account, amount] = each;
    if (amount > ceilingFor(workload_, *account) ||
        std::ranges::count(conditions_.barred, account, &Bar::account) > 0)
      return false;
    return amount <= account->total || conditions_.reach == Reach::Anyone || policy_.userPreemption ||
           policy_.borrowWithinCohort != Preempts::Never ||
           (cluster_.sharesFairly() && policy_.reclaimWithinCohort != Preempts::Never) ||
           amount <= account->free() || account->source(amount).parent != nullptr;
  }

  Victims victimsFor(const Claim& claim) { return mayPreempt_ ? findVictims(cluster_, claim) : Victims(); }

  Cluster& cluster_;
  const Workload& workload_;
  const ClusterQueue& policy_;
  const Conditions& conditions_;
  const FlavorOptions options_;
  bool mayPreempt_;
};

}  // namespace

std::optional<Choice> chooseFlavors(Cluster& cluster, const Workload& workload,
                                    const Alternative& alternative, const Conditions& conditions) {
  if (auto choice = Chooser(cluster, workload, alternative, conditions, conditions.mayPreempt).choose())
    return choice;
  // A flavor that promised victims for each resource alone may have none for all of them together.
  if (!conditions.mayPreempt || fittingWins(*workload.queue->policy)) return std::nullopt;
  return Chooser(cluster, workload, alternative, conditions, false).choose();
}

}  // namespace cohort::core
