#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "tests/unit/topology/trees.hpp"

namespace cohort {
namespace {

using DomainCounts = std::vector<std::size_t>;  // From the top down.

DomainCounts countsOf(const Tree& tree, std::set<DomainId> domains) {
  DomainCounts counts{domains.size()};
  for (int level = 0; level < tree.islands(); ++level) {
    std::set<DomainId> parents;
    for (const DomainId domain : domains) parents.insert(tree.parent(level, domain));
    domains = parents;
    counts.insert(counts.begin(), domains.size());
  }
  return counts;
}

// For each number of tasks, the least counts of any way to put exactly so many under the domain.
std::map<Count, DomainCounts> everyWay(const Room& room, int level, DomainId domain) {
  const Tree& tree = room.tree();
  const DomainCounts none(tree.islands() + 1);
  std::map<Count, DomainCounts> ways{{0, none}};
  for (Count tasks = 1; level == 0 && tasks <= room.tasks(0)[domain]; ++tasks) ways[tasks] = none;
  const DomainRange children = level == 0 ? DomainRange{} : tree.children(level, domain);
  for (DomainId child = children.begin; child < children.end; ++child) {
    const std::map<Count, DomainCounts> before = ways;
    for (const auto& [more, added] : everyWay(room, level - 1, child)) {
      for (auto [tasks, counts] : before) {
        std::ranges::transform(counts, added, counts.begin(), std::plus());
        DomainCounts& known = ways.try_emplace(tasks + more, counts).first->second;
        known = std::min(known, counts);
      }
    }
  }
  for (const Segment& layer : layersOf(room.segment())) {
    const auto breaksIt = [&](auto& way) {
      return way.first % layer.size != 0 || (layer.spread && way.first > layer.size);
    };
    if (layer.level == level) std::erase_if(ways, breaksIt);
  }
  for (auto& [tasks, counts] : ways) counts[tree.islands() - level] = tasks > 0 ? 1 : 0;
  return ways;
}

std::map<Count, DomainCounts> bestCounts(const Room& room) {
  std::map<Count, DomainCounts> best;
  for (DomainId island = 0; island < room.tree().size(room.tree().islands()); ++island) {
    for (const auto& [tasks, counts] : everyWay(room, room.tree().islands(), island)) {
      DomainCounts& known = best.try_emplace(tasks, counts).first->second;
      known = std::min(known, counts);
    }
  }
  return best;
}

void expectOptimalForEverySize(const Room& room, int requiredLevel) {
  const Tree& tree = room.tree();
  const std::map<Count, DomainCounts> best = bestCounts(room);
  const Count step = room.segment().size;
  for (Count tasks = step; tasks <= best.rbegin()->first + step; tasks += step) {
    SCOPED_TRACE(tasks);
    const Placement placement =
        place(room, {tasks, Mode::Required, requiredLevel, true, tree.islands()}, Strategy::Compact);
    const bool possible = best.contains(tasks) && best.at(tasks)[tree.islands() - requiredLevel] == 1;
    ASSERT_EQ(!placement.empty(), possible);
    if (!possible) continue;
    expectLegal(room, placement, tasks);
    std::set<DomainId> leaves;
    for (const NodeTasks& placed : placement) leaves.insert(tree.leafOf(placed.node));
    ASSERT_EQ(countsOf(tree, leaves), best.at(tasks));
  }
}

TEST(Compact, AgreesWithAnExhaustiveSearch) {
  for (unsigned seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Tree tree = randomTree(dice);
    const Room room = randomRoom(tree, dice);
    const int required =
        dice.upTo(2) > 0 ? tree.islands() : dice.between(room.segment().level, tree.islands());
    expectOptimalForEverySize(room, required);
  }
}

// The tasks on each node, in racks of three.
std::vector<Count> compact(const std::vector<Count>& rooms, Count tasks) {
  const Tree tree =
      makeTree(2, 1, [&](int level) { return level == 1 ? 3 : static_cast<int>(rooms.size() / 3); });
  const Extent extent{.tasks = tasks, .widest = tree.islands()};
  return tasksAtLeaves(tree, place(Room(tree, {}, rooms), extent, Strategy::Compact));
}

TEST(Compact, PrefersFewerNodesToATighterRack) {
  EXPECT_EQ(compact({2, 2, 2, 4, 4, 4}, 6), (std::vector<Count>{0, 0, 0, 4, 2, 0}));
}

TEST(Compact, LeavesLargeGapsWhole) {
  EXPECT_EQ(compact({8, 4, 2, 8, 8, 3}, 3), (std::vector<Count>{0, 0, 0, 0, 0, 3}));
  EXPECT_EQ(compact({8, 8, 8, 8, 4, 2}, 10), (std::vector<Count>{0, 0, 0, 8, 0, 2}));
  EXPECT_EQ(compact({1, 1, 0, 1, 1, 1, 0, 1, 0}, 4), (std::vector<Count>{0, 0, 0, 1, 1, 1, 0, 1, 0}));
}

}  // namespace
}  // namespace cohort
