// The planner on racks, on blocks, and with a topology for each partition.
#include "tests/unit/core/scene.hpp"
#include "topology/fabric_reader.hpp"

namespace cohort {
namespace {

constexpr Wish kWholeNode{.gpus = 8};

class Network : public SceneTest {
 protected:
  Network() { settings.victimOrder = Settings().victimOrder; }

  void addRacks(int racks, int nodesEach) {
    for (int rack = 0; rack < racks; ++rack) addRack(nodesEach);
    addQueue("owner", "a100: " + std::to_string(8 * racks * nodesEach), kReclaims);
    addQueue("guest", "a100: 0");
  }

  // The default is a tree of the even and the odd nodes. Beside it are blocks of n0 to n3 and n4 to n7.
  void addTwoTopologies() {
    addRacks(1, 10);
    fabric = parseFabric({"topology.yaml", R"(
- topology: ib
  tree: {switches: [{switch: even, nodes: "n[0,2,4,6,8]"}, {switch: odd, nodes: "n[1,3,5,7,9]"}, {switch: top, children: "even,odd"}]}
- topology: nvl
  block: {block_sizes: [4, 8], blocks: [{block: a, nodes: "n[0-3]"}, {block: b, nodes: "n[4-7]"}]}
)"})
                 .fabric;
  }

  Variant& submitNodes(const std::string& queue, Count count, const std::string& topology = "") {
    Variant& variant = submit(queue, {.gpus = 8, .tasks = count}).variant();
    variant.slurmTopology.name = topology;
    return variant;
  }

  void keepToBlocks(Variant& variant) const {
    NodeSet allowed(nodes.size(), true);
    allowed[8] = allowed[9] = false;
    variant.allowedNodes = std::make_shared<NodeSet>(allowed);
  }
};

TEST_F(Network, AJobThatAsksForNothingLeavesIdleRacksWhole) {
  addRacks(2, 3);
  run("owner", {3, 4}, kWholeNode);
  submit("owner").variant().topology = settings.jobDefaults.topology;
  submit("owner", {.gpus = 8, .tasks = 3, .required = "level0"});
  EXPECT_EQ(plan(), "2 on n5; 3 on n0 n1 n2");
}

TEST_F(Network, SoDoesAnyJobUnderCompactAndOnALargeCluster) {
  settings.placement = Strategy::Compact;
  addRacks(3, 20);
  run("owner", {59}, kWholeNode);
  submit("owner");
  submit("owner", {.gpus = 2, .tasks = 2}).variant().shape.maxTasksPerNode = 1;
  EXPECT_EQ(plan(), "2 on n40; 3 on n40 n41");
}

TEST_F(Network, AnOwnerReclaimsForNestedSegments) {
  addRacks(3, 3);
  for (const NodeId node : {0, 1, 3, 4, 6}) run(node < 2 ? "owner" : "guest", {node}, kWholeNode);
  submitNodes("owner", 4).topology = {Mode::Unconstrained, "", 4, "level1", {{2, "level0"}}};
  plan();
  ASSERT_EQ(lastPlan.starts.size(), 1);
  EXPECT_EQ(lastPlan.starts[0].victims.size(), 1);
  EXPECT_EQ(jobs[6].holdings.at(1).node / 3, 1);
  EXPECT_EQ(jobs[6].holdings.at(2).node, 7);
}

TEST_F(Network, NodesAreHeldForNestedSegments) {
  addRacks(2, 2);
  run("owner", {0}, {.gpus = 8, .limit = 600});
  submitNodes("owner", 4).topology = {Mode::Unconstrained, "", 4, "level1", {{2, "level0"}}};
  submit("owner", {.limit = 601});
  EXPECT_EQ(plan(), "");
  pass(600);
  EXPECT_EQ(plan(), "2 on n0 n1 n2 n3");
}

TEST_F(Network, ABalancedJobReclaimsItsDomains) {
  settings.placement = Strategy::Balanced;
  settings.guaranteeLevel = "level0";
  addRacks(2, 1);
  run("guest", {0}, kWholeNode);
  submit("owner", {.tasks = 10}).variant().topology = {Mode::Preferred, "level0"};
  EXPECT_EQ(plan(), "2 on n0 n1 without 1");
  EXPECT_EQ(jobs[2].holdings.at(0).tasks, 5);
}

TEST_F(Network, ARangeOfNodesTakesWholeSegments) {
  addRacks(2, 5);
  const JobNote note{.topology = TopologyRequest{Mode::Unconstrained, "", 4, "level0"}};
  const Request request{.minNodes = 2, .maxNodes = 10, .gresPerNode = {{"gres/gpu", 8}}};
  submit("owner").variant() = variantIn("owner", request, 0, note, {});
  EXPECT_EQ(plan(), "1 on n0 n1 n2 n3 n5 n6 n7 n8");
}

TEST_F(Network, EachPartitionHasItsOwnTopology) {
  addTwoTopologies();
  run("owner", {0}, kWholeNode);
  submitNodes("owner", 4, "nvl");
  submitNodes("owner", 3, "ib").topology = {Mode::Required, "level0"};
  EXPECT_EQ(plan(), "2 on n4 n6 n5 n7; 3 on n1 n3 n9");
}

TEST_F(Network, AManifestNamesTheLevelsOfTheTopologyThatItIsNamedLike) {
  addTwoTopologies();
  addManifest("Topology", "ib", "{levels: [{nodeLabel: pod}, {nodeLabel: leaf}]}");
  addManifest("Topology", "nvl", "{levels: [{nodeLabel: pod}]}");
  submitNodes("owner", 5, "nvl").topology = {Mode::Required, "pod"};
  submitNodes("owner", 6, "ib").topology = {Mode::Required, "pod"};
  EXPECT_EQ(plan().substr(0, 4), "2 on");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "in one pod, more than there is", why(1));
}

TEST_F(Network, NodesInNoBlockServeAJobByThemselves) {
  addTwoTopologies();
  run("owner", {0, 1, 2, 4, 5, 6}, kWholeNode);
  submitNodes("owner", 2, "nvl");
  EXPECT_EQ(plan(), "2 on n8 n9");
}

TEST_F(Network, VictimsAreTakenWithinOneBlock) {
  addTwoTopologies();
  for (const NodeId node : {0, 1, 5}) run("guest", {node}, kWholeNode);
  submitNodes("owner", 4, "nvl");
  EXPECT_EQ(plan(), "4 on n4 n6 n5 n7 without 3");
}

TEST_F(Network, AnExclusiveJobNeedsItsBlockIdleAndKeepsIt) {
  addTwoTopologies();
  run("owner", {0});
  Variant& exclusive = submitNodes("owner", 1, "nvl");
  exclusive.slurmTopology.exclusive = true;
  keepToBlocks(exclusive);
  submitNodes("owner", 6, "ib");
  submitNodes("owner", 5, "ib");
  EXPECT_EQ(plan(), "2 on n4; 4 on n2 n8 n1 n3 n9");
}

TEST_F(Network, AnOwnerReclaimsTheNodesThatABorrowerFences) {
  addTwoTopologies();
  run("owner", {0, 1, 2, 3, 8, 9}, kWholeNode);
  run("guest", {4}).variant().slurmTopology = {.name = "nvl", .exclusive = true};
  submit("owner").requiredNodes = {7};
  submit("owner");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "without 2", plan());
  EXPECT_TRUE(jobs[3].running && jobs[4].running);
}

TEST_F(Network, AnExclusiveOwnerClearsAWholeBlock) {
  addTwoTopologies();
  run("owner", {0});
  for (const NodeId node : {4, 7}) run("guest", {node});
  Variant& exclusive = submitNodes("owner", 1, "nvl");
  exclusive.slurmTopology.exclusive = true;
  keepToBlocks(exclusive);
  EXPECT_EQ(plan(), "4 on n4 without 2 3");
}

TEST_F(Network, AWholeBlockIsHeldForAnExclusiveJob) {
  addTwoTopologies();
  run("owner", {0, 1, 2, 3, 8, 9}, kWholeNode);
  run("owner", {4}, {.limit = 600});
  submitNodes("owner", 1, "nvl").slurmTopology.exclusive = true;
  submit("owner", {.limit = 601});
  EXPECT_EQ(plan(), "");
  pass(600);
  EXPECT_EQ(plan(), "3 on n4");
}

}  // namespace
}  // namespace cohort
