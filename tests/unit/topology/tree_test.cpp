#include "topology/tree.hpp"

#include <gtest/gtest.h>

#include "tests/unit/topology/trees.hpp"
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

TEST(Tree, KeepsAJobWithinTheFirstBlockSizeThatHoldsIt) {
  const Tree tree = treeOf("n[1-8]",
                           "BlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n[3-4]\n"
                           "BlockName=c Nodes=n[5-6]\nBlockName=d Nodes=n[7-8]\nBlockSizes=2,4\n");
  EXPECT_EQ(tree.widestLevel(2), 1);
  EXPECT_EQ(tree.widestLevel(3), 2);
  EXPECT_EQ(tree.widestLevel(5), tree.islands());
  EXPECT_EQ(tree.size(tree.islands()), 1);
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
