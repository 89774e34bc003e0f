// Requests that are more than tasks × perTask.
#include "tests/unit/core/scene.hpp"

namespace cohort {
namespace {

class Shapes : public SceneTest {
 protected:
  Shapes() {
    addRack(2);
    addRack(3);
    addQueue("a", "a100: 40");
    addQueue("small", "a100: {nominalQuota: 6, borrowingLimit: 0}");
    for (NodeId node = 0; node < 5; ++node) nodes[node].features.emplace_back(node < 2 ? "east" : "west");
    nodes[4].features.emplace_back("big");
  }

  void splitIntoCells() {
    for (Node& node : nodes) node.cells = {{0, 8, 2}, {0, 8, 2}, {1, 8, 2}, {1, 8, 2}};
  }
};

TEST_F(Shapes, AnExclusiveJobIsChargedItsWholeNode) {
  run("a", {0});
  submit("small").variant().shape.exclusive = true;
  submit("a").variant().shape.exclusive = true;
  EXPECT_EQ(plan(), "3 on n1");
  EXPECT_EQ(lastPlan.starts[0].holdings[0].resources, (Resources{{"cpu", 32}, {"gres/gpu", 8}}));
  EXPECT_EQ(why(2), "CohortQuota: can never run: needs 8 gres/gpu of a100, and may have at most 6");
}

TEST_F(Shapes, WhatIsAskedPerNodeCountsOnEveryNode) {
  for (NodeId node = 0; node < 5; ++node) run("a", {node}, {.gpus = 0, .cpus = 28});
  submit("small", {.gpus = 0, .tasks = 8}).variant().shape.perNode = {{"gres/gpu", 4}};
  EXPECT_EQ(plan(), "");
  end(1);
  EXPECT_EQ(plan(), "6 on n0");
}

TEST_F(Shapes, CpusComeInWholeCores) {
  for (Node& node : nodes) node.cpusPerCore = 2;
  submit("a", {.cpus = 3});
  plan();
  EXPECT_EQ(amountOf(lastPlan.starts.at(0).holdings[0].resources, kCpu), 4);
}

TEST_F(Shapes, NodeCountsAreKept) {
  submit("a", {.tasks = 6}).variant().shape.minNodes = 3;
  EXPECT_EQ(plan(), "1 on n0 n1 n2");
  submit("a", {.tasks = 20}).variant().shape.maxNodes = 2;
  submit("a", {.tasks = 16}).variant().shape.maxNodes = 2;
  EXPECT_EQ(plan(), "3 on n3 n4");
  EXPECT_TRUE(planner().explain(2).permanent);
}

TEST_F(Shapes, ARangeOfSizesTakesWhatIsFree) {
  run("a", {0, 1}, {.gpus = 8});
  submit("a", {.gpus = 8, .tasks = 2}).variant().shape.maxTasks = 8;
  EXPECT_EQ(plan(), "2 on n2 n3 n4");
}

TEST_F(Shapes, OneTaskToANodeStillPacks) {
  run("a", {3, 4}, {.gpus = 4});
  submit("a", {.gpus = 4, .tasks = 2, .constraint = "west"}).variant().shape.maxTasksPerNode = 1;
  EXPECT_EQ(plan(), "2 on n3 n4");
}

TEST_F(Shapes, NamedNodesAreIncludedAndExcludedOnesAvoided) {
  submit("a", {.gpus = 8, .tasks = 2}).requiredNodes = {3};
  submit("a").variant().allowedNodes = std::make_shared<NodeSet>(NodeSet{false, false, true, true, false});
  EXPECT_EQ(plan(), "1 on n0 n3; 2 on n2");
}

TEST_F(Shapes, ConstraintsHaveAlternativesAndCounts) {
  submit("a", {.gpus = 8, .tasks = 4, .constraint = "[east|west]"});
  submit("a", {.gpus = 4, .tasks = 5, .constraint = "[east|west]"});
  submit("a", {.tasks = 2, .constraint = "[east*1&big*1]"});
  submit("a", {.constraint = "(east|big)&west"});
  submit("a", {.constraint = "(east"});
  EXPECT_EQ(plan(), "2 on n2 n3 n4; 3 on n0 n4; 4 on n4");
  EXPECT_TRUE(planner().explain(1).permanent);
  EXPECT_EQ(why(5), "CohortFlavor: can never run: its constraint is malformed");
}

TEST_F(Shapes, APreferenceGivesWay) {
  submit("a", {.gpus = 8}).prefer = "big";
  submit("a", {.gpus = 8}).prefer = "big";
  EXPECT_EQ(plan(), "1 on n4; 2 on n0");
}

TEST_F(Shapes, AJobOfSeveralPartitionsStartsOnceInOneThatAdmitsIt) {
  Job& job = submit("small", {.gpus = 8});
  for (const char* partition : {"unknown", "a"}) job.variants.push_back(movedTo(partition, job.variant()));
  EXPECT_EQ(plan(), "1 on n0");
  EXPECT_EQ(lastPlan.starts[0].partition, "a");
  EXPECT_TRUE(planner().pending("small").empty());
}

TEST_F(Shapes, ThePartsOfAHeterogeneousJobStartTogetherAndApart) {
  run("small", {4}, {.gpus = 4});
  submit("a").leader = 2;
  submit("small", {.gpus = 4}).leader = 2;
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(why(2), "CohortQuota: needs 4 gres/gpu of a100, 2 available (for its part 3)");
  end(1);
  EXPECT_EQ(plan(), "2 on n0; 3 on n1");
}

TEST_F(Shapes, APartLeavesAnotherTheOnlyNodeThatSuitsIt) {
  submit("a").leader = 1;
  submit("a").leader = 1;
  jobs[2].variant().allowedNodes = std::make_shared<NodeSet>(NodeSet{true, false, false, false, false});
  EXPECT_EQ(plan(), "1 on n1; 2 on n0");
}

TEST_F(Shapes, APartStartsInWhicheverOfItsPartitionsAdmitsIt) {
  submit("small").leader = 1;
  Job& part = submit("small", {.gpus = 8});
  part.leader = 1;
  part.variants.push_back(movedTo("a", part.variant()));
  EXPECT_EQ(plan(), "1 on n0; 2 on n1");
  EXPECT_EQ(lastPlan.starts.at(1).queue, "a");
}

TEST_F(Shapes, AWrongLevelIsNamed) {
  submit("a", {.required = "rack"});
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(why(1),
            "CohortTopology: can never run: there is no level 'rack'; the levels are level1, level0, node");
}

TEST_F(Shapes, ARequiredDomainIsWaitedFor) {
  run("a", {2});
  submit("a", {.gpus = 8, .tasks = 3, .required = "level0"});
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(why(2),
            "CohortTopology: needs 3 x (8 gres/gpu, 1 cpu) on a100 nodes in one level0, there is room for 2");
}

TEST_F(Shapes, AJobStaysInOneOfSeveralSwitchTrees) {
  fabric.switches.erase(fabric.switches.begin());
  run("a", {2});
  submit("a", {.gpus = 8, .tasks = 3});
  EXPECT_EQ(plan(), "");
  EXPECT_EQ(
      why(2),
      "CohortTopology: needs 3 x (8 gres/gpu, 1 cpu) on a100 nodes in one switch tree, there is room for 2");
}

TEST_F(Shapes, SmallJobsLeaveNumaNodesWhole) {
  splitIntoCells();
  submit("a");
  submit("a", {.gpus = 2, .required = "numa"});
  submit("a");
  submit("a", {.gpus = 3, .required = "numa"});
  EXPECT_EQ(plan(), "1 on n0; 2 on n0; 3 on n0");
  EXPECT_EQ(jobs[2].holdings[0].cells[1], (Cell{0, 1, 2}));
  EXPECT_EQ(jobs[3].holdings[0].cells[0], (Cell{0, 1, 1}));
  EXPECT_EQ(why(4), "CohortTopology: can never run: no a100 node has (3 gres/gpu, 1 cpu) in one numa");
}

}  // namespace
}  // namespace cohort
