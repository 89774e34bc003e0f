#include "topology/room.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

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
    : tree_(&tree), segment_(std::move(segment)), levels_(tree.islands() + 1) {
  std::for_each(segment_.inner.rbegin(), segment_.inner.rend(), [&](const Segment& each) { addLayer(each); });
  addLayer(segment_);
  levels_[0].tasks = std::move(tasksAtLeaf);
  for (int level = 0; level <= tree.islands(); ++level) {
    Level& here = levels_[level];
    if (level > 0) here.tasks = sumsOfChildren(tree, level, tasks(level - 1));
    if (!here.counts) continue;
    if (level > 0 && levels_[level - 1].counts) {
      here.usable = sumsOfChildren(tree, level, slots(level - 1));
      for (Count& each : here.usable) each *= grain(level - 1);
    } else {
      here.usable = here.tasks;
    }
    here.slots = here.usable;
    for (Count& each : here.slots) each = here.slotsFor(each);
  }
}

void Room::addLayer(const Segment& layer) {
  Level& own = levels_[layer.level];
  own.spread = layer.spread;
  own.rounds = layer.spread || layer.size > own.grain;
  for (Level& each : std::span(levels_).subspan(layer.level)) {
    each.grain = layer.size;
    each.counts = each.counts || own.rounds;
  }
}

void Room::set(DomainId leaf, Count tasks) {
  const Count moreTasks = tasks - levels_[0].tasks[leaf];
  if (moreTasks == 0) return;
  Count moreSlots = moreTasks;
  Count moreUsable = moreTasks;
  DomainId domain = leaf;
  for (int level = 0; level <= tree_->islands(); ++level) {
    Level& here = levels_[level];
    Count slots = here.tasks[domain] += moreTasks;
    if (here.counts) {
      slots = here.slotsFor(here.usable[domain] += moreUsable);
      moreSlots = slots - std::exchange(here.slots[domain], slots);
      moreUsable = moreSlots * here.grain;
    }
    if (slots >= here.most) {
      here.most = slots;
      here.loose = false;
    } else if (slots - moreSlots == here.most) {
      here.loose = true;
    }
    domain = tree_->parent(level, domain);
    const auto counted = [&](Count each) { return each >= here.floor ? each : 0; };
    if (!here.fromFloor.empty()) here.fromFloor[domain] += counted(slots) - counted(slots - moreSlots);
  }
}

std::span<const Count> Room::slotsFrom(Count floor, int level) const {
  const Level& here = levels_[level];
  if (std::exchange(here.floor, floor) == floor && !here.fromFloor.empty()) return here.fromFloor;
  std::vector<Count> counted(slots(level).begin(), slots(level).end());
  for (Count& each : counted) each = each >= floor ? each : 0;
  return here.fromFloor = sumsOfChildren(*tree_, level + 1, counted);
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
