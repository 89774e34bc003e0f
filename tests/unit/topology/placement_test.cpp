#include "topology/placement.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/unit/topology/trees.hpp"

namespace cohort {
namespace {

using Counts = std::vector<Count>;

// The tasks on each node of two blocks, each of two racks of two nodes.
Counts placed(const Counts& rooms, Extent extent, Strategy strategy = Strategy::MostAllocated,
              const Segment& segment = {}) {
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

TEST(Placement, KeepsIdleRacksAndBlocksWhole) {
  const Tree tree = makeTree(3, 1, [](int) { return 2; });
  const auto nodeFor = [&](const Counts& rooms, Strategy strategy, bool byVacancy) {
    const Room room(tree, {}, rooms);
    return place(room, {1, Mode::Preferred, 0, false, tree.islands()}, strategy, byVacancy ? &room : nullptr)
        .front()
        .node;
  };
  for (const Strategy strategy : {Strategy::MostAllocated, Strategy::LeastAllocated, Strategy::Balanced}) {
    EXPECT_EQ(nodeFor({8, 8, 8, 8, 8, 8, 0, 8}, strategy, true), 7);
    EXPECT_EQ(nodeFor({8, 8, 8, 8, 8, 8, 0, 0}, strategy, true), 4);
    EXPECT_EQ(nodeFor({8, 8, 8, 8, 8, 8, 0, 8}, strategy, false), 0);
  }
  EXPECT_EQ(nodeFor({8, 8, 8, 8, 8, 8, 0, 0}, Strategy::Compact, false), 4);
}

bool someDomainHolds(const Room& room, int level, Count tasks) {
  return std::ranges::max(room.slots(level)) * room.segment().size >= tasks;
}

void expectRequestMet(const Room& room, const Extent& extent, Strategy strategy) {
  const Placement placement = place(room, extent, strategy, extent.tasks % 3 == 0 ? &room : nullptr);
  ASSERT_EQ(!placement.empty(), someDomainHolds(room, boundingLevel(extent), extent.tasks));
  ASSERT_EQ(!placement.empty(), hasPlacement(room, extent));
  if (placement.empty()) return;
  expectLegal(room, placement, extent.tasks);
  int level = extent.mode == Mode::Unconstrained ? extent.widest : std::min(extent.level, extent.widest);
  // Even shares may take a job beyond a preferred domain that holds it.
  if (strategy == Strategy::Balanced && extent.mode == Mode::Preferred)
    level = std::min(level + 1, extent.widest);
  while (!someDomainHolds(room, level, extent.tasks)) ++level;
  EXPECT_EQ(tasksByDomain(room.tree(), placement, level).size(), 1U);
}

TEST(Placement, EveryStrategyMeetsEveryRequestThatCanBeMet) {
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Tree tree = randomTree(dice);
    const Room room = randomRoom(tree, dice);
    const Segment& segment = room.segment();
    const Extent extent{
        .tasks = segment.size * dice.between(1, 1 << dice.upTo(6)),
        .mode = static_cast<Mode>(dice.upTo(2)),
        .level = dice.between(segment.level, tree.top()),
        .segmented = segment != Segment{},
        .widest = dice.upTo(1) == 0 ? tree.islands() : dice.between(segment.level, tree.top())};
    for (const Strategy strategy : {Strategy::MostAllocated, Strategy::LeastAllocated,
                                    Strategy::LeastFreeCapacity, Strategy::Compact, Strategy::Balanced}) {
      expectRequestMet(room, extent, strategy);
    }
  }
}

}  // namespace
}  // namespace cohort
