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

  bool operator==(const Segment&) const = default;
};

class Room {
 public:
  // `tasksAtLeaf` is each node's room, in tree order.
  Room(const Tree& tree, Segment segment, std::vector<Count> tasksAtLeaf);

  void set(DomainId leaf, Count tasks);

  const Tree& tree() const { return *tree_; }
  Segment segment() const { return segment_; }

  std::span<const Count> tasks(int level) const { return levels_[level].tasks; }
  // Segments, from the segment level upwards. Below it, single tasks.
  std::span<const Count> slots(int level) const {
    return countsSegments(level) ? levels_[level].slots : levels_[level].tasks;
  }
  // Whether some domain of the level has that many slots.
  bool someHolds(int level, Count slots) const;

 private:
  struct Level {
    std::vector<Count> tasks;
    std::vector<Count> slots;
    // No domain has more slots than this, and unless `loose`, one has as many.
    mutable Count most = 0;
    mutable bool loose = true;
  };

  bool countsSegments(int level) const { return segment_.size > 1 && level >= segment_.level; }

  const Tree* tree_;
  Segment segment_;
  std::vector<Level> levels_;
};

}  // namespace cohort
