// The rules of Slurm's topology/block, which no choice of nodes overrides.
#pragma once

#include <functional>
#include <optional>

#include "topology/placement.hpp"

namespace cohort {

// Where so many nodes of a job, or of one of its segments, may lie: within one block of the first size that
// holds them, and there in no more blocks of the size below than they would fill.
struct BlockSpan {
  int level = 0;  // The tree's islands(), if no size holds them.
  int partLevel = 0;
  Count parts = 0;  // 0 if any number will do.
};

// A tree without blocks sets no bounds.
BlockSpan blockSpan(const Tree& tree, Count nodes);

// --segment, --spread-segments and --consolidate-segments.
struct BlockSegments {
  Count nodes = 0;  // 0 for no segments.
  bool spread = false;
  bool consolidated = false;
};

// The layer of segments by which a Room has to count them.
Segment layerOf(const Tree& tree, BlockSegments segments);

// What the blocks demand of a job of so many nodes.
class BlockRule {
 public:
  BlockRule(const Tree& tree, Count nodes, BlockSegments segments);

  // The job lies within one domain of this level.
  int widest() const { return span_.level; }
  // Whether every placement of the extent obeys the rule anyway.
  bool isImpliedBy(const Extent& extent) const;
  // False leaves it open.
  bool isSureOf(const Tree& tree, const Placement& placement) const;

  struct Wishes {
    const Room* vacancy = nullptr;          // See place().
    std::function<bool(DomainId)> isNamed;  // The job needs some of these leaves.
    std::function<bool(const Room&)> suffices;
  };
  // A part of the room that suffices, and in which every placement obeys the rule.
  std::optional<Room> confine(const Room& room, const Extent& extent, const Wishes& wishes) const;

 private:
  std::optional<Room> confineTo(const Room& room, int level, DomainId enclosure, Count tasks,
                                const Wishes& wishes) const;

  BlockSpan span_;
  BlockSegments wide_;  // Segments that are wider than a base block, unless their layer says it all.
};

}  // namespace cohort
