// What wakes a waiting job, and how little work that takes.
#include "tests/unit/core/scene.hpp"

namespace cohort {
namespace {

class WakeUps : public SceneTest {
 protected:
  // The attempts that the end of a job costs, with so many waiting jobs of distinct shapes and limits.
  static std::int64_t attemptsAfterAnEnd(int backlog) {
    Scene scene;
    scene.settings.victimOrder = VictimOrder::LeastDisruption;
    scene.addRack(2);
    for (const char* queue : {"a", "b"}) scene.addQueue(queue, "a100: 8", kReclaims);
    for (int i = 0; i < 4; ++i) scene.run(i < 2 ? "a" : "b", {i / 2}, {.gpus = 4, .limit = kHour});
    for (int i = backlog; i > 0; --i)
      scene.submit(i % 2 == 0 ? "a" : "b", {.gpus = 4, .cpus = 1 + i % 29, .limit = kHour + i});
    EXPECT_EQ(scene.plan(), "");
    const std::int64_t before = scene.planner().attempts();
    scene.end(1);
    EXPECT_EQ(scene.plan(), "5 on n0");
    return scene.planner().attempts() - before;
  }
};

TEST_F(WakeUps, TwentyTimesTheBacklogOfDistinctShapesCostsUnderTwiceTheAttempts) {
  EXPECT_LT(attemptsAfterAnEnd(2000), 2 * attemptsAfterAnEnd(100));
}

TEST_F(WakeUps, OnALargeClusterAnOwnerSearchesAgainWithinTheSameSecond) {
  settings.victimOrder = VictimOrder::LeastDisruption;
  addRack(2);
  addQueue("owner", "a100: 8", kReclaims);
  addQueue("team", "a100: 8");
  addQueue("guest", "a100: 0");
  for (const NodeId node : {0, 1}) {
    run("team", {node}, {.gpus = 4});
    run("guest", {node}, {.gpus = 4});
  }
  submit("owner", {.gpus = 8});
  crowd();
  EXPECT_EQ(plan(), "");
  end(3);
  EXPECT_EQ(plan(), "5 on n1 without 4");
}

TEST_F(WakeUps, OnALargeClusterABorrowerSearchesAgainAtItsTurn) {
  addRack(2);
  shareFairly();
  addQueue("lender", "a100: 16");
  addQueue("light", "a100: 0", kReclaims);
  addQueue("heavy", "a100: 0");
  for (const NodeId node : {0, 1}) run("heavy", {node}, {.gpus = 8}).protectedUntil = now + 1;
  submit("light", {.gpus = 8});
  crowd(3 * 16'384);
  EXPECT_EQ(plan(), "");
  std::string starts;
  for (int second = 0; second < 4 && starts.empty(); ++second) {
    ASSERT_EQ(planner().nextDeadline(), now + 1);
    pass(1);
    starts = plan();
  }
  EXPECT_EQ(starts, "3 on n0 without 1");
}

TEST_F(WakeUps, APlanThatPausesGoesOnWhereItWas) {
  addRack(1);
  addQueue("a", "a100: 8");
  submit("a", {.gpus = 8});
  std::vector<Start> starts;
  int calls = 0;
  for (; starts.empty() && calls < 100; ++calls) {
    starts = planner().plan(now, 1, [steps = 0]() mutable { return ++steps > 1; }).starts;
    EXPECT_TRUE(!starts.empty() || planner().nextDeadline() == now);
  }
  EXPECT_EQ(starts.size(), 1);
  EXPECT_GT(calls, 1);
}

TEST_F(WakeUps, AForecastFarAheadIsExactForAWideJobAndForOneThatLacksItsOwnQuota) {
  constexpr int kNodes = 600;
  addRack(kNodes);
  addQueue("wide", "a100: 4792");
  addQueue("capped", "a100: {nominalQuota: 8, borrowingLimit: 0}");
  for (NodeId node = 0; node < kNodes; ++node)
    run(node == 500 ? "capped" : "wide", {node}, {.gpus = 8, .limit = kHour + node}).startTime = now;
  const JobId wide = submit("wide", {.gpus = 8, .tasks = 400, .limit = kHour}).id;
  const JobId capped = submit("capped", {.gpus = 8, .limit = kHour}).id;
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(planner().forecast(wide)->time, now + kHour + 399);
  EXPECT_EQ(planner().forecast(capped)->time, now + kHour + 500);
}

}  // namespace
}  // namespace cohort
