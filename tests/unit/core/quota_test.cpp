// Borrowing, flavors, the order of admission and victims.
#include "tests/unit/core/scene.hpp"

namespace cohort {
namespace {

using Quotas = SceneTest;

TEST_F(Quotas, LimitsBoundBorrowingAndLending) {
  addRack(4);
  addQueue("a", "a100: {nominalQuota: 8, borrowingLimit: 4}");
  addQueue("b", "a100: {nominalQuota: 16, lendingLimit: 6}");
  addQueue("c", "a100: 0");
  for (int i = 0; i < 20; ++i) submit("a");
  settle();
  EXPECT_EQ(gpusOf("a"), 12);
  submit("c", {.gpus = 3});
  settle();
  EXPECT_EQ(why(21), "CohortQuota: needs 3 gres/gpu of a100, 2 available");
}

TEST_F(Quotas, TheReportSaysWhoLendsToWhom) {
  addRack(4);
  addQueue("a", "a100: 8");
  addQueue("b", "a100: 16", "fairSharing: {weight: 2}");
  addQueue("c", "a100: 8");
  run("b", {0, 1, 2}, {.gpus = 8});
  const auto report = planner().report();
  ASSERT_EQ(report.size(), 4);
  EXPECT_EQ(report[0].name, "all");
  EXPECT_EQ(report[0].running, 1);
  EXPECT_EQ(report[1].usage[0].lent, 4);
  EXPECT_EQ(report[2].usage[0].borrowed, 8);
  EXPECT_DOUBLE_EQ(report[2].share, 125);
  EXPECT_TRUE(planner().borrows(1));
}

TEST_F(Quotas, AJobBorrowsItsFirstFlavorUnlessTheQueueTriesTheNext) {
  addRack(2);
  addRack(2, "h100");
  addQueue("a", "a100: 0, h100: 8");
  addQueue("b", "a100: 0, h100: 8", "flavorFungibility: {whenCanBorrow: TryNextFlavor}");
  addQueue("lender", "a100: 16");
  submit("a", {.gpus = 8});
  submit("b", {.gpus = 8});
  EXPECT_EQ(plan(), "2 on n2; 1 on n0");
}

TEST_F(Quotas, WeightsSplitTheSurplus) {
  addRack(8);
  shareFairly();
  addQueue("light", "a100: 0");
  addQueue("heavy", "a100: 0", "fairSharing: {weight: 3}");
  addQueue("lender", "a100: 64");
  for (const char* queue : {"light", "heavy"}) {
    for (int i = 0; i < 8; ++i) submit(queue, {.gpus = 8});
  }
  settle();
  EXPECT_EQ(gpusOf("heavy"), 48);
  EXPECT_EQ(gpusOf("light"), 16);
}

TEST_F(Quotas, AnOwnerTakesOnlyTheVictimsThatItNeeds) {
  addRack(2);
  addQueue("owner", "a100: 8", kReclaims);
  addQueue("guest", "a100: 8");
  run("guest", {0}, {.gpus = 8});
  run("guest", {1}, {.gpus = 6}).startTime += 1;
  run("guest", {1}, {.gpus = 2}).startTime += 2;
  submit("owner", {.gpus = 4});
  EXPECT_EQ(plan(), "4 on n1 without 2");
  EXPECT_EQ(lastPlan.starts[0].victims[0].cause, Cause::InCohortReclamation);
}

TEST_F(Quotas, AnOwnerThatMayUseOnlySomeNodesReclaimsThere) {
  addRack(4);
  addQueue("owner", "a100: 16", kReclaims);
  addQueue("guest", "a100: 16");
  for (NodeId node = 0; node < 4; ++node) run("guest", {node}, {.gpus = 8}).startTime += node;
  submit("owner", {.gpus = 8}).requiredNodes = {0};
  submit("owner").variant().allowedNodes = std::make_shared<NodeSet>(NodeSet{false, true, false, false});
  EXPECT_EQ(plan(), "5 on n0 without 1; 6 on n1 without 2");
}

TEST_F(Quotas, AnExemptVictimIsTakenOnceItsTimeIsUp) {
  addRack(1);
  addQueue("owner", "a100: 8", kReclaims);
  addQueue("guest", "a100: 0");
  run("guest", {0}, {.gpus = 8}).protectedUntil = now + 60;
  submit("owner");
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(planner().nextDeadline(), now + 60);
  pass(60);
  EXPECT_EQ(plan(), "2 on n0 without 1");
}

TEST_F(Quotas, AJobThatNeverBorrowsWaitsForItsOwnQuota) {
  addRack(2);
  addQueue("a", "a100: 8");
  addQueue("lender", "a100: 8");
  run("a", {0}, {.gpus = 6});
  submit("a", {.gpus = 4}).neverBorrows = true;
  submit("a", {.gpus = 4});
  EXPECT_EQ(plan(), "3 on n1");
  EXPECT_EQ(why(2), "CohortQuota: needs 4 gres/gpu of a100, 0 available without borrowing");
}

TEST_F(Quotas, AStrictQueueWaitsForItsFirstJobUnlessThatCanNeverRun) {
  addRack(2);
  addQueue("a", "a100: 8", "queueingStrategy: StrictFIFO");
  run("a", {0}, {.gpus = 4});
  submit("a", {.gpus = 8, .tasks = 2});
  submit("a", {.gpus = 8});
  submit("a");
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(why(2), "CohortQuota: can never run: needs 16 gres/gpu of a100, and may have at most 8");
  EXPECT_EQ(why(4), "CohortOrder: behind job 3 in a StrictFIFO queue");
  end(3);
  EXPECT_EQ(plan(), "4 on n0");
}

TEST_F(Quotas, AStoppedQueueStartsNothingAndADrainingOneLosesItsJobs) {
  addRack(2);
  addQueue("held", "a100: 8", "stopPolicy: Hold");
  addQueue("drained", "a100: 8", "stopPolicy: HoldAndDrain");
  run("held", {0});
  run("drained", {1});
  submit("held");
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(lastPlan.drained, std::vector<JobId>{2});
  EXPECT_EQ(why(3), "CohortStopped: held has stopPolicy Hold");
}

TEST_F(Quotas, AQueueThatWasEmptyDoesNotGoByOldFailures) {
  addRack(1);
  addQueue("a", "a100: 8");
  run("a", {0}, {.gpus = 8});
  submit("a");
  EXPECT_EQ(plan(), "");
  end(2);
  end(1);
  EXPECT_EQ(plan(), "");
  submit("a");
  EXPECT_EQ(plan(), "3 on n0");
}

TEST_F(Quotas, OneJobsEndDoesNotRevisitTheBacklog) {
  addRack(4);
  addQueue("a", "a100: 32", kPreempts);
  for (NodeId node = 0; node < 4; ++node) run("a", {node}, {.gpus = 8});
  run("elsewhere", {0}, {.gpus = 0});
  for (int i = 0; i < 2000; ++i) submit("a", {.gpus = 1 + i % 8, .tasks = 1 + i % 3, .cpus = 1 + i % 7});
  EXPECT_EQ(plan(), "");
  const auto before = planner().attempts();
  end(5);
  EXPECT_EQ(plan(), "");
  EXPECT_LT(planner().attempts() - before, 5);
}

}  // namespace
}  // namespace cohort
