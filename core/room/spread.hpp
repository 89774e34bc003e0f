// Placement for jobs that bound their number of nodes, or insist on certain nodes.
#pragma once

#include <span>

#include "core/room/constraint.hpp"
#include "topology/placement.hpp"

namespace cohort::core {

struct Spread {
  Count minNodes = 0;
  Count maxNodes = 0;  // 0 sets no bound.
  std::span<const Quorum> quorums;
  const Tree* tree = nullptr;  // Whose leaves the quorums' members are.

  bool isMember(const Quorum& quorum, NodeId node) const { return quorum.members.has(tree->leafOf(node)); }
};

bool hasPlacement(const Room& room, const Extent& extent, const Spread& spread);

// The usual placement if that happens to comply, and otherwise a compliant one in the lowest and tightest
// domain that has any. Empty if there is none.
Placement place(const Room& room, const Extent& extent, const Spread& spread, Strategy strategy,
                const Room* vacancy);

}  // namespace cohort::core
