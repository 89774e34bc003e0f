// How many tasks of one kind each domain can still take, kept current one node at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "topology/tree.hpp"

namespace cohort {

using Count = std::int64_t;

// Tasks come in segments of `size`, each within one domain of `level`. The default cuts nothing.
struct Segment {
  Count size = 1;
  int level = 0;
  bool spread = false;  // No two share a domain.
  // Finer layers, coarsest first. Each lies on a lower level than the one before, and divides its size.
  std::vector<Segment> inner;

  bool operator==(const Segment&) const = default;
};

class Room {
 public:
  // `tasksAtLeaf` is each node's room, in tree order.
  Room(const Tree& tree, Segment segment, std::vector<Count> tasksAtLeaf);

  void set(DomainId leaf, Count tasks);

  const Tree& tree() const { return *tree_; }
  const Segment& segment() const { return segment_; }

  // The size of the nearest layer of segments at or below the level, or 1.
  Count grain(int level) const { return levels_[level].grain; }
  // Whether a layer on this very level leaves some tasks unusable.
  bool rounds(int level) const { return levels_[level].rounds; }
  // What one domain of the level can use, if its children can use so many tasks together.
  Count usable(int level, Count tasks) const { return levels_[level].slotsFor(tasks) * grain(level); }

  // The sum of the nodes' rooms, whatever the segments.
  std::span<const Count> tasks(int level) const { return levels_[level].tasks; }
  // In units of the level's grain.
  std::span<const Count> slots(int level) const {
    return levels_[level].counts ? levels_[level].slots : levels_[level].tasks;
  }
  // What tells domains of equal slots apart: tasks(), which nested segments round down at each layer below.
  std::span<const Count> room(int level) const {
    return levels_[level].counts && !segment_.inner.empty() ? levels_[level].usable : levels_[level].tasks;
  }
  // Whether some domain of the level has that many slots.
  bool someHolds(int level, Count slots) const;

  // For each domain above the level, the slots of those of its children that have at least `floor`. It is
  // kept current for the floor that was last asked for.
  std::span<const Count> slotsFrom(Count floor, int level) const;

  // The same with only the nodes that are kept.
  template <typename Keeps>
  Room narrowed(Keeps keeps) const {
    std::vector<Count> left = levels_[0].tasks;
    for (DomainId leaf = 0; leaf < std::ssize(left); ++leaf) {
      if (left[leaf] > 0 && !keeps(leaf)) left[leaf] = 0;
    }
    return {*tree_, segment_, std::move(left)};
  }

 private:
  struct Level {
    Count grain = 1;
    bool spread = false;
    bool rounds = false;
    bool counts = false;  // This level or a lower one rounds. Otherwise `tasks` stands for the other two.
    std::vector<Count> tasks;
    std::vector<Count> usable;  // By the children together.
    std::vector<Count> slots;
    // No domain has more slots than this, and unless `loose`, one has as many.
    mutable Count most = INT64_MAX;
    mutable bool loose = true;
    mutable Count floor = 0;  // These two are for slotsFrom().
    mutable std::vector<Count> fromFloor;

    Count slotsFor(Count held) const { return spread ? static_cast<Count>(held >= grain) : held / grain; }
  };

  void addLayer(const Segment& layer);

  const Tree* tree_;
  Segment segment_;
  std::vector<Level> levels_;
};

}  // namespace cohort
