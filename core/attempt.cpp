#include "core/attempt.hpp"

#include <deque>

#include "core/victims/lost_work.hpp"
#include "core/victims/patience.hpp"

namespace cohort::core {
namespace {

// Each round learns of a larger demand or of a hold, so few are ever needed.
constexpr int kMostRounds = 32;
constexpr int kRoundsBeforeAllHolds = 3;

// Returns whether the job needs more than its flavors were chosen for.
bool raiseFloors(const Demand& expected, const Demand& real, Demand& floors) {
  const std::size_t before = floors.size();
  for (const Charge& each : real) {
    const auto known = std::ranges::find(expected, each.account, &Charge::account);
    if (known == expected.end() || known->amount < each.amount) floors.push_back(each);
  }
  return floors.size() > before;
}

// Victims that are about to end cost nothing, if the job may wait for them.
void economize(Cluster& cluster, Choice& choice) {
  const Settings& settings = cluster.policy.settings;
  Claim claim = choice.claim;
  claim.fit = choice.fit;
  if (settings.reclaimPatience > 0) {
    claim.only = [&](const Running& job) { return job.endTime <= claim.now + settings.reclaimPatience; };
    Victims ending = findVictims(cluster, claim);
    claim.only = nullptr;
    if (!ending.empty()) {
      choice.victims = std::move(ending);
      return;
    }
  }
  if (settings.victimOrder != VictimOrder::NewestFirst) {
    choice.victims = cheapestVictims(cluster, claim, std::move(choice.victims));
  }
}

void attemptAlternative(Cluster& cluster, Holds& holds, const Workload& workload,
                        const Alternative& alternative, Time now, Depth depth, Attempt& result) {
  Conditions conditions{now, depth != Depth::WithoutVictims && workload.queue->mayPreempt()};
  const bool mayBeHeld = holds.mayBind(workload, now);
  std::optional<Caps> caps;
  for (int round = 0; round < kMostRounds; ++round) {
    std::optional<Choice> choice = chooseFlavors(cluster, workload, alternative, conditions);
    if (!choice) break;
    const bool mayWait = mayNeedPatience(cluster, choice->claim, choice->victims);
    if (mayWait || (depth == Depth::Start && !choice->victims.empty())) economize(cluster, *choice);
    if (const Time until = mayWait ? patientUntil(choice->claim, choice->victims) : now; until > now) {
      result.patientUntil = std::min(result.patientUntil, until);
      // Until then it has the rights of a former victim, which displaces nobody by shares.
      Workload modest = workload;
      modest.preemptions = 1;
      return attemptAlternative(cluster, holds, modest, alternative, now, depth, result);
    }
    Admission admission{std::move(choice->claim.demand), choice->fit, choice->distance,
                        std::move(choice->victims)};
    if (mayBeHeld || !workload.kind->exactDemand) place(cluster, admission);
    if (!workload.kind->exactDemand) {
      Demand real = realDemand(cluster, workload, admission.demand, admission.footprint);
      if (raiseFloors(admission.demand, real, conditions.floors)) continue;
      admission.demand = std::move(real);
    }
    if (mayBeHeld) {
      if (!caps) caps.emplace(cluster);
      const Without victims(cluster, admission.victims, false);
      const Hold* broken = holds.enforce(workload, admission.demand, admission.footprint, conditions,
                                         round >= kRoundsBeforeAllHolds);
      if (broken != nullptr) {
        result.brokenHold = broken;
        continue;
      }
    }
    result.admission = std::move(admission);
    return;
  }
  result.floors = std::move(conditions.floors);
}

}  // namespace

// A job with alternatives takes one that is free before it preempts for any.
Attempt attempt(Cluster& cluster, Holds& holds, const Workload& workload, Time now, Depth depth) {
  ++cluster.attempts;
  ++cluster.effort;
  Attempt result;
  if (findUncovered(cluster, workload)) return result;
  const std::vector<Alternative>& alternatives = workload.kind->alternatives;
  for (const Alternative& alternative : alternatives) {
    attemptAlternative(cluster, holds, workload, alternative, now,
                       alternatives.size() > 1 ? Depth::WithoutVictims : depth, result);
    if (result.admission) return result;
  }
  if (alternatives.size() == 1 || depth == Depth::WithoutVictims) return result;
  for (const Alternative& alternative : alternatives) {
    if (!alternative.merelyPreferred)
      attemptAlternative(cluster, holds, workload, alternative, now, depth, result);
    if (result.admission) break;
  }
  return result;
}

void place(Cluster& cluster, Admission& admission) {
  if (!admission.footprint.empty()) return;
  std::optional<Gauges::DryRun> dryRun;
  if (!admission.victims.empty()) dryRun.emplace(cluster.gauges);
  const Without victims(cluster, admission.victims, true);
  admission.footprint = cluster.placer.place(admission.fit);
}

void grow(Cluster& cluster, Holds& holds, const Workload& workload, Time now, Admission& admission) {
  if (!admission.victims.empty()) return;
  const Count step = workload.kind->segment.size;
  Workload larger = workload;
  for (Count fits = workload.tasks / step, most = workload.maxTasks / step; fits < most;) {
    const Count middle = (fits + most + 1) / 2;
    larger.tasks = middle * step;
    if (Attempt result = attempt(cluster, holds, larger, now, Depth::WithoutVictims); result.admission) {
      admission = std::move(*result.admission);
      fits = middle;
    } else {
      most = middle - 1;
    }
  }
}

std::vector<Admission> attemptAll(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time now,
                                  Depth depth) {
  std::vector<Admission> admissions;
  admissions.reserve(parts.size());
  {
    const Caps caps(cluster);
    const std::vector<Amount> nothing(cluster.nodeTable.resources().size());
    std::deque<Without> victims;
    std::deque<WithDemand> demands;
    for (const Workload& part : parts) {
      Attempt result = attempt(cluster, holds, part, now, depth);
      if (!result.admission || part.queue->policy->stopPolicy != StopPolicy::None) break;
      Admission& admission = admissions.emplace_back(std::move(*result.admission));
      place(cluster, admission);
      victims.emplace_back(cluster, admission.victims, true);
      demands.emplace_back(admission.demand);
      for (const Allocation& allocation : admission.footprint)
        cluster.nodeTable.cap(allocation.leaf, nothing);
    }
  }
  if (admissions.size() < parts.size()) admissions.clear();
  return admissions;
}

}  // namespace cohort::core
