#include "topology/room.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/unit/topology/trees.hpp"

namespace cohort {
namespace {

using Counts = std::vector<Count>;

Counts copyOf(std::span<const Count> counts) { return {counts.begin(), counts.end()}; }

TEST(Room, CountsWholeSegmentsFromTheSegmentLevelUp) {
  const Tree tree = makeTree(2, 1, [](int) { return 2; });
  const Room room(tree, {.size = 4, .level = 1}, {3, 4, 2, 1});
  EXPECT_EQ(copyOf(room.slots(0)), (Counts{3, 4, 2, 1}));
  EXPECT_EQ(copyOf(room.slots(1)), (Counts{1, 0}));
  EXPECT_EQ(copyOf(room.slots(2)), (Counts{1}));
  EXPECT_EQ(copyOf(room.tasks(2)), (Counts{10}));
  EXPECT_EQ(copyOf(room.slotsFrom(2, 0)), (Counts{7, 2}));
}

TEST(Room, StaysEqualToAFreshCountAsNodesChange) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Tree tree = randomTree(dice);
    Room room = randomRoom(tree, dice);
    for (int step = 0; step < 100; ++step) {
      room.set(dice.upTo(tree.size(0) - 1), dice.upTo(8));
      const Room fresh(tree, room.segment(), copyOf(room.tasks(0)));
      const int level = dice.upTo(tree.islands());
      ASSERT_EQ(copyOf(room.tasks(level)), copyOf(fresh.tasks(level)));
      ASSERT_EQ(copyOf(room.slots(level)), copyOf(fresh.slots(level)));
      ASSERT_EQ(copyOf(room.room(level)), copyOf(fresh.room(level)));
      if (const Count floor = 1 + step / 30; level < tree.islands()) {
        ASSERT_EQ(copyOf(room.slotsFrom(floor, level)), copyOf(fresh.slotsFrom(floor, level)));
      }
      const Count beyondTheMost = dice.between(-1, 2);
      ASSERT_EQ(room.someHolds(level, std::ranges::max(fresh.slots(level)) + beyondTheMost),
                beyondTheMost <= 0);
    }
  }
}

}  // namespace
}  // namespace cohort
