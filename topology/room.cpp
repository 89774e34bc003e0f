#include "topology/room.hpp"

#include <algorithm>
#include <numeric>

namespace cohort {
namespace {

std::vector<Count> sumsOfChildren(const Tree& tree, int level, std::span<const Count> below) {
  std::vector<Count> sums(tree.size(level));
  for (DomainId domain = 0; domain < tree.size(level); ++domain) {
    const auto [begin, end] = tree.children(level, domain);
    sums[domain] = std::accumulate(below.begin() + begin, below.begin() + end, Count{0});
  }
  return sums;
}

}  // namespace

Room::Room(const Tree& tree, Segment segment, std::vector<Count> tasksAtLeaf)
    : tree_(&tree), segment_(segment), levels_(tree.islands() + 1) {
  levels_[0].tasks = std::move(tasksAtLeaf);
  for (int level = 0; level <= tree.islands(); ++level) {
    Level& here = levels_[level];
    if (level > 0) here.tasks = sumsOfChildren(tree, level, tasks(level - 1));
    if (countsSegments(level) && level == segment.level) {
      here.slots = here.tasks;
      for (Count& slots : here.slots) slots /= segment.size;
    } else if (countsSegments(level)) {
      here.slots = sumsOfChildren(tree, level, slots(level - 1));
    }
    here.most = INT64_MAX;
  }
}

void Room::set(DomainId leaf, Count tasks) {
  const Count moreTasks = tasks - levels_[0].tasks[leaf];
  if (moreTasks == 0) return;
  Count moreSlots = moreTasks;
  DomainId domain = leaf;
  for (int level = 0; level <= tree_->islands(); ++level) {
    Level& here = levels_[level];
    Count slots = here.tasks[domain] += moreTasks;
    if (countsSegments(level)) {
      if (level == segment_.level) moreSlots = slots / segment_.size - here.slots[domain];
      slots = here.slots[domain] += moreSlots;
    }
    if (slots >= here.most) {
      here.most = slots;
      here.loose = false;
    } else if (slots - moreSlots == here.most) {
      here.loose = true;
    }
    domain = tree_->parent(level, domain);
  }
}

bool Room::someHolds(int level, Count slots) const {
  const Level& here = levels_[level];
  if (here.most < slots || !here.loose) return here.most >= slots;
  Count most = 0;
  for (const Count each : this->slots(level)) {
    if (each >= slots) return true;
    most = std::max(most, each);
  }
  here.most = most;
  here.loose = false;
  return false;
}

}  // namespace cohort
