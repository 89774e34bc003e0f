// Trees and rooms for the placement tests, made to order or at random.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "topology/placement.hpp"

namespace cohort {

// Draws the same numbers with every standard library.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int upTo(int most) { return static_cast<int>(random_() % static_cast<unsigned>(most + 1)); }
  int between(int least, int most) { return least + upTo(most - least); }

 private:
  std::mt19937 random_;
};

// Each switch has as many children as `width` says for its level. Leaves are in the order of the nodes.
template <typename Width>
Tree makeTree(int levels, int roots, Width width) {
  Fabric fabric;
  std::vector<std::string> nodes;
  int serial = 1000;
  const auto grow = [&](auto& self, int level) -> std::string {
    Switch made{"d" + std::to_string(++serial), {}, {}};
    if (level == 0) return nodes.emplace_back(made.name);
    for (int left = width(level); left > 0; --left)
      (level == 1 ? made.nodes : made.switches).push_back(self(self, level - 1));
    return fabric.switches.emplace_back(made).name;
  };
  for (int root = 0; root < roots; ++root) grow(grow, levels);
  return {nodes, fabric};
}

inline Tree randomTree(Dice& dice) {
  const int levels = dice.between(1, 4);
  return makeTree(levels, dice.between(1, 2), [&](int) { return dice.between(1, levels == 4 ? 3 : 5); });
}

inline Room randomRoom(const Tree& tree, Dice& dice) {
  std::vector<Count> rooms(tree.size(0));
  const int largest = dice.between(1, 12);
  for (Count& each : rooms) each = dice.upTo(3) == 0 ? largest : dice.upTo(dice.upTo(largest));
  return {tree, dice.upTo(1) == 0 ? Segment{} : Segment{dice.between(1, 6), dice.upTo(tree.top())}, rooms};
}

inline std::vector<Count> tasksAtLeaves(const Tree& tree, const Placement& placement) {
  std::vector<Count> placed(tree.size(0));
  for (const NodeTasks& each : placement) placed[tree.leafOf(each.node)] = each.tasks;
  return placed;
}

// All the tasks, in tree order, within the nodes' room and in whole segments.
inline void expectLegal(const Room& room, const Placement& placement, Count tasks) {
  std::map<DomainId, Count> perSegmentDomain;
  DomainId previous = -1;
  for (const NodeTasks& each : placement) {
    const DomainId leaf = room.tree().leafOf(each.node);
    EXPECT_TRUE(leaf > previous && each.tasks > 0 && each.tasks <= room.tasks(0)[leaf]);
    perSegmentDomain[room.tree().ancestor(0, leaf, room.segment().level)] += each.tasks;
    tasks -= each.tasks;
    previous = leaf;
  }
  EXPECT_EQ(tasks, 0);
  for (const auto& [domain, held] : perSegmentDomain) EXPECT_EQ(held % room.segment().size, 0);
}

}  // namespace cohort
