#include "topology/fabric_reader.hpp"

#include <gtest/gtest.h>

#include "tests/unit/topology/scratch.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

std::string describe(const Topology& fabric) {
  std::string text;
  for (const Switch& each : fabric.switches) {
    text += each.name + "(" + compressHostlist(each.nodes);
    for (const std::string& child : each.switches) text += (text.ends_with('(') ? "" : " ") + child;
    text += ") ";
  }
  for (const int size : fabric.blockSizes) text += "/" + std::to_string(size);
  return text;
}

std::string read(const std::string& text) {
  try {
    return describe(parseFabric({"t", text}).fabric);
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(TopologyConf, ReadsAllOfSlurmsSyntax) {
  EXPECT_EQ(read("# racks\r\n"
                 "SwitchName=top\tSwitches=s[0-1]  # a parent first\r\n"
                 "switchname = s0 NODES = \"n[1-2]\" LinkSpeed=100\r\n\r\n"
                 "SwitchName=s1 \\ # continued\r\n  Nodes=n3,\\\r\nn4"),
            "top(s0 s1) s0(n[1-2]) s1(n[3-4]) ");
}

TEST(TopologyConf, AggregatesBlocksAsSlurmDoes) {
  const std::string blocks = "BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockName=b3 Nodes=n5\n";
  const std::string leaves = "b1(n[1-2]) b2(n[3-4]) b3(n5) ";
  EXPECT_EQ(read(blocks + "BlockSizes=2"), leaves + "(all)(b1 b2 b3) /2");
  EXPECT_EQ(read(blocks + "BlockSizes=2,8,16"), leaves + "b[1-3](b1 b2 b3) /2/8");
  EXPECT_EQ(read(blocks), leaves + "b[1-2](b1 b2) b[1-3](b[1-2] b3) /2/4/8");
}

TEST(TopologyConf, ReadsSizesInEachOfSlurmsForms) {
  const std::string blocks = "BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockName=b3 Nodes=n5";
  const std::string expected = "b1(n[1-2]) b2(n[3-4]) b3(n5) b[1-3](b1 b2 b3) /2/8";
  EXPECT_EQ(read(blocks + "\nBlockLevels=0,2-3"), expected);
  EXPECT_EQ(read("BlockSizes=3\n" + blocks + " BlockSizes=2,,8,"), expected);
}

TEST(TopologyConf, ReadsWhatScontrolPrints) {
  EXPECT_EQ(read("SwitchName=s Level=0 LinkSpeed=1 Nodes=n[1-2]\nSwitchName=top Level=1 LinkSpeed=1 "
                 "Nodes=n[1-2] Switches=s"),
            "s(n[1-2]) top(s) ");
  EXPECT_EQ(
      read("BlockName=b1 BlockIndex=0 Nodes=n1 BlockSize=2\nBlockName=b2 BlockIndex=1 Nodes=n2 BlockSize=2\n"
           "AggregatedBlock=b[1-2] BlockIndex=2 Nodes=n[1-2] BlockSize=4"),
      "b1(n1) b2(n2) b[1-2](b1 b2) /2/4");
  EXPECT_EQ(read("RingName=r Nodes=n[1-4] RingSize=4"), "");
}

TEST(TopologyConf, RefusesWithLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"SwitchName=a Switches=b\nSwitchName=b Switches=a", "t:2: the switches form a cycle: a -> b -> a"},
      {"SwitchName=a Switches=b", "t:1: switch a lists b, which is not defined"},
      {"SwitchName=a Nodes=n1\n\nSwitchName=a Nodes=n2", "t:3: a is already defined at t:1"},
      {"SwitchName=a Nodes=n1 Switches=b", "t:1: switch a has both"},
      {"SwitchName=a Node=n1", "t:1: unknown key Node"},
      {"SwitchName=a Nodes=n1, n2", "t:1: expected Key=value, found \"n2\""},
      {"SwitchName=a Nodes=n[2-1]", "t:1: host list"},
      {"SwitchName=a Nodes=\"n1", "t:1: a quotation mark"},
      {"SwitchName=a Nodes=n1\nBlockName=b Nodes=n2", "t:2: a topology has either"},
      {"BlockName=b Nodes=n1\nBlockSizes=2,6", "t:2: block size 6"},
      {"BlockName=b Nodes=n1\nBlockLevels=0-16", "t:2: a block level is"},
      {std::string("\xFF\xFES\0w\0", 6), "t:1: the file is binary or UTF-16"}};
  for (const auto& [text, cause] : cases) EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, read(text));
}

TEST(TopologyConf, WarnsOfANodeUnderTwoSwitches) {
  const LoadedFabric loaded = parseFabric({"t", "SwitchName=a Nodes=n[1-3]\nSwitchName=b Nodes=n[2-4]"});
  ASSERT_EQ(loaded.warnings.size(), 1);
  EXPECT_TRUE(loaded.warnings[0].starts_with("t:2: n[2-3]: listed before"));
}

TEST(TopologyConf, IncludesFilesButNotItself) {
  const Scratch folder;
  folder.write("leaves.conf", "SwitchName=a Nodes=n1");
  EXPECT_EQ(
      describe(readFabric(folder.write("t.conf", "Include leaves.conf\nSwitchName=b Switches=a")).fabric),
      "a(n1) b(a) ");
  EXPECT_THROW(readFabric(folder.write("t.conf", "include t.conf")), InputError);
}

TEST(TopologyYaml, TakesTheClusterDefault) {
  const std::string tree = "- topology: a\n  tree:\n    switches:\n    - switch: s\n      nodes: n[1-2]\n";
  EXPECT_EQ(read(tree), "s(n[1-2]) ");
  EXPECT_EQ(read(tree + "- {topology: b, cluster_default: true, flat: true}"), "");
  EXPECT_EQ(
      read(tree + "- {topology: b, cluster_default: true, block: {block_sizes: [4], blocks: [{block: x}]}}"),
      "x() /4");
  EXPECT_EQ(read(tree + "- {topology: b, cluster_default: 1, ring: {rings: [{ring: r, nodes: n1}]}}"), "");
  EXPECT_EQ(read("- topology: a\n  tree:\n    switches: s"), "t:3: expected a list of switches");
}

TEST(TopologyYaml, KeepsEveryTopologyAsScontrolPrintsThem) {
  const Fabric fabric = parseFabric({"t", R"(%YAML 1.1
--- !!seq
- !!map
  !!str topology: !!str ring
  !!str cluster_default: !!bool false
  !!str tree: !!map {}
  !!str ring: {rings: [{ring: r, nodes: n1}]}
- {topology: ib, cluster_default: true, block: {}, flat: false, tree: {switches: [{switch: s, children: '', nodes: n1}]}}
- {topology: nvl, block: {block_sizes: [], blocks: [{block: b, nodes: n1}]}, flat: {}, tree: {}}
...
)"})
                            .fabric;
  EXPECT_EQ(fabric.name + " " + describe(fabric), "ib s(n1) ");
  ASSERT_EQ(fabric.others.size(), 2);
  EXPECT_EQ(fabric.others[0].name + " " + describe(fabric.others[0]), "ring ");
  EXPECT_EQ(fabric.others[1].name + " " + describe(fabric.others[1]), "nvl b(n1) /1");
}

TEST(SiteFabric, TopoOptionalFreesJobsOfTreesButNotOfBlocks) {
  const Scratch folder;
  folder.write("topology.conf", "SwitchName=a Nodes=n1");
  EXPECT_TRUE(siteFabric(folder.path(), {"topology/tree", "RoutePart"}).fabric.binds);
  EXPECT_FALSE(siteFabric(folder.path(), {"topology/tree", "RoutePart,topooptional"}).fabric.binds);
  folder.write("topology.conf", "BlockName=a Nodes=n1");
  EXPECT_TRUE(siteFabric(folder.path(), {"topology/block", "TopoOptional"}).fabric.binds);
}

TEST(SiteFabric, BindsJobsOnlyUnderATopologyPlugin) {
  const Scratch folder;
  EXPECT_EQ(describe(siteFabric(folder.path(), {"topology/none"}).fabric), "");
  EXPECT_THROW(siteFabric(folder.path(), {"topology/tree"}), InputError);
  folder.write("topology.conf", "SwitchName=a Nodes=n1\nSwitchName=b Nodes=n2");
  EXPECT_EQ(describe(siteFabric(folder.path(), {"topology/tree"}).fabric), "a(n1) b(n2) ");
  EXPECT_EQ(describe(siteFabric(folder.path(), {"topology/none"}).fabric), "a(n1) b(n2) (all)(a b) ");
}

}  // namespace
}  // namespace cohort
