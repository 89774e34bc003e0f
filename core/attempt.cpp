#include "core/attempt.hpp"

#include <deque>
#include <numeric>
#include <set>

#include "core/quota/charge.hpp"
#include "core/victims/patience.hpp"
#include "core/victims/rights.hpp"

namespace cohort::core {
namespace {

// Each round learns of a larger demand or of a hold, so few are ever needed.
constexpr int kMostRounds = 32;
constexpr int kRoundsBeforeAllHolds = 3;
constexpr std::size_t kMostOrders = 4;  // In which the parts of a heterogeneous job choose their nodes.

// Returns whether the job needs more than its flavors were chosen for.
bool raiseFloors(const Demand& expected, const Demand& real, Demand& floors) {
  const std::size_t before = floors.size();
  for (const Charge& each : real) {
    const auto known = std::ranges::find(expected, each.account, &Charge::account);
    if (known == expected.end() || known->amount < each.amount) floors.push_back(each);
  }
  return floors.size() > before;
}

class Attempter {
 public:
  Attempter(Cluster& cluster, Holds& holds, const Workload& workload, Time now, Depth depth,
            const JobFilter& only)
      : cluster_(cluster), holds_(holds), workload_(workload), now_(now), depth_(depth), only_(only) {}

  // A job takes an alternative that is free before it preempts for any, and a lawful victim before it
  // displaces one.
  Attempt run() {
    const bool preempts = depth_ != Depth::WithoutVictims && mayPreempt(workload_);
    const bool displaces = preempts && !cluster_.domainOwners.empty();
    if (depth_ == Depth::Outwaiting) {
      tryEach(Reach::Anyone);
    } else if (!preempts) {
      tryEach(std::nullopt);
    } else if ((workload_.kind->alternatives.size() == 1 || !tryEach(std::nullopt)) &&
               !tryEach(Reach::Lawful) && displaces) {
      tryEach(Reach::SpreadQueues);
    }
    return std::move(result_);
  }

 private:
  bool tryEach(std::optional<Reach> reach) {
    return std::ranges::any_of(workload_.kind->alternatives, [&](const Alternative& each) {
      return !(reach && each.merelyPreferred) && tryOne(each, {.now = now_,
                                                               .mayPreempt = reach.has_value(),
                                                               .reach = reach.value_or(Reach::Lawful),
                                                               .only = only_});
    });
  }

  bool tryOne(const Alternative& alternative, Conditions conditions) {
    std::optional<Caps> caps;
    for (int round = 0; round < kMostRounds; ++round) {
      std::optional<Admission> admission = choose(alternative, conditions);
      if (!admission) break;
      if (!isChargedAsChosen(*admission, conditions.floors)) continue;
      if (holds_.mayBind(workload_, now_)) {
        place(cluster_, *admission);
        if (!caps) caps.emplace(cluster_);
        if (breaksAHold(*admission, conditions, round >= kRoundsBeforeAllHolds)) continue;
      }
      // Two spread queues could otherwise displace each other for ever.
      if (conditions.reach == Reach::SpreadQueues && isWeary(workload_) && spreadsItsQueue(*admission)) break;
      result_.admission = std::move(admission);
      return true;
    }
    result_.floors = std::move(conditions.floors);
    std::ranges::copy(conditions.barred, std::back_inserter(result_.barred));
    return false;
  }

  std::optional<Admission> choose(const Alternative& alternative, const Conditions& conditions) {
    std::optional<Choice> choice = chooseFlavors(cluster_, workload_, alternative, conditions);
    if (!choice) return std::nullopt;
    Claim& claim = choice->claim;
    claim.fit = choice->fit;
    const bool mayWait = mayNeedPatience(cluster_, claim, choice->victims);
    if ((mayWait && patientUntil(claim, choice->victims) > now_) ||
        (depth_ >= Depth::Start && !only_ && !choice->victims.empty())) {
      choice->victims = cheapestVictims(cluster_, claim, std::move(choice->victims));
    }
    if (const Time until = mayWait ? patientUntil(claim, choice->victims) : now_; until > now_) {
      result_.patientUntil = std::min(result_.patientUntil, until);
      // Until then it has the rights of a former victim, which displaces nobody by shares.
      workload_.preemptions = 1;
      return choose(alternative, conditions);
    }
    return Admission{std::move(claim.demand), choice->fit, choice->distance, std::move(choice->victims)};
  }

  // What a job gets can depend on its nodes, as with whole cores and --exclusive.
  bool isChargedAsChosen(Admission& admission, Demand& floors) {
    if (workload_.kind->exactDemand) return true;
    place(cluster_, admission);
    Demand real = chargeOf(cluster_, workload_, admission.demand, admission.footprint);
    if (raiseFloors(admission.demand, real, floors)) return false;
    admission.demand = std::move(real);
    return true;
  }

  bool spreadsItsQueue(Admission& admission) {
    place(cluster_, admission);
    const Without victims(cluster_, admission.victims, false);
    const OwnedDomains* home = cluster_.domainOwners.of(admission.demand);
    std::set<DomainId> opened;
    for (const Allocation& each : admission.footprint) {
      if (home != nullptr && !home->isInUse(each.leaf)) opened.insert(home->domainOf(each.leaf));
    }
    return home != nullptr && home->isSpread(std::ssize(opened));
  }

  bool breaksAHold(const Admission& admission, Conditions& conditions, bool thorough) {
    const Without victims(cluster_, admission.victims, false);
    const Hold* broken =
        holds_.enforce(workload_, admission.demand, admission.footprint, conditions, thorough);
    if (broken != nullptr) result_.brokenHold = broken;
    return broken != nullptr;
  }

  Cluster& cluster_;
  Holds& holds_;
  Workload workload_;
  Time now_;
  Depth depth_;
  const JobFilter& only_;
  Attempt result_;
};

// In the first of its ways that needs no victims, or else in the first that has some.
std::optional<Admission> attemptPart(Cluster& cluster, Holds& holds, const Workload& part, Time now,
                                     Depth depth, const JobFilter& only) {
  std::optional<Admission> best = attempt(cluster, holds, part, now, depth, only).admission;
  if (part.others == nullptr) return best;
  for (const Workload& other : *part.others) {
    if (best && best->victims.empty()) break;
    std::optional<Admission> found =
        attempt(cluster, holds, other, now, best ? Depth::WithoutVictims : depth, only).admission;
    if (!found) continue;
    found->other = &other;
    best = std::move(found);
  }
  return best;
}

bool hasPreferredNodes(const Admission& admission) {
  return admission.fit.alternative->merelyPreferred && admission.fit.alternative->cellLevel == 0;
}

// The admission of the largest size above `fits`, if there is one, by bisection. As in Slurm, a job does not
// grow beyond the nodes of its --prefer.
template <typename Resized>
void growTo(Cluster& cluster, Holds& holds, Time now, Count fits, Count most, Resized resized,
            Admission& admission) {
  while (fits < most) {
    const Count middle = (fits + most + 1) / 2;
    const Workload larger = resized(middle);
    Attempt result = attempt(cluster, holds, larger, now, Depth::WithoutVictims);
    if (result.admission && (hasPreferredNodes(*result.admission) || !hasPreferredNodes(admission))) {
      place(cluster, admission = std::move(*result.admission));
      fits = middle;
    } else {
      most = middle - 1;
    }
  }
}

void growPart(Cluster& cluster, Holds& holds, const Workload& workload, Time now, Admission& admission) {
  const Count step = workload.kind->segment.size;
  const auto withTasks = [&](Count steps) {
    Workload larger = workload;
    larger.tasks = steps * step;
    return larger;
  };
  const auto withNodes = [&](Count nodes) {
    Workload wider = workload;
    wider.kind = std::make_shared<Kind>(workload.kind->spreadOver(nodes));
    return wider;
  };
  growTo(cluster, holds, now, workload.tasks / step, workload.maxTasks / step, withTasks, admission);
  growTo(cluster, holds, now, std::ssize(admission.footprint), workload.wantedNodes, withNodes, admission);
}

}  // namespace

Attempt attempt(Cluster& cluster, Holds& holds, const Workload& workload, Time now, Depth depth,
                const JobFilter& only) {
  ++cluster.attempts;

  return workload.isStopped() || findUncovered(cluster, workload)
             ? Attempt()
             : Attempter(cluster, holds, workload, now, depth, only).run();
}

// A part that finds the nodes it needs taken by another goes first in the next round.
std::vector<Admission> attemptAll(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time now,
                                  Depth depth, const JobFilter& only) {
  std::vector<Admission> admissions(parts.size());
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  const std::vector<Amount> nothing(cluster.nodeTable.resources().size());
  for (std::size_t round = 0; round < std::min<std::size_t>(parts.size(), kMostOrders); ++round) {
    const Caps caps(cluster);
    std::deque<Without> victims;
    std::deque<WithDemand> demands;
    const auto failed = std::ranges::find_if(order, [&](std::size_t part) {
      std::optional<Admission> found = attemptPart(cluster, holds, parts[part], now, depth, only);
      if (!found) return true;
      Admission& admission = admissions[part] = std::move(*found);
      place(cluster, admission);
      victims.emplace_back(cluster, admission.victims, true);
      demands.emplace_back(admission.demand);
      for (const Allocation& allocation : admission.footprint)
        cluster.nodeTable.cap(allocation.leaf, nothing);
      return false;
    });
    // A copy, since the scopes above still refer to these.
    if (failed == order.end()) return {admissions.begin(), admissions.end()};
    if (failed == order.begin()) break;
    std::rotate(order.begin(), failed, failed + 1);
  }
  return {};
}

void place(Cluster& cluster, Admission& admission) {
  if (!admission.footprint.empty()) return;
  std::optional<Gauges::DryRun> dryRun;
  if (!admission.victims.empty()) dryRun.emplace(cluster.gauges);
  const Without victims(cluster, admission.victims, true);
  admission.footprint = cluster.placer.place(admission.fit, cluster.domainOwners.of(admission.demand));
}

void grow(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time now,
          std::span<Admission> admissions) {
  for (Admission& admission : admissions) place(cluster, admission);
  if (std::ranges::any_of(admissions, [](const Admission& each) { return !each.victims.empty(); })) return;
  if (parts.size() == 1) return growPart(cluster, holds, parts[0], now, admissions[0]);
  const std::vector<Amount> nothing(cluster.nodeTable.resources().size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (parts[part].maxTasks == 0 && parts[part].wantedNodes == 0) continue;
    const Caps caps(cluster);
    std::deque<WithDemand> demands;
    for (const Admission& other : admissions) {
      if (&other == &admissions[part]) continue;
      demands.emplace_back(other.demand);
      for (const Allocation& allocation : other.footprint) cluster.nodeTable.cap(allocation.leaf, nothing);
    }
    growPart(cluster, holds, parts[part], now, admissions[part]);
  }
}

}  // namespace cohort::core
