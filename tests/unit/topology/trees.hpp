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

// Up to three layers, each below the one before.
inline Segment randomLayers(const Tree& tree, Dice& dice) {
  Segment segment{dice.between(1, 3), dice.upTo(tree.top() / 2)};
  while (segment.inner.size() < 2 && segment.level < tree.top() && dice.upTo(2) > 0) {
    segment.inner.insert(segment.inner.begin(), {segment.size, segment.level});
    segment.size *= dice.between(1, 3);
    segment.level = dice.between(segment.level + 1, tree.top());
  }
  return segment;
}

// Coarsest first.
inline std::vector<Segment> layersOf(const Segment& segment) {
  std::vector<Segment> layers = segment.inner;
  layers.insert(layers.begin(), {segment.size, segment.level, segment.spread});
  return layers;
}

inline Room randomRoom(const Tree& tree, Dice& dice) {
  std::vector<Count> rooms(tree.size(0));
  const int largest = dice.between(1, 12);
  for (Count& each : rooms) each = dice.upTo(3) == 0 ? largest : dice.upTo(dice.upTo(largest));
  const int kind = dice.upTo(4);
  if (kind < 3) return {tree, kind < 2 ? Segment{} : randomLayers(tree, dice), rooms};
  return {tree, {dice.between(1, 6), dice.upTo(tree.top()), dice.upTo(2) == 0}, rooms};
}

inline std::vector<Count> tasksAtLeaves(const Tree& tree, const Placement& placement) {
  std::vector<Count> placed(tree.size(0));
  for (const NodeTasks& each : placement) placed[tree.leafOf(each.node)] = each.tasks;
  return placed;
}

inline std::map<DomainId, Count> tasksByDomain(const Tree& tree, const Placement& placement, int level) {
  std::map<DomainId, Count> tasks;
  for (const NodeTasks& each : placement)
    tasks[tree.ancestor(0, tree.leafOf(each.node), level)] += each.tasks;
  return tasks;
}

// All the tasks, in tree order, within the nodes' room and in whole segments.
inline void expectLegal(const Room& room, const Placement& placement, Count tasks) {
  DomainId previous = -1;
  for (const NodeTasks& each : placement) {
    const DomainId leaf = room.tree().leafOf(each.node);
    EXPECT_TRUE(leaf > previous && each.tasks > 0 && each.tasks <= room.tasks(0)[leaf]);

    tasks -= each.tasks;
    previous = leaf;
  }
  EXPECT_EQ(tasks, 0);
  for (const Segment& layer : layersOf(room.segment())) {
    for (const auto& [domain, held] : tasksByDomain(room.tree(), placement, layer.level)) {
      EXPECT_EQ(layer.spread ? held - layer.size : held % layer.size, 0);
    }
  }
}

}  // namespace cohort
