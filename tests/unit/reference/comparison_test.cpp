// The real planner against the reference, on seeded random clusters in which jobs come and go.
#include <set>

#include "tests/unit/core/random_scene.hpp"
#include "tests/unit/reference/planner.hpp"

namespace cohort::reference {
namespace {

std::string describe(JobId job, int flavor, const Runs& victims) {
  std::set<JobId> ids;
  for (const Run* run : victims) ids.insert(run->job.id);
  return std::to_string(job) + " in flavor " + std::to_string(flavor) + " without " +
         testing::PrintToString(ids);
}

std::string describe(const std::optional<Admission>& admission) {
  return admission ? describe(admission->job->id, admission->flavor, admission->victims) : "nothing";
}

int flavorOf(const Planner& reference, const Start& start) {
  return start.flavors.empty() ? kAnyFlavor : reference.world().site->flavorOf(start.holdings.at(0).node);
}

std::string describe(const Planner& reference, const Start* start) {
  return start == nullptr ? "nothing"
                          : describe(start->job, flavorOf(reference, *start), reference.victimsOf(*start));
}

Claim claimOf(const Site& site, const Job& job, int flavor) {
  const Demand demand = site.demandOf(job, flavor);
  return {job, site.queueOf(job), demand, pairsOf(demand), flavor};
}

bool fitsAsPlaced(const Planner& reference, const Start& start, const Runs& victims) {
  const World world = reference.world().without(victims);
  const Job& job = reference.pending(start.job);
  const int flavor = flavorOf(reference, start);
  const Claim claim = claimOf(*world.site, job, flavor);
  Count tasks = 0;
  for (const Holding& each : start.holdings)
    tasks += std::min(each.tasks, world.room(job, flavor, each.node));
  return tasks == job.variant().shape.tasks && claim.isMet(world.with(claim.queue, claim.demand));
}

class Reference : public testing::Test {
 protected:
  // Shows `check` each start, and then null where the real planner has found no more.
  using Check = std::function<void(RandomScene& scene, const Planner& reference, const Start* start)>;

  void compare(unsigned seeds, Features features, std::size_t startsAtOnce, const Check& check) {
    History history;
    forRandomScenes(seeds, features, [&](RandomScene& scene) {
      if (scene.steps() == 1) history = {};
      if (features.teams) Planner(scene.parsed(), scene.fabric, scene.state(), history).rememberUsers();
      for (int round = 0; !HasFailure(); ++round) {
        Planner reference(scene.parsed(), scene.fabric, scene.state(), history);
        scene.plan(startsAtOnce);
        follow(scene, reference, check);
        if (scene.lastPlan.starts.size() < startsAtOnce) check(scene, reference, nullptr);
        if (scene.lastPlan.starts.empty() || round == kMostRounds)
          return reference.rememberShares(RandomScene::kSampleTime);
      }
    });
  }

  int withVictims = 0;

 private:
  static constexpr int kMostRounds = 100;

  void follow(RandomScene& scene, Planner& reference, const Check& check) {
    for (const Start& start : scene.lastPlan.starts) {
      SCOPED_TRACE(describe(reference, &start));
      EXPECT_TRUE(fitsAsPlaced(reference, start, reference.victimsOf(start)));
      if (!HasFailure()) check(scene, reference, &start);
      reference.carryOut(start);
      withVictims += start.victims.empty() ? 0 : 1;
      // The reference does not know the rule for jobs that have been preempted many times, without which
      // some trade places for ever.
      for (const Victim& victim : start.victims) scene.jobs.at(victim.job).preemptions = 1;
    }
  }
};

void expectTheSame(RandomScene& /*scene*/, const Planner& reference, const Start* start) {
  EXPECT_EQ(describe(reference, start), describe(reference.next()));
}

TEST_F(Reference, AdmitsAlike) { compare(15, {.cpuQuotas = true, .guests = true}, SIZE_MAX, expectTheSame); }

TEST_F(Reference, PreemptsAlikeUnderNewestFirst) {
  compare(25, {.orders = {VictimOrder::NewestFirst}, .cpuQuotas = true}, SIZE_MAX, expectTheSame);
  EXPECT_GT(withVictims, 100);
}

TEST_F(Reference, DecidesAlikeWithHistoriesUsersAndLoans) {
  compare(20, {.orders = {VictimOrder::NewestFirst}, .teams = true}, SIZE_MAX, expectTheSame);
  EXPECT_GT(withVictims, 100);
}

void expectLawfulAndNeeded(const Planner& reference, const Start& start) {
  const World& world = reference.world();
  const Claim claim = claimOf(*world.site, reference.pending(start.job), flavorOf(reference, start));
  const Runs victims = reference.victimsOf(start);
  // Kueue's search by shares may spare a job of the claimant's own by which it had come to its share.
  const auto isKueues = [&](const Claim& each) {
    return std::ranges::is_permutation(searchAsKueue(world, each), victims);
  };
  EXPECT_TRUE(isLawful(world, claim, victims) ||
              (std::ranges::count(start.victims, Cause::InCohortFairSharing, &Victim::cause) > 0 &&
               (isKueues(claim) || isKueues({claim.job, claim.queue, claim.demand, claim.shortPairs}))));
  for (const Run* spared : victims) {
    Runs others = victims;
    std::erase(others, spared);
    EXPECT_FALSE(fitsAsPlaced(reference, start, others) && isLawful(world, claim, others))
        << "job " << spared->job.id << " could be spared";
  }
  const auto lowest =
      world.site->policy.admissionFairSharing ? std::nullopt : lowestLawfulPriority(world, claim, false);
  for (const Run* victim : victims) EXPECT_LE(victim->priority(), lowest.value_or(INT64_MAX));
}

void expectNoOwnerWaitsInVain(const Planner& reference) {
  const World& world = reference.world();
  for (const Job* job : reference.eligible()) {
    for (int flavor = 0; flavor < std::ssize(world.site->policy.flavors); ++flavor) {
      const Claim claim = claimOf(*world.site, *job, flavor);
      const World withJob = world.with(claim.queue, claim.demand);
      const bool isOwner = std::ranges::any_of(world.site->members, [&](const Member& other) {
        return other.parent == &world.site->root() && claim.isOwnerToward(withJob, other);
      });
      if (claim.demand.empty() || !isOwner || claim.queue.queue->reclaimWithinCohort == Preempts::Never)
        continue;
      EXPECT_FALSE(lowestLawfulPriority(world, claim, true)) << "job " << job->id << " in flavor " << flavor;
    }
  }
}

TEST_F(Reference, TheSearchByNodeFindsWhatAnExhaustiveOneFinds) {
  for (const bool teams : {false, true}) {
    const Features features{.orders = {VictimOrder::LeastLostWork, VictimOrder::LeastDisruption},
                            .guests = true,
                            .teams = teams,
                            .userPreemption = teams};
    compare(20, features, SIZE_MAX, [](RandomScene& scene, const Planner& reference, const Start* start) {
      if (start != nullptr) return start->victims.empty() ? void() : expectLawfulAndNeeded(reference, *start);
      expectNoOwnerWaitsInVain(reference);
      // Under the other order, borrowers have patience.
      if (scene.settings.victimOrder == VictimOrder::LeastLostWork) {
        EXPECT_EQ(describe(reference.next()), "nothing");
      }
    });
  }
  EXPECT_GT(withVictims, 100);
}

// On a crowded cluster whose clock stands still no round comes, so only blockers wake jobs.
TEST_F(Reference, NoWakeUpIsMissed) {
  for (const bool cpuQuotas : {false, true}) {
    const Features features{
        .orders = {VictimOrder::LeastLostWork}, .cpuQuotas = cpuQuotas, .guests = true, .crowded = true};
    compare(8, features, SIZE_MAX, [&](RandomScene& /*scene*/, const Planner& reference, const Start* start) {
      if (start != nullptr) return;
      if (!cpuQuotas) expectNoOwnerWaitsInVain(reference);
      for (const Job* job : reference.eligible()) {
        const std::optional<Admission> admission = admit(reference.world(), *job);
        EXPECT_FALSE(admission && admission->victims.empty()) << describe(admission);
      }
    });
  }
  EXPECT_GT(withVictims, 50);
}

bool endsBeforeAll(const std::vector<Forecast>& holds, const Job& job, Time now) {
  return std::ranges::all_of(
      holds, [&](const Forecast& hold) { return now + job.variant().timeLimit <= hold.time; });
}

// A later job of the holder's queue, or a borrower where the holder is an owner, must not delay it.
void expectNoHolderDelayed(const Planner& reference, const Start& start, const std::vector<Forecast>& holds) {
  const World& world = reference.world();
  const Job& job = reference.pending(start.job);
  const Claim claim = claimOf(*world.site, job, flavorOf(reference, start));
  Run run{job, &claim.queue, claim.demand};
  run.job.startTime = world.now;
  run.job.holdings = start.holdings;
  for (const Forecast& hold : holds) {
    const Job& holder = reference.pending(hold.job);
    const Claim held = claimOf(*world.site, holder, world.site->flavorOf(hold.nodes.at(0)));
    const World then = world.at(hold.time).with(held.queue, held.demand);
    const std::vector<const Job*> backlog = reference.backlog(held.queue);
    const bool binds =
        &held.queue == &claim.queue
            ? std::ranges::find(backlog, &holder) < std::ranges::find(backlog, &job)
            : !then.isOver(held.queue, held.shortPairs) &&
                  !claim.isOwnerToward(world.without(reference.victimsOf(start)).with(run), held.queue);
    if (!binds || run.end() <= hold.time || held.isAllowedByPolicy(run) || !held.isMet(then)) continue;

    Count room = 0;
    for (const NodeId node : hold.nodes) room += then.room(holder, *held.roomIn, node);
    if (room < holder.variant().shape.tasks) continue;  // It counts on victims, or an owner has come first.
    EXPECT_TRUE(held.isMet(then.with(run)))
        << "on " << start.holdings[0].node << " it delays job " << hold.job << ", which holds "
        << testing::PrintToString(hold.nodes) << " in " << hold.time - world.now << " s";
  }
}

// guarantee.md 5.1. Holds can only put one another off, so a single one begins exactly as forecast.
void expectFirstJobsToHold(const Planner& reference, const std::vector<Forecast>& holds) {
  const World empty(*reference.world().site, reference.world().now);
  for (const Member& queue : empty.site->members) {
    const std::vector<const Job*> backlog = reference.backlog(queue);
    const auto first =
        std::ranges::find_if(backlog, [&](const Job* job) { return admit(empty, *job).has_value(); });
    if (first == backlog.end() || (queue.queue->strictFifo && first != backlog.begin())) continue;
    const auto hold = std::ranges::find(holds, (*first)->id, &Forecast::job);
    ASSERT_NE(hold, holds.end()) << "job " << (*first)->id << " has no hold";
    Job onOwnQuota = **first;
    onOwnQuota.neverBorrows = true;
    const Time expected = reference.forecast(admit(empty, onOwnQuota) ? onOwnQuota : **first);
    EXPECT_TRUE(holds.size() > 1 || hold->time == expected) << hold->time << " instead of " << expected;
  }
}

TEST_F(Reference, HoldsKeepBackOnlyJobsThatWouldOutlastThem) {
  int keptBack = 0;

  for (const std::vector<VictimOrder>& orders : {std::vector<VictimOrder>(), {VictimOrder::NewestFirst}}) {
    compare(15, {.orders = orders, .timeLimits = true}, 1,
            [&](RandomScene& scene, const Planner& reference, const Start* start) {
              const std::vector<Forecast> holds = scene.planner().holds();

              const auto isUnbound = [&](const Job* job) { return endsBeforeAll(holds, *job, scene.now); };
              std::vector<const Job*> startable = reference.eligible();
              std::erase_if(startable, [&](const Job* job) { return !admit(reference.world(), *job); });
              if (start == nullptr) {
                EXPECT_TRUE(std::ranges::none_of(startable, isUnbound));
                expectFirstJobsToHold(reference, holds);
                keptBack += static_cast<int>(startable.size());
              } else if (startable.size() == 1 && isUnbound(startable[0])) {
                expectTheSame(scene, reference, start);
              } else {
                expectNoHolderDelayed(reference, *start, holds);
              }
            });
  }
  EXPECT_GT(keptBack, 100);
}

}  // namespace
}  // namespace cohort::reference
