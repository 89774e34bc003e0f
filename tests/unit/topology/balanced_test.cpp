// The Balanced strategy, beside a reference that tries every subset.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>

#include "tests/unit/topology/trees.hpp"
#include "topology/fewest.hpp"

namespace cohort {
namespace {

using Counts = std::vector<Count>;

// The tasks on each node of two racks.
Counts balanced(const Counts& rooms, Count tasks, Mode mode = Mode::Preferred) {
  const Tree tree =
      makeTree(2, 1, [&](int level) { return level == 2 ? 2 : static_cast<int>(rooms.size() / 2); });
  const Extent extent{tasks, mode, 1, false, tree.islands()};
  return tasksAtLeaves(tree, place(Room(tree, {}, rooms), extent, Strategy::Balanced));
}

TEST(Balanced, EvensOutTheNodes) {
  EXPECT_EQ(balanced({10, 10}, 12), (Counts{6, 6}));
  EXPECT_EQ(balanced({8, 7, 1, 8, 3, 0}, 17), (Counts{7, 5, 0, 5, 0, 0}));
}

TEST(Balanced, ConcernsOnlyJobsThatPreferALevel) {
  EXPECT_EQ(balanced({10, 10, 0, 0}, 12, Mode::Required), (Counts{10, 2, 0, 0}));
  EXPECT_EQ(balanced({10, 10, 0, 0}, 12, Mode::Unconstrained), (Counts{10, 2, 0, 0}));
}

using CountAndSum = std::pair<Count, Count>;

CountAndSum countAndSum(const Counts& amounts) {
  return {std::ssize(amounts), std::accumulate(amounts.begin(), amounts.end(), Count{0})};
}

CountAndSum bestSubset(const Counts& amounts, Count need) {
  std::set<CountAndSum> subsets{{0, 0}};
  for (const Count amount : amounts) {
    for (const auto& [count, sum] : std::set(subsets)) subsets.emplace(count + 1, sum + amount);
  }
  return *std::ranges::find_if(subsets, [&](const CountAndSum& each) { return each.second >= need; });
}

TEST(FewestAndLeast, AgreesWithEverySubset) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Dice dice(seed);
    Counts amounts(dice.between(1, 12));
    const int largest = dice.between(1, 30);
    for (Count& each : amounts) each = dice.between(1, largest);
    std::ranges::sort(amounts, std::greater());
    const Count need = dice.between(1, static_cast<int>(countAndSum(amounts).second));
    Counts chosen;
    for (const std::size_t position : fewestAndLeast(amounts, need)) chosen.push_back(amounts[position]);
    ASSERT_EQ(countAndSum(chosen), bestSubset(amounts, need)) << seed;
  }
}

// Where subsets tie, any will do, so this checks each step of a placement and makes none.
class BalanceReference {
 public:
  BalanceReference(const Room& room, Count need, int level)
      : room_(room), tree_(room.tree()), need_(need), level_(level) {
    std::optional<std::tuple<Count, Count>> best;
    for (DomainId domain = 0; domain < tree_.size(level + 1); ++domain) {
      if (room.slots(level + 1)[domain] < need) continue;
      const Count floor = floorOf(domain);
      const std::tuple merit(-floor, bestSubset(preferredIn(domain, floor), need).first);
      if (best && *best <= merit) continue;
      best = merit;
      enclosure_ = domain;
      floor_ = floor;
    }
  }

  bool applies() const { return enclosure_ >= 0; }

  void check(const Placement& placement) const {
    const Count size = room_.segment().size;
    ASSERT_EQ(tasksByDomain(tree_, placement, level_ + 1),
              (std::map<DomainId, Count>{{enclosure_, need_ * size}}));
    Counts preferred;
    Counts offered;
    for (const auto& [domain, tasks] : tasksByDomain(tree_, placement, level_)) {
      const Counts parts = partsOf(level_, domain, floor_);
      preferred.push_back(countAndSum(parts).second);
      offered.insert(offered.end(), parts.begin(), parts.end());
    }
    EXPECT_EQ(countAndSum(preferred), bestSubset(preferredIn(enclosure_, floor_), need_));

    Counts rooms;
    Counts shares;
    for (const auto& [part, tasks] : tasksByDomain(tree_, placement, level_ - 1)) {
      rooms.push_back(room_.slots(level_ - 1)[part]);
      shares.push_back(tasks / size);
    }
    EXPECT_EQ(countAndSum(rooms), bestSubset(offered, need_));
    std::ranges::sort(rooms, std::greater());
    std::ranges::sort(shares, std::greater());
    EXPECT_EQ(shares, sharesOf(rooms));
  }

 private:
  Counts partsOf(int level, DomainId domain, Count floor) const {
    Counts slots;
    for (auto [part, end] = tree_.descendants(level, domain, level_ - 1); part < end; ++part) {
      if (room_.slots(level_ - 1)[part] >= floor) slots.push_back(room_.slots(level_ - 1)[part]);
    }
    return slots;
  }

  Count floorOf(DomainId enclosure) const {
    Counts slots = partsOf(level_ + 1, enclosure, 0);
    std::ranges::sort(slots, std::greater());
    Count taken = 0;
    for (Count left = need_; left > 0;) left -= slots[taken++];
    return std::min(need_ / taken, slots[taken - 1]);
  }

  Counts preferredIn(DomainId enclosure, Count floor) const {
    Counts slots;
    for (auto [domain, end] = tree_.children(level_ + 1, enclosure); domain < end; ++domain) {
      slots.push_back(countAndSum(partsOf(level_, domain, floor)).second);
    }
    return slots;
  }

  Counts sharesOf(const Counts& rooms) const {
    Counts shares(rooms.size(), std::min(floor_, need_ / std::ssize(rooms)));
    for (std::size_t at = 0; at < rooms.size(); ++at)
      shares[at] = std::min(rooms[at], shares[at] + need_ - countAndSum(shares).second);
    return shares;
  }

  const Room& room_;
  const Tree& tree_;
  Count need_;
  int level_;
  DomainId enclosure_ = -1;
  Count floor_ = 0;
};

TEST(Balanced, AgreesWithTheReference) {
  int checked = 0;
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Tree tree = randomTree(dice);
    const Room room = randomRoom(tree, dice);
    if (room.segment().level == tree.top()) continue;
    const Count need = dice.between(1, 1 << dice.upTo(5));
    const Extent extent{need * room.segment().size, Mode::Preferred,
                        dice.between(room.segment().level + 1, tree.top()), room.segment() != Segment{},
                        tree.islands()};
    const Placement placement = place(room, extent, Strategy::Balanced);
    const BalanceReference reference(room, need, extent.level);
    if (reference.applies()) {
      reference.check(placement);
      ++checked;
    } else {
      EXPECT_EQ(placement, place(room, extent, Strategy::MostAllocated));
    }
  }
  EXPECT_GT(checked, 1000);
}

}  // namespace
}  // namespace cohort
