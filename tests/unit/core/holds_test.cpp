// Time limits: holds, backfill, forecasts and patience.
#include "tests/unit/core/scene.hpp"

namespace cohort {
namespace {

using TimeLimits = SceneTest;

TEST_F(TimeLimits, OnlyJobsThatEndInTimePassALargeOne) {
  addRack(2);
  addQueue("a", "a100: 16");
  run("a", {0}, {.gpus = 8, .limit = 600});
  submit("a", {.gpus = 8, .tasks = 2});
  submit("a", {.limit = 601});
  submit("a", {.gpus = 2, .limit = 600});
  EXPECT_EQ(plan(), "4 on n1");
  EXPECT_EQ(why(3), "CohortHeld: what it needs is held for job 2, due in 10 minutes");
  EXPECT_EQ(planner().holds().at(0).time, now + 600);
  pass(600);
  EXPECT_EQ(plan(), "2 on n0 n1");
}

TEST_F(TimeLimits, ALargeJobDoesNotStarveBehindBorrowers) {
  addRack(2);
  addQueue("owner", "a100: 16");
  addQueue("guest", "a100: 0");
  for (int i = 0; i < 100; ++i) submit("guest", {.gpus = 4, .limit = 100 + 10 * (i % 7)});
  plan();
  const JobId large = submit("owner", {.gpus = 8, .tasks = 2}).id;
  for (int step = 0; step < 13; ++step) {
    plan();
    pass(10);
  }
  plan();
  EXPECT_TRUE(jobs[large].running);
}

TEST_F(TimeLimits, ARackIsHeldAndTheOthersStayInUse) {
  addRack(2);
  addRack(2);
  addQueue("a", "a100: 16");
  addQueue("b", "a100: 16");
  run("b", {0}, {.limit = 900});
  run("b", {2}, {.limit = 300});
  submit("a", {.gpus = 8, .tasks = 2, .required = "level0"});
  submit("b", {.gpus = 7});
  submit("b", {.gpus = 7});
  EXPECT_EQ(plan(), "4 on n0; 5 on n1");
  pass(300);
  EXPECT_EQ(plan(), "3 on n2 n3");
}

TEST_F(TimeLimits, WhatAStrictHeadCannotUseYetIsLentToThoseItCanPreempt) {
  addRack(2);
  addQueue("owner", "a100: 16", std::string(kReclaims) + ", queueingStrategy: StrictFIFO");
  addQueue("guest", "a100: 0");
  run("owner", {0}, {.gpus = 8, .limit = 600});
  submit("owner", {.gpus = 8, .tasks = 2});
  submit("guest", {.gpus = 8});
  EXPECT_EQ(plan(), "3 on n1");
  pass(600);
  EXPECT_EQ(plan(), "2 on n0 n1 without 3");
}

TEST_F(TimeLimits, ATeamAtItsLimitHoldsItsOwnNodesAndNotIdleOnes) {
  addRack(4);
  addQueue("a", "a100: {nominalQuota: 16, borrowingLimit: 0}");
  addQueue("b", "a100: 16");
  run("a", {2, 3}, {.gpus = 8, .limit = 600});
  submit("a", {.gpus = 8, .tasks = 2});
  submit("b", {.gpus = 8, .tasks = 2});
  EXPECT_EQ(plan(), "3 on n0 n1");
}

TEST_F(TimeLimits, AHoldTakesTheNodeThatIsFreedLast) {
  addRack(2);
  addQueue("a", "a100: 8");
  addQueue("b", "a100: 8");
  run("a", {0}, {.gpus = 8, .limit = 600});
  run("a", {1}, {.gpus = 8, .limit = 9000});
  submit("a", {.gpus = 8});
  submit("b", {.gpus = 8});
  EXPECT_EQ(plan(), "");
  pass(600);
  EXPECT_EQ(plan(), "4 on n0");
}

TEST_F(TimeLimits, AHoldMovesUpWhenJobsEndEarlyAndGoesWithItsJob) {
  addRack(3);
  addQueue("a", "a100: 24");
  run("a", {0}, {.gpus = 8, .limit = 900});
  run("a", {1}, {.gpus = 8, .limit = 300});
  submit("a", {.gpus = 8, .tasks = 3});
  submit("a", {.gpus = 8});
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(planner().holds().at(0).time, now + 900);
  end(1);
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(planner().holds().at(0).time, now + 300);
  end(3);
  EXPECT_EQ(plan(), "4 on n0");
}

TEST_F(TimeLimits, AJobBeyondItsNominalQuotaHoldsButNotOneWithoutAnEndInSight) {
  addRack(3);
  addQueue("a", "a100: 8");
  addQueue("b", "a100: 16");
  run("a", {0}, {.gpus = 8, .limit = 600});
  run("b", {1}, {.gpus = 8});
  submit("a", {.gpus = 8, .tasks = 2});
  submit("b", {.gpus = 8, .tasks = 2});
  EXPECT_EQ(plan(), "");
  ASSERT_EQ(planner().holds().size(), 1);
  EXPECT_EQ(planner().holds()[0].job, 3);
}

TEST_F(TimeLimits, AForecastWaitsForQuotaThoughNodesAreIdle) {
  addRack(4);
  addQueue("a", "a100: 8");
  run("a", {0}, {.gpus = 4, .limit = 300});
  run("a", {0}, {.gpus = 4, .limit = 700});
  EXPECT_EQ(
      planner().forecast(Job{.id = 9, .variants = {{.queue = "a", .shape = {1, {{"gres/gpu", 6}}}}}})->time,
      now + 700);
  EXPECT_FALSE(
      planner().forecast(Job{.id = 9, .variants = {{.queue = "a", .shape = {2, {{"gres/gpu", 6}}}}}}));
}

TEST_F(TimeLimits, APatientOwnerWaitsForABorrowerThatIsAboutToEnd) {
  settings.reclaimPatience = 120;
  addRack(2);
  addQueue("owner", "a100: 16", kReclaims);
  addQueue("guest", "a100: 0");
  run("guest", {0}, {.gpus = 8, .limit = 3600}).startTime -= 3500;
  run("guest", {1}, {.gpus = 8, .limit = 3600});
  submit("owner", {.gpus = 8});
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "3 on n0 without ~1; 4 on n1 without 2");
}

}  // namespace
}  // namespace cohort
