#include "topology/tree.hpp"

#include <gtest/gtest.h>

#include "tests/unit/topology/trees.hpp"
#include "topology/addresses.hpp"
#include "topology/fabric_reader.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

Tree treeOf(std::string_view nodes, const std::string& conf, int switchLevels = -1) {
  return {expandHostlist(nodes), parseFabric({"topology.conf", conf}).fabric, switchLevels};
}

std::string draw(const Tree& tree, int level, DomainRange domains) {
  std::string text;
  for (DomainId domain = domains.begin; domain < domains.end; ++domain) {
    text += (text.empty() ? "" : " ") + tree.name(level, domain);
    if (level > 0) text += "(" + draw(tree, level - 1, tree.children(level, domain)) + ")";
  }
  return text;
}

std::string draw(const Tree& tree) { return draw(tree, tree.top(), {0, tree.size(tree.top())}); }

const std::string kTwoRacks =
    "SwitchName=r2 Nodes=n[1-2]\nSwitchName=r10 Nodes=n[3-4]\nSwitchName=top Switches=r2,r10\n";

TEST(Tree, OrdersDomainsByTheBytesOfTheirNames) {
  const Tree tree = treeOf("n[1-4]", kTwoRacks);
  EXPECT_EQ(draw(tree), "top(r10(n3 n4) r2(n1 n2))");
  EXPECT_EQ(tree.nodeAt(0), 2);
  EXPECT_EQ(tree.leafOf(2), 0);
}

TEST(Tree, KeepsAsManyLevelsAsThePolicyNames) {
  EXPECT_EQ(draw(treeOf("n[1-4]", kTwoRacks, 0)), "n1 n2 n3 n4");
  EXPECT_EQ(draw(treeOf("n[1-4]", kTwoRacks, 1)), "r10(n3 n4) r2(n1 n2)");
  EXPECT_EQ(draw(treeOf("n[1-4]", kTwoRacks, 3)), "top(top(r10(n3 n4) r2(n1 n2)))");
}

TEST(Tree, JoinsAllNodesWithoutSwitches) {
  EXPECT_EQ(treeOf("n[1-2]", "").size(1), 1);
  EXPECT_EQ(draw(treeOf("n[1-2]", "", 1)), "cluster(n1 n2)");
}

TEST(Tree, LetsASwitchStandInForTheLevelsThatItsBranchLacks) {
  const Tree tree =
      treeOf("n[1-5]", kTwoRacks + "SwitchName=odd Nodes=n5\nSwitchName=root Switches=top,odd\n");
  EXPECT_EQ(draw(tree), "root(odd(odd(n5)) top(r10(n3 n4) r2(n1 n2)))");
}

TEST(Tree, CountsANodeOfAFatTreeOnce) {
  EXPECT_EQ(draw(treeOf("n[1-4]", kTwoRacks + "SwitchName=twin Switches=r2,r10\n")),
            "top(r10(n3 n4) r2(n1 n2))");
}

TEST(Tree, KeepsSeparateNetworksApart) {
  const Tree tree = treeOf("n[1-4]", "SwitchName=a Nodes=n[1-2],login\nSwitchName=b Nodes=n3\n");
  EXPECT_EQ(draw(tree), "n4(n4) a(n1 n2) b(n3)");
  EXPECT_EQ(tree.size(tree.islands()), 3);
}

TEST(Tree, CountsANodeUnderTheFirstOfItsSwitches) {
  EXPECT_EQ(draw(treeOf("n[1-5]", "SwitchName=b Nodes=n[1-2]\nSwitchName=a Nodes=n[2-5]")),
            "a(n3 n4 n5) b(n1 n2)");
}

std::string drawWith(const std::string& conf, const std::vector<NodeAddress>& nodes) {
  std::vector<std::string> names;
  for (const NodeAddress& each : nodes) names.emplace_back(each.node);
  return draw({names, withNodes(parseFabric({"topology.conf", conf}).fabric, nodes)});
}

TEST(Tree, PutsANodeWhereItsOwnTopologySays) {
  EXPECT_EQ(
      drawWith(
          kTwoRacks,
          {{"n1"}, {"n2", "", "default:r10"}, {"n3", "", "other:x"}, {"n9", "", "other:x,default:top:new"}}),
      "n3(n3(n3)) top(new(n9) r10(n2) r2(n1))");
  EXPECT_EQ(drawWith("BlockName=b\nBlockSizes=2", {{"n1", "", "default:b"}, {"n2", "", "default:b:c"}}),
            "n2(n2) b(n1)");
}

TEST(Tree, KnowsANodeByItsHostnameToo) {
  EXPECT_EQ(drawWith("SwitchName=s Nodes=host1,n2", {{"n1", "host1"}, {"n2"}, {"n3", "n2"}}),
            "n3(n3) s(n1 n2)");
}

TEST(Tree, DescendantsAndAncestorsAgree) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    const Tree tree = randomTree(dice);
    const int above = dice.upTo(tree.islands());
    const int below = dice.upTo(above);
    DomainId next = 0;
    for (DomainId domain = 0; domain < tree.size(above); ++domain) {
      const DomainRange range = tree.descendants(above, domain, below);
      ASSERT_EQ(range.begin, next) << seed;
      for (; next < range.end; ++next) ASSERT_EQ(tree.ancestor(below, next, above), domain) << seed;
    }
    ASSERT_EQ(next, tree.size(below)) << seed;
  }
}

}  // namespace
}  // namespace cohort
