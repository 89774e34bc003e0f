// Histories, users, loans, transformations and lost hardware.
#include "tests/unit/core/scene.hpp"

namespace cohort {
namespace {

class Teams : public SceneTest {
 protected:
  std::string usersStarted() {
    plan();
    std::string users;
    for (const Start& start : lastPlan.starts) users += (users.empty() ? "" : " ") + jobs[start.job].user;
    return users;
  }

  Amount quotaOf(const std::string& member) {
    const std::vector<MemberReport> report = planner().report();
    return std::ranges::find(report, member, &MemberReport::name)->usage.at(0).total;
  }

  void letUsersTakeTurns(const std::map<std::string, LocalQueue, std::less<>>& localQueues = {}) {
    edit = [=](Policy& policy) {
      policy.admissionFairSharing = {.usageHalfLife = 600};
      policy.queues[0].usageBasedAdmission = true;
      policy.queues[0].localQueues = localQueues;
    };
  }

  void addQueueOf(const std::string& name, const std::map<std::string, int>& quotas) {
    std::string names;
    std::string resources;
    for (const auto& [resource, nominal] : quotas) {
      names += "'" + resource + "', ";
      resources += "{name: '" + resource + "', nominalQuota: " + std::to_string(nominal) + "}, ";
    }
    addManifest("ClusterQueue", name,
                "{resourceGroups: [{coveredResources: [" + names + "], flavors: [{name: a100, resources: [" +
                    resources + "]}]}]}");
  }

  // One node of two whole GPUs and six slices.
  void addMigNode() {
    addRack(1);
    nodes[0].resources.insert({{"gres/gpu:a100", 2}, {"gres/gpu:1g", 6}});
  }
};

TEST_F(Teams, ATeamThatBorrowedMuchGetsLessOfTheSurplus) {
  shareFairly();
  settings.usageHalfLife = kHour;
  addRack(8);
  addQueue("lender", "a100: 64");
  for (const char* team : {"a", "b"}) {
    addQueue(team, "a100: 0");
    for (int i = 0; i < 8; ++i) submit(team, {.gpus = 8});
  }
  history.queues["a"] = 500;
  plan();
  EXPECT_EQ(gpusOf("a"), 16);
  EXPECT_EQ(gpusOf("b"), 48);
}

TEST_F(Teams, AHistoryAveragesWhatIsBorrowedAndOutlastsARestart) {
  settings.usageHalfLife = kHour;
  addRack(2);
  addQueue("owner", "a100: 16");
  addQueue("guest", "a100: 0");
  run("owner", {0}, {.gpus = 8});
  run("guest", {1}, {.gpus = 8});
  pass(0);
  plan();
  pass(kHour);
  end(2);
  plan();
  EXPECT_EQ(planner().history().queues, (History::Averages{{"guest", 250}}));
  restart();
  pass(kHour);
  plan();
  EXPECT_EQ(planner().history().queues, (History::Averages{{"guest", 125}}));
}

TEST_F(Teams, AHistoryNeverTouchesTheGuarantee) {
  shareFairly();
  settings.usageHalfLife = kHour;
  addRack(1);
  addQueue("owner", "a100: 8", kReclaims);
  addQueue("guest", "a100: 0");
  history.queues["owner"] = 1000;
  run("guest", {0}, {.gpus = 8});
  submit("owner", {.gpus = 8});
  EXPECT_EQ(plan(), "2 on n0 without 1");
}

TEST_F(Teams, UsersTakeTurnsByTheirWeightedUse) {
  addRack(6);
  addQueue("team", "a100: 48");
  letUsersTakeTurns({{"bob", {.weight = 2}}});
  history.users["team"] = {{"ann", {{"gres/gpu", 2}}}, {"bob", {{"gres/gpu", 10}}}};
  for (const char* user : {"ann", "bob"}) {
    for (int i = 0; i < 6; ++i) submit("team", {.gpus = 8, .user = user});
  }
  EXPECT_EQ(usersStarted(), "ann ann bob bob ann bob");
}

TEST_F(Teams, AUsersAverageFollowsWhatItHolds) {
  addRack(1);
  addQueue("team", "a100: 8");
  letUsersTakeTurns();
  run("team", {0}, {.gpus = 8, .user = "ann"});
  submit("team", {.gpus = 8, .user = "ann"});
  submit("team", {.gpus = 8, .user = "bob"});
  for (const Time seconds : {0, 300, 300}) {
    pass(seconds);
    plan();
  }
  EXPECT_NEAR(planner().history().users["team"]["ann"]["gres/gpu"], 4, 1e-9);
  end(1);
  EXPECT_EQ(usersStarted(), "bob");
}

TEST_F(Teams, TheHeavierUserLosesAJobFirst) {
  for (const VictimOrder order : {VictimOrder::NewestFirst, VictimOrder::LeastDisruption}) {
    Scene scene;
    scene.settings.victimOrder = order;
    scene.addRack(2);
    scene.addQueue("team", "a100: 0");
    scene.addQueue("owner", "a100: 16", kReclaims);
    letUsersTakeTurns();
    scene.edit = edit;
    scene.history.users["team"] = {{"ann", {{"gres/gpu", 9}}}};
    scene.run("team", {0}, {.gpus = 8, .priority = 1, .user = "ann"}).startTime -= kHour;
    scene.run("team", {1}, {.gpus = 8, .user = "bob"});
    scene.submit("owner", {.gpus = 8});
    EXPECT_EQ(scene.plan(), "3 on n0 without 1");
  }
}

TEST_F(Teams, AStoppedUserHoldsNobodyUp) {
  addRack(2);
  addQueue("team", "a100: 16", "queueingStrategy: StrictFIFO");
  letUsersTakeTurns({{"ann", {.stopPolicy = StopPolicy::HoldAndDrain}}});
  run("team", {0}, {.user = "ann"});
  run("team", {0}, {.user = "bob"});
  submit("team", {.user = "ann"});
  submit("team", {.user = "bob"});
  EXPECT_EQ(usersStarted(), "bob");
  EXPECT_EQ(lastPlan.drained, std::vector<JobId>{1});
  EXPECT_EQ(why(3), "CohortStopped: its user's LocalQueue in team has stopPolicy HoldAndDrain");
}

TEST_F(Teams, AUserPreemptsATeammateUntilTheyAreLevel) {
  addRack(5);
  addQueue("team", "a100: 40");
  edit = [](Policy& policy) { policy.queues[0].userPreemption = true; };
  for (NodeId node = 0; node < 5; ++node) run("team", {node}, {.gpus = 8, .user = "ann"});
  submit("team", {.gpus = 8, .priority = -1, .user = "cat"});
  for (int i = 0; i < 5; ++i) submit("team", {.gpus = 8, .user = "bob"});
  EXPECT_EQ(settle(), 2);
  EXPECT_FALSE(jobs[6].running);
}

TEST_F(Teams, MultifactorAloneMayOrderAQueue) {
  settings.ordersByMultifactor = true;
  addRack(1);
  addQueue("team", "a100: 8");
  submit("team", {.gpus = 8, .priority = 1}).multifactor = 10;
  submit("team", {.gpus = 8}).multifactor = 11;
  EXPECT_EQ(plan(), "2 on n0");
}

TEST_F(Teams, ALoanMovesQuotaForItsTimeAndThenItsJobsBorrow) {
  addRack(2);
  addQueue("speech", "a100: 16", kReclaims);
  addQueue("vision", "a100: {nominalQuota: 0, borrowingLimit: 0}", kReclaims);
  edit = [begins = now + 100](Policy& policy) {
    policy.loans = {{"deadline", "speech", "vision", "a100", {{"gres/gpu", 8}}, begins, begins + 100}};
  };
  run("speech", {0}, {.gpus = 8}).startTime -= 1;
  run("speech", {1}, {.gpus = 8});
  submit("vision", {.gpus = 8});
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(why(3), "CohortQuota: needs 8 gres/gpu of a100, 0 available");
  now = planner().nextDeadline();
  EXPECT_EQ(plan(), "3 on n1 without 2");
  EXPECT_EQ(plan(), "");
  now = planner().nextDeadline();
  EXPECT_EQ(plan(), "2 on n1 without 3");
}

TEST_F(Teams, OnlyShortJobsBorrowUnderAMaxBorrowTime) {
  addRack(4);
  addQueue("team", "a100: 8");
  addQueue("lender", "a100: 24");
  edit = [](Policy& policy) { policy.queues[0].maxBorrowTime = kHour; };
  for (const Time limit : {kNever, kHour + 1, kHour}) submit("team", {.gpus = 8, .limit = limit});
  EXPECT_EQ(plan(), "1 on n0; 3 on n1");
}

TEST_F(Teams, QuotasShrinkWithTheHardwareAndGrowBack) {
  settings.quotaFollowsCapacity = true;
  addRack(8);
  addQueue("a", "a100: 48");
  addQueue("b", "a100: {nominalQuota: 16, borrowingLimit: 0}");
  nodes[0].state = NodeState::Down;
  nodes[1].state = NodeState::Drained;
  run("a", {1}, {.gpus = 4});
  submit("b", {.gpus = 8, .tasks = 2});
  EXPECT_EQ(quotaOf("b"), 13);
  end(1);
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(std::pair(quotaOf("a"), quotaOf("b")), (std::pair<Amount, Amount>(36, 12)));
  EXPECT_FALSE(planner().explain(2).permanent);
  for (const NodeId node : {0, 1}) planner().setState(node, NodeState::Up);
  EXPECT_EQ(plan(), "2 on n0 n1");
}

TEST_F(Teams, SlicesAndWholeGpusDrawOnOneQuota) {
  addMigNode();
  addQueueOf("team", {{"gres/gpumem", 100}});
  edit = [](Policy& policy) {
    policy.transformations = {{"gres/gpu:1g", {{"gres/gpumem", 10}}, true},
                              {"gres/gpu", {{"gres/gpumem", 80}}, true}};
  };
  submit("team").variant().shape.perTask["gres/gpu:a100"] = 1;
  for (int i = 0; i < 3; ++i) submit("team").variant().shape.perTask["gres/gpu:1g"] = 1;
  EXPECT_EQ(plan(), "1 on n0; 2 on n0; 3 on n0");
  EXPECT_EQ(why(4), "CohortQuota: needs 10 gres/gpumem of a100, 0 available");
  restart();
  EXPECT_EQ(planner().charges(1), (std::vector<Charged>{{"a100", "gres/gpumem", 80}}));
}

TEST_F(Teams, AJobThatNamesNoGpuTypeGetsOneForWhichItsQueueHasQuota) {
  addMigNode();
  addQueueOf("class", {{"gres/gpu", 6}, {"gres/gpu:a100", 0}});
  addQueueOf("lab", {{"gres/gpu", 2}, {"gres/gpu:a100", 2}});
  submit("class");
  submit("lab");
  plan();
  EXPECT_EQ(amountOf(jobs[1].holdings.at(0).resources, "gres/gpu:1g"), 1);
  EXPECT_EQ(amountOf(jobs[2].holdings.at(0).resources, "gres/gpu:a100"), 1);
}

TEST_F(Teams, AnUndeclaredResourceMayGoUncharged) {
  addRack(1);
  nodes[0].resources["gres/nic"] = 1;
  addQueue("team", "a100: 8");
  submit("team").variant().shape.perTask["gres/nic"] = 1;
  EXPECT_EQ(why(1), "CohortQuota: can never run: team has no quota of gres/nic");
  edit = [](Policy& policy) { policy.ignoresUndeclared = true; };
  restart();
  EXPECT_EQ(plan(), "1 on n0");
}

}  // namespace
}  // namespace cohort
