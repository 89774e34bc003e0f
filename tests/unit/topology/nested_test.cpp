// Nested segments, beside a reference that follows the rules word for word.
#include <gtest/gtest.h>

#include <algorithm>
#include <tuple>

#include "tests/unit/topology/trees.hpp"

namespace cohort {
namespace {

using Counts = std::vector<Count>;

TEST(NestedSegments, RoundsEachChildDownToItsGrain) {
  std::vector<int> racks{4, 2, 3};
  const Tree tree = makeTree(3, 1, [&](int level) {
    if (level != 2) return level == 3 ? 3 : 1;
    const int width = racks.back();
    racks.pop_back();
    return width;
  });
  const Room room(tree, {8, 2, false, {{4, 1}}}, {3, 3, 3, 5, 7, 4, 4, 4, 2});
  EXPECT_EQ(Counts(room.room(2).begin(), room.room(2).end()), (Counts{0, 8, 12}));
  const Extent extent{.tasks = 16, .segmented = true, .widest = tree.islands()};
  EXPECT_EQ(tasksAtLeaves(tree, place(room, extent, Strategy::MostAllocated)),
            (Counts{0, 0, 0, 4, 4, 4, 4, 0, 0}));
  EXPECT_FALSE(hasPlacement(room, {.tasks = 24, .segmented = true, .widest = tree.islands()}));
}

// Of a job that requires a level, under MostAllocated.
class NestedReference {
 public:
  explicit NestedReference(const Room& room)
      : tree_(room.tree()), nodes_(room.tasks(0)), layers_(layersOf(room.segment())) {}

  Counts place(Count tasks, int level) const {
    std::vector<DomainId> holders;
    for (DomainId domain = 0; domain < tree_.size(level); ++domain) {
      if (usable(level, domain) >= tasks) holders.push_back(domain);
    }
    Shares shares = deal(level, holders, holders.empty() ? 0 : tasks);
    for (; level > 0 && !shares.empty(); --level) {
      Shares below;
      std::vector<DomainId> pool;
      const bool pools = level > layers_.front().level;
      for (const auto& [domain, share] : shares) {
        for (auto [child, end] = tree_.children(level, domain); child < end; ++child) pool.push_back(child);
        if (!pools) below.merge(deal(level - 1, std::exchange(pool, {}), share));
      }
      shares = pools ? deal(level - 1, pool, tasks) : below;
    }
    Counts placed(tree_.size(0));
    for (const auto& [leaf, share] : shares) placed[leaf] = share;
    return placed;
  }

 private:
  using Shares = std::map<DomainId, Count>;

  Count grain(int level) const {
    const auto layer =
        std::ranges::find_if(layers_, [&](const Segment& each) { return each.level <= level; });
    return layer == layers_.end() ? 1 : layer->size;
  }

  Count room(int level, DomainId domain) const {
    if (level == 0) return nodes_[domain];
    Count sum = 0;
    for (auto [child, end] = tree_.children(level, domain); child < end; ++child)
      sum += usable(level - 1, child);
    return sum;
  }

  Count usable(int level, DomainId domain) const { return room(level, domain) / grain(level) * grain(level); }

  Shares deal(int level, std::vector<DomainId> pool, Count tasks) const {
    Shares shares;
    while (tasks > 0) {
      const DomainId next = std::ranges::min(pool, {}, [&](DomainId domain) {
        const Count held = usable(level, domain);
        return std::tuple(held < tasks, held < tasks ? -held : held, room(level, domain), domain);
      });
      tasks -= shares[next] = std::min(tasks, usable(level, next));
      std::erase(pool, next);
    }
    return shares;
  }

  const Tree& tree_;
  std::span<const Count> nodes_;
  std::vector<Segment> layers_;
};

TEST(NestedSegments, AgreeWithTheReference) {
  int placed = 0;
  for (unsigned seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Tree tree = randomTree(dice);
    const Room plain = randomRoom(tree, dice);
    const Room room(tree, randomLayers(tree, dice), {plain.tasks(0).begin(), plain.tasks(0).end()});
    if (room.segment().inner.empty()) continue;
    const Extent extent{room.segment().size * dice.between(1, 4), Mode::Required,
                        dice.between(room.segment().level, tree.top()), true, tree.islands()};
    const Placement placement = place(room, extent, Strategy::MostAllocated);
    EXPECT_EQ(tasksAtLeaves(tree, placement), NestedReference(room).place(extent.tasks, extent.level));
    placed += placement.empty() ? 0 : 1;
  }
  EXPECT_GT(placed, 500);
}

}  // namespace
}  // namespace cohort
