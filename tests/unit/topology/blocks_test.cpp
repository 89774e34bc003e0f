#include "topology/blocks.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/unit/topology/trees.hpp"
#include "topology/fabric_reader.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

using Counts = std::vector<Count>;

// Eight base blocks of four nodes.
Tree blocksOfFour(const std::string& sizes) {
  std::string conf = "BlockSizes=" + sizes;
  for (int block = 0; block < 8; ++block) conf += fmt::format("\nBlockName=b{0} Nodes=n{0}[0-3]", block);
  return {expandHostlist("n[0-7][0-3]"), parseFabric({"topology.conf", conf}).fabric};
}

// The nodes that a job gets in each base block, given how many are free there.
Counts nodesTaken(const std::string& sizes, const Counts& free, Count nodes, BlockSegments segments = {}) {
  const Tree tree = blocksOfFour(sizes);
  Counts rooms;
  for (const Count each : free) {
    for (Count node = 0; node < 4; ++node) rooms.push_back(node < each ? 1 : 0);
  }
  const Room room(tree, segments.nodes > 0 ? layerOf(tree, segments) : Segment{}, rooms);
  const BlockRule rule(tree, nodes, segments);
  const Extent extent{.tasks = nodes, .segmented = segments.nodes > 0, .widest = rule.widest()};
  const auto suffices = [&](const Room& part) { return hasPlacement(part, extent); };
  const std::optional<Room> part =
      rule.confine(room, extent, {nullptr, [](DomainId) { return false; }, suffices});
  if (!part) return {};
  Counts taken(free.size());
  for (const auto& [block, count] : tasksByDomain(tree, place(*part, extent, Strategy::MostAllocated), 1))
    taken[block] = count;
  return taken;
}

TEST(Blocks, KeepAJobWithinTheFirstSizeThatHoldsIt) {
  EXPECT_EQ(nodesTaken("4,8", {3, 3, 3, 3, 3, 3, 3, 3}, 4), Counts());
  EXPECT_EQ(nodesTaken("4,8", {0, 4, 4, 0, 0, 0, 0, 0}, 5), Counts());
  EXPECT_EQ(nodesTaken("4,8", {0, 4, 4, 1, 0, 0, 0, 0}, 5), (Counts{0, 0, 4, 1, 0, 0, 0, 0}));
}

TEST(Blocks, AllowNoMorePartsThanTheJobWouldFill) {
  EXPECT_EQ(nodesTaken("4,16", {2, 2, 2, 2, 0, 0, 0, 0}, 6), Counts());
  EXPECT_EQ(nodesTaken("4,16", {2, 2, 2, 2, 3, 4, 3, 4}, 6), (Counts{0, 0, 0, 0, 3, 0, 3, 0}));
  EXPECT_EQ(nodesTaken("4", {3, 3, 3, 3, 3, 3, 3, 3}, 12), Counts());
  EXPECT_EQ(nodesTaken("4", {4, 3, 3, 3, 4, 3, 3, 4}, 12), (Counts{4, 0, 0, 0, 4, 0, 0, 4}));
}

TEST(Blocks, JudgeEachSegmentByItself) {
  EXPECT_EQ(nodesTaken("4,8", {3, 0, 0, 2, 1, 1, 0, 0}, 4, {2}), (Counts{2, 0, 0, 2, 0, 0, 0, 0}));
  EXPECT_EQ(nodesTaken("4,16", {2, 2, 2, 0, 3, 3, 0, 0}, 12, {6}), Counts());
  EXPECT_EQ(nodesTaken("4,16", {2, 2, 4, 0, 3, 3, 0, 0}, 12, {6}), (Counts{2, 0, 4, 0, 3, 3, 0, 0}));
}

TEST(Blocks, SpreadAndConsolidateSegments) {
  EXPECT_EQ(nodesTaken("4,8", {4, 0, 0, 0, 0, 0, 0, 0}, 4, {2, true}), Counts());
  EXPECT_EQ(nodesTaken("4,8", {4, 0, 0, 3, 0, 0, 0, 0}, 4, {2, true}), (Counts{2, 0, 0, 2, 0, 0, 0, 0}));
  EXPECT_EQ(nodesTaken("4,8", {2, 2, 0, 0, 0, 0, 0, 0}, 4, {2, false, true}), Counts());
  EXPECT_EQ(nodesTaken("4,8", {4, 0, 4, 0, 0, 0, 0, 0}, 4, {2, true, true}), Counts());
  EXPECT_EQ(nodesTaken("4,8", {4, 0, 4, 2, 0, 0, 0, 0}, 4, {2, true, true}),
            (Counts{0, 0, 2, 2, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace cohort
