#include "topology/placement.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "tests/unit/topology/trees.hpp"

namespace cohort {
namespace {

using Counts = std::vector<Count>;

// The tasks on each node of two blocks, each of two racks of two nodes.
Counts placed(const Counts& rooms, Extent extent, Strategy strategy = Strategy::MostAllocated,
              Segment segment = {}) {
  const Tree tree = makeTree(3, 1, [](int) { return 2; });
  extent.widest = tree.islands();
  return tasksAtLeaves(tree, place(Room(tree, segment, rooms), extent, strategy));
}

TEST(Placement, EachStrategyDealsInItsOwnOrder) {
  const Counts rooms{8, 4, 2, 1, 0, 0, 0, 0};
  EXPECT_EQ(placed(rooms, {10}, Strategy::MostAllocated), (Counts{8, 0, 2, 0, 0, 0, 0, 0}));
  EXPECT_EQ(placed(rooms, {10}, Strategy::LeastAllocated), (Counts{8, 2, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(placed(rooms, {10}, Strategy::LeastFreeCapacity), (Counts{3, 4, 2, 1, 0, 0, 0, 0}));
}

TEST(Placement, FillsGapsOnlyWithUnconstrainedJobs) {
  EXPECT_EQ(placed({8, 4, 2, 1, 0, 0, 0, 0}, {10, Mode::Preferred, 1}, Strategy::LeastFreeCapacity),
            (Counts{8, 2, 0, 0, 0, 0, 0, 0}));
}

TEST(Placement, ARequiredJobTakesTheTightestDomainOrNone) {
  const Counts rooms{4, 4, 3, 3, 2, 2, 0, 0};
  EXPECT_EQ(placed(rooms, {5, Mode::Required, 1}), (Counts{0, 0, 3, 2, 0, 0, 0, 0}));
  EXPECT_EQ(placed(rooms, {5, Mode::Required, 1}, Strategy::LeastAllocated),
            (Counts{4, 1, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(placed(rooms, {9, Mode::Required, 1}), Counts(8));
}

TEST(Placement, PoolsTheChildrenOfAllChosenDomains) {
  EXPECT_EQ(placed({2, 1, 4, 2, 4, 1, 2, 0}, {11, Mode::Preferred, 1}), (Counts{0, 0, 4, 2, 4, 1, 0, 0}));
}

TEST(Placement, KeepsEachSegmentInOneDomain) {
  EXPECT_EQ(
      placed({3, 0, 2, 2, 3, 0, 1, 3}, {.tasks = 8, .segmented = true}, Strategy::MostAllocated, {4, 1}),
      (Counts{0, 0, 2, 2, 0, 0, 1, 3}));
}

std::size_t domainsUsed(const Tree& tree, const Placement& placement, int level) {
  std::set<DomainId> domains;
  for (const NodeTasks& placed : placement) domains.insert(tree.ancestor(0, tree.leafOf(placed.node), level));
  return domains.size();
}

bool someDomainHolds(const Room& room, int level, Count tasks) {
  return std::ranges::max(room.slots(level)) * room.segment().size >= tasks;
}

void expectRequestMet(const Room& room, const Extent& extent, Strategy strategy) {
  const Placement placement = place(room, extent, strategy);
  ASSERT_EQ(!placement.empty(), someDomainHolds(room, boundingLevel(extent), extent.tasks));
  ASSERT_EQ(!placement.empty(), hasPlacement(room, extent));
  if (placement.empty()) return;
  expectLegal(room, placement, extent.tasks);
  int level = extent.mode == Mode::Unconstrained ? extent.widest : std::min(extent.level, extent.widest);
  while (!someDomainHolds(room, level, extent.tasks)) ++level;
  EXPECT_EQ(domainsUsed(room.tree(), placement, level), 1U);
}

TEST(Placement, EveryStrategyMeetsEveryRequestThatCanBeMet) {
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Tree tree = randomTree(dice);
    const Room room = randomRoom(tree, dice);
    const Segment segment = room.segment();
    const Extent extent{
        .tasks = segment.size * dice.between(1, 1 << dice.upTo(6)),
        .mode = static_cast<Mode>(dice.upTo(2)),
        .level = dice.between(segment.level, tree.top()),
        .segmented = segment != Segment{},
        .widest = dice.upTo(1) == 0 ? tree.islands() : dice.between(segment.level, tree.top())};
    for (const Strategy strategy : {Strategy::MostAllocated, Strategy::LeastAllocated,
                                    Strategy::LeastFreeCapacity, Strategy::Compact}) {
      expectRequestMet(room, extent, strategy);
    }
  }
}

}  // namespace
}  // namespace cohort
