// guarantee.md: who is an owner, whom it may take, and who holds what.
#include "tests/unit/core/scene.hpp"

namespace cohort {
namespace {

class Guarantee : public SceneTest {
 protected:
  Guarantee() { settings = {}; }

  void addOwnerAndGuest(int gpus) {
    addQueue("owner", "a100: " + std::to_string(gpus), kReclaims);
    addQueue("guest", "a100: 0");
  }

  // Two teams of one node each, whose small jobs lie on both nodes.
  void scatterWithinQuota() {
    addRack(2);
    for (const char* team : {"a", "b"}) addQueue(team, "a100: 8", kReclaims);
    run("b", {0});
    run("b", {1}).startTime -= kHour;
    submit("a", {.gpus = 8});
  }
};

TEST_F(Guarantee, AnOwnerClearsANodeThoughTheNewestJobsLieOneOnEach) {
  addRack(3);
  addQueue("owner", "a100: 8", kReclaims);
  addQueue("other", "a100: 16");
  for (NodeId node = 0; node < 3; ++node) run("other", {node}, {.gpus = 4}).startTime -= kHour + node;
  for (NodeId node = 0; node < 3; ++node) run("other", {node}, {.gpus = 4});
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "7 on n0 without 1 4");
}

TEST_F(Guarantee, NobodyIsPreemptedIfNoLawfulSetMakesRoom) {
  scatterWithinQuota();
  EXPECT_EQ(plan(), "");
}

TEST_F(Guarantee, AJobThatCanBeRequeuedGoesFirstHoweverDear) {
  addRack(2);
  addOwnerAndGuest(16);
  run("guest", {0}, {.gpus = 8}).requeueable = false;
  run("guest", {1}, {.gpus = 8}).startTime -= 20 * kHour;
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "3 on n1 without 2");
}

TEST_F(Guarantee, HavingBeenPreemptedCostsAnOwnerNothing) {
  shareFairly();
  addRack(1);
  addOwnerAndGuest(8);
  run("guest", {0}, {.gpus = 8}).preemptions = 50;
  submit("owner", {.gpus = 8}).preemptions = 50;
  EXPECT_EQ(plan(), "2 on n0 without 1");
}

TEST_F(Guarantee, AJobWithoutGpusIsAGuestUnlessGuestsAreProtected) {
  addRack(1);
  addOwnerAndGuest(8);
  run("guest", {0}, {.gpus = 0, .cpus = 32});
  submit("owner");
  settings.guestsAreProtected = true;
  EXPECT_EQ(plan(), "");
  settings.guestsAreProtected = false;
  restart();
  EXPECT_EQ(plan(), "2 on n0 without 1");
  EXPECT_EQ(lastPlan.starts.at(0).victims.at(0).cause, Cause::GuestOnOwnersNodes);
}

TEST_F(Guarantee, AGpuWithAShardInUseIsNotFree) {
  addRack(1);
  nodes[0].resources["gres/shard"] = 32;
  addOwnerAndGuest(8);
  run("guest", {0}, {.gpus = 0}).variant().shape.perTask["gres/shard"] = 1;
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "2 on n0 without 1");
}

TEST_F(Guarantee, ABorrowerOfAnOverlappingFlavorGivesWay) {
  addRack(1);
  addManifest("ResourceFlavor", "any", "{}");
  addQueue("owner", "a100: 8", kReclaims);
  addQueue("lender", "any: 8");
  addQueue("guest", "any: 0");
  run("guest", {0}, {.gpus = 8});
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "2 on n0 without 1");
}

TEST_F(Guarantee, AllPartsOfAHeterogeneousVictimArePriced) {
  addRack(3);
  addOwnerAndGuest(24);
  for (NodeId node = 0; node < 3; ++node)
    run("guest", {node}, {.gpus = 8}).startTime -= (2 + node / 2) * kHour;
  jobs[1].leader = jobs[2].leader = 1;
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "4 on n2 without 3");
}

TEST_F(Guarantee, AMinRuntimeProtectsForThatLong) {
  settings.minRuntime["guest"] = 600;
  addRack(1);
  addOwnerAndGuest(8);
  run("guest", {0}, {.gpus = 8});
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "");
  pass(600);
  EXPECT_EQ(plan(), "2 on n0 without 1");
}

TEST_F(Guarantee, WhatIsBorrowedInAReservationCostsNeitherOwnerNorBorrower) {
  addRack(2);
  addOwnerAndGuest(8);
  run("guest", {1}, {.gpus = 8}).variant().reservation = "class";
  submit("owner", {.gpus = 8}).variant().allowedNodes = std::make_shared<NodeSet>(NodeSet{true, false});
  EXPECT_EQ(plan(), "2 on n0");
  EXPECT_TRUE(planner().borrows(1));
}

TEST_F(Guarantee, ARunningJobIsChargedForTheNodesThatItIsOn) {
  addRack(1, "a100");
  addRack(1, "h100");
  addQueue("team", "a100: 8, h100: 8");
  run("team", {1}, {.gpus = 8}).flavors = {{"gres/gpu", "a100"}};
  EXPECT_EQ(planner().charges(1), (std::vector<Charged>{{"h100", "gres/gpu", 8}}));
}

TEST_F(Guarantee, ACompletingNodeIsNoRoom) {
  addRack(2);
  addOwnerAndGuest(16);
  nodes[0].state = NodeState::Completing;
  run("guest", {1}, {.gpus = 8});
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "2 on n1 without 1");
}

TEST_F(Guarantee, AnOwnerOfANodeMovesASpreadQueueWhichStartsAgainAtOnce) {
  settings.guaranteeLevel = "node";
  scatterWithinQuota();
  EXPECT_EQ(plan(), "3 on n0 without 1");
  EXPECT_EQ(plan(), "1 on n1");
}

TEST_F(Guarantee, AJobThatCannotBeRequeuedIsNotMoved) {
  settings.guaranteeLevel = "node";
  scatterWithinQuota();
  jobs[1].requeueable = false;
  EXPECT_EQ(plan(), "3 on n1 without 2");
}

TEST_F(Guarantee, PlacementKeepsAQueueOnItsNodes) {
  settings.guaranteeLevel = "node";
  addRack(2);
  for (const char* team : {"a", "b"}) addQueue(team, "a100: 8", kReclaims);
  run("a", {0}, {.gpus = 7});
  run("b", {1});
  submit("b");
  EXPECT_EQ(plan(), "3 on n1");
}

TEST_F(Guarantee, WithoutTimeLimitsTheFirstJobHoldsAfterAnHour) {
  addRack(2);
  addQueue("team", "a100: 16");
  run("team", {0});
  submit("team", {.gpus = 8, .tasks = 2}).submitTime = now;
  submit("team").submitTime = now;
  EXPECT_EQ(plan(), "3 on n0");
  pass(kHour);
  submit("team").submitTime = now;
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(why(4), "CohortHeld: what it needs is held for job 2, which has waited longer");
  for (const JobId job : {1, 3}) end(job);
  EXPECT_EQ(plan(), "2 on n0 n1");
}

TEST_F(Guarantee, AJobThatCanNeverRunTakesNoHoldAway) {
  addRack(2);
  addQueue("team", "a100: 16");
  run("team", {0}, {.limit = 600});
  submit("team", {.gpus = 8, .tasks = 3});
  submit("team", {.gpus = 8, .tasks = 2});
  submit("team", {.limit = 601});
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(planner().holds().at(0).job, 3);
}

TEST_F(Guarantee, ABorrowersHoldBindsNoOwnerOfAnotherQueue) {
  addRack(2);
  addOwnerAndGuest(16);
  run("guest", {0}, {.limit = 600});
  submit("guest", {.gpus = 8, .tasks = 2});
  submit("guest", {.limit = 700});
  EXPECT_EQ(plan(), "");
  submit("owner", {.limit = 601});
  EXPECT_EQ(plan(), "4 on n0");
}

}  // namespace
}  // namespace cohort
