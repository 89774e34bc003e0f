// The victim orders that weigh what a preemption destroys.
#include "tests/unit/core/scene.hpp"

namespace cohort {
namespace {

class LostWork : public SceneTest {
 protected:
  LostWork() { shareFairly(); }

  void runFor(Time seconds, const std::string& queue, const std::vector<NodeId>& on, Wish wish) {
    run(queue, on, wish).startTime = now - seconds;
  }

  // What the order would decide, leaving the scene as it is.
  std::string under(VictimOrder order) {
    const auto before = jobs;
    settings.victimOrder = order;
    std::string decided = plan();
    jobs = before;
    restart();
    return decided;
  }
};

TEST_F(LostWork, ASmallJobDoesNotCostAHugeOneItsWork) {
  addRack(5);
  addQueue("owner", "a100: 40", kReclaims);
  addQueue("guest", "a100: 0");
  runFor(20 * kHour, "guest", {0, 1, 2, 3}, {.gpus = 8});
  runFor(21 * kHour, "guest", {4}, {.gpus = 8});
  submit("owner");
  EXPECT_EQ(under(VictimOrder::NewestFirst), "3 on n0 without 1");
  EXPECT_EQ(under(VictimOrder::LeastLostWork), "3 on n4 without 2");
  EXPECT_EQ(under(VictimOrder::LeastDisruption), "3 on n4 without 2");
}

TEST_F(LostWork, ALowerPriorityGoesFirstHoweverDear) {
  addRack(2);
  addQueue("owner", "a100: 16", kReclaims);
  addQueue("guest", "a100: 0");
  runFor(20 * kHour, "guest", {0}, {.gpus = 8});
  runFor(5, "guest", {1}, {.gpus = 8, .priority = 1});
  submit("owner");
  EXPECT_EQ(under(VictimOrder::LeastLostWork), "3 on n0 without 1");
  EXPECT_EQ(under(VictimOrder::LeastDisruption), "3 on n0 without 1");
}

TEST_F(LostWork, VictimsComeFromTheRightOfVeryManyFlavors) {
  constexpr int kFlavors = 64;  // The most that a resource group may have.
  std::string owned;
  std::string none;
  for (NodeId node = 0; node < kFlavors; ++node) {
    const std::string flavor = "f" + std::to_string(node);
    addRack(1, flavor);
    owned += flavor + ": 8, ";
    none += flavor + ": 0, ";
  }
  addQueue("owner", owned, kReclaims);
  addQueue("guest", none);
  for (NodeId node = 0; node < kFlavors; ++node) runFor(kHour - node, "guest", {node}, {.gpus = 8});
  submit("owner", {.constraint = "f63"});
  EXPECT_EQ(under(VictimOrder::NewestFirst), "65 on n63 without 64");
  EXPECT_EQ(under(VictimOrder::LeastLostWork), "65 on n63 without 64");
}

TEST_F(LostWork, ACheapVictimIsFoundInACrowdOfDearOnes) {
  constexpr int kNodes = 1500;
  addRack(kNodes + 4);
  addQueue("owner", "a100: 16000", kReclaims);
  addQueue("guest", "a100: 0");
  runFor(kHour, "guest", {kNodes, kNodes + 1, kNodes + 2, kNodes + 3}, {.gpus = 8});
  for (NodeId node = 0; node < kNodes; ++node) runFor(2 * kHour + node, "guest", {node}, {.gpus = 8});
  submit("owner", {.gpus = 8});
  EXPECT_EQ(under(VictimOrder::LeastLostWork), "1502 on n0 without 2");
}

TEST_F(LostWork, NoQueueGivesMoreThanItBorrows) {
  addRack(34);
  addQueue("owner", "a100: 24", kReclaims);
  addQueue("modest", "a100: 232");
  addQueue("guest", "a100: 16");
  for (NodeId node = 0; node < 30; ++node) runFor(100 + node, "modest", {node}, {.gpus = 8});
  runFor(kHour, "guest", {30, 31, 32}, {.gpus = 8});
  runFor(2 * kHour, "guest", {33}, {.gpus = 8});
  submit("owner", {.gpus = 8, .tasks = 2});
  EXPECT_EQ(under(VictimOrder::NewestFirst), "33 on n30 n31 without 31");
  EXPECT_EQ(under(VictimOrder::LeastLostWork), "33 on n0 n33 without 1 32");
}

TEST_F(LostWork, OneVictimDisruptsLessThanMany) {
  addRack(2);
  addQueue("owner", "a100: 16", kReclaims);
  addQueue("guest", "a100: 0");
  for (int i = 0; i < 4; ++i) runFor(60, "guest", {0}, {.gpus = 2});
  runFor(600, "guest", {1}, {.gpus = 8});
  submit("owner", {.gpus = 8});
  EXPECT_EQ(under(VictimOrder::LeastLostWork), "6 on n0 without 1 2 3 4");
  EXPECT_EQ(under(VictimOrder::LeastDisruption), "6 on n1 without 5");
}

// One guest has filled the cluster, and a job that may displace it has just arrived.
class Patience : public LostWork {
 protected:
  void arrive(const std::string& queue, Time victimsRunTime) {
    settings.victimOrder = VictimOrder::LeastDisruption;
    addRack(3);
    addManifest("Cohort", "department", "{parentName: all}");
    addQueue("owner", "a100: 16", kReclaims);
    addQueue("lender", "a100: 8", "cohortName: department");
    addQueue("team", "a100: 0", std::string("cohortName: department, ") + kReclaims);
    addQueue("rival", "a100: 0", kPreempts);
    addQueue("guest", "a100: 0");
    for (NodeId node = 0; node < 3; ++node) runFor(victimsRunTime, "guest", {node}, {.gpus = 8});
    submit(queue, {.gpus = 8, .priority = 1}).submitTime = now;
  }
};

TEST_F(Patience, ABorrowerWaitsATwentiethOfItsVictimsRunTime) {
  arrive("rival", 18'000);
  const Time submitted = now;
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(why(4),
            "CohortQuota: needs 8 gres/gpu of a100, 0 available; may preempt other borrowers in 15 min");
  EXPECT_EQ(planner().nextDeadline(), submitted + 900);
  pass(899);
  EXPECT_EQ(plan(), "");
  pass(1);
  EXPECT_EQ(plan(), "4 on n0 without 1");
}

TEST_F(Patience, TheWaitIsBounded) {
  now += 1000 * kHour;
  arrive("rival", 1000 * kHour);
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(planner().nextDeadline(), now + 6 * kHour);
  pass(6 * kHour);
  EXPECT_EQ(plan(), "4 on n0 without 1");
}

TEST_F(Patience, NobodyWaitsForVictimsThatHaveJustStarted) {
  arrive("rival", 1199);
  EXPECT_EQ(plan(), "4 on n0 without 1");
}

TEST_F(Patience, AnOwnerNeverWaits) {
  arrive("owner", 9000);
  EXPECT_EQ(plan(), "4 on n0 without 1");
}

TEST_F(Patience, ADepartmentsTeamIsAnOwnerTowardsOutsiders) {
  arrive("team", 9000);
  EXPECT_EQ(plan(), "4 on n0 without 1");
}

TEST_F(Patience, PriorityWithinAQueueNeverWaits) {
  arrive("rival", 9000);
  jobs.at(3).variant() = movedTo("rival", jobs.at(3).variant());
  EXPECT_EQ(plan(), "4 on n2 without 3");
}

TEST_F(Patience, BelongsToLeastDisruptionAlone) {
  arrive("rival", 9000);
  EXPECT_EQ(under(VictimOrder::LeastLostWork), "4 on n0 without 1");
}

}  // namespace
}  // namespace cohort
