// Chooses the nodes for a job's tasks, given the room of every domain.
#pragma once

#include <vector>

#include "topology/room.hpp"

namespace cohort {

enum class Strategy { MostAllocated, LeastAllocated, LeastFreeCapacity, Compact, Balanced };
enum class Mode { Unconstrained, Preferred, Required };

// What a job asks of the tree. Its segments are those that the Room was counted in.
struct Extent {
  Count tasks = 1;  // A multiple of the segment size.
  Mode mode = Mode::Unconstrained;
  int level = 0;           // Of a required or preferred domain; never below the segment level.
  bool segmented = false;  // The job named segments, be they of one task.
  int widest = 0;          // All tasks lie within one domain of this level, whatever the mode.

  bool operator==(const Extent&) const = default;
};

struct NodeTasks {
  NodeId node = 0;
  Count tasks = 0;

  bool operator==(const NodeTasks&) const = default;
};

using Placement = std::vector<NodeTasks>;  // In tree order.

// The level of which one domain has to hold the whole job.
inline int boundingLevel(const Extent& extent) {
  return extent.mode == Mode::Required && extent.level < extent.widest ? extent.level : extent.widest;
}

// The same under every strategy, and far cheaper than placing.
bool hasPlacement(const Room& room, const Extent& extent);

// Empty if there is no placement. With `vacancy`, a Room on the same tree, a tie between domains goes to the
// one with less room there, then to the one whose parent has less, and so on up. That keeps idle racks whole.
Placement place(const Room& room, const Extent& extent, Strategy strategy, const Room* vacancy = nullptr);

}  // namespace cohort
