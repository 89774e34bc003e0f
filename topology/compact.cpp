#include "topology/compact.hpp"

#include <algorithm>
#include <map>

#include "topology/cover.hpp"
#include "topology/ranking.hpp"

namespace cohort {
namespace {

// Until the very end, the seats of a placement here name leaves, not nodes.
using Seats = Placement;

void addHolders(const Room& room, int level, DomainRange range, Count tasks, std::vector<DomainId>& holders) {
  const std::span<const Count> slots = room.slots(level);
  const Count need = tasks / room.grain(level);
  for (DomainId domain = range.begin; domain < range.end; ++domain) {
    if (slots[domain] >= need) holders.push_back(domain);
  }
}

// The highest level up to `top` that counts only whole segments, or -1.
int roundingLevel(const Room& room, int top) {
  while (top >= 0 && !room.rounds(top)) --top;
  return top;
}

std::map<DomainId, std::vector<DomainId>> groupsOf(const Tree& tree, std::span<const DomainId> leaves,
                                                   int level) {
  std::map<DomainId, std::vector<DomainId>> groups;
  for (const DomainId leaf : leaves) groups[tree.ancestor(0, leaf, level)].push_back(leaf);
  return groups;
}

// What the leaves can take, in whole segments of all layers up to `top`.
Count capacityOf(const Room& room, int top, std::span<const DomainId> leaves) {
  Count capacity = 0;
  if (const int level = roundingLevel(room, top); level >= 0) {
    for (const auto& [domain, group] : groupsOf(room.tree(), leaves, level)) {
      capacity += room.usable(level, capacityOf(room, level - 1, group));
    }
    return capacity;
  }
  for (const DomainId leaf : leaves) capacity += room.tasks(0)[leaf];
  return capacity;
}

// Fills the leaves, which come largest first, with whole segments of all layers up to `top`.
void fill(const Room& room, int top, std::span<const DomainId> leaves, Count tasks, Seats& seats) {
  if (const int level = roundingLevel(room, top); level >= 0) {
    for (const auto& [domain, group] : groupsOf(room.tree(), leaves, level)) {
      const Count share = std::min(capacityOf(room, level, group), tasks);
      fill(room, level - 1, group, share, seats);
      tasks -= share;
    }
    return;
  }
  for (const DomainId leaf : leaves) {
    tasks -= seats.emplace_back(NodeTasks{leaf, std::min(room.tasks(0)[leaf], tasks)}).tasks;
  }
}

// Segments that are spread keep a job of several out of any one domain of their level.
int lowestSpan(const Room& room, Count tasks) {
  int level = room.tree().top();
  while (level >= 0 && room.usable(level, tasks) == tasks) --level;
  return level + 1;
}

// The fewest domains under any one of the roots, each of which holds the tasks. The tightest root wins a tie.
Seats fewestUnder(const Room& room, const Room& vacancy, int top, std::vector<DomainId> roots, Count tasks) {
  const Ranking ranking(room, top, &vacancy);
  const auto tighter = [&](DomainId a, DomainId b) { return ranking.tighter(a, b); };
  if (top == 0) return {{std::ranges::min(roots, tighter), tasks}};
  std::ranges::sort(roots, tighter);
  std::vector<Choice> rivals(roots.size(), Choice(top + 1));
  for (std::size_t at = 0; at < roots.size(); ++at) rivals[at][top] = {roots[at]};

  for (int level = top - 1; level >= 0; --level) {
    Cover cover(room, level, top, tasks);
    std::vector<Choice> best;
    auto most = static_cast<std::size_t>(room.tree().size(level));
    for (Choice& rival : rivals) {
      std::optional<Choice> choice = cover.extend(std::move(rival), most);
      if (!choice) continue;
      const std::size_t count = (*choice)[level].size();
      if (!best.empty() && count < best.front()[level].size()) best.clear();
      best.push_back(std::move(*choice));
      most = level == 0 ? count - 1 : count;  // Above the nodes, a tie is still open.
    }
    rivals = std::move(best);
  }
  Seats seats;
  fill(room, top, rivals.front()[0], tasks, seats);
  std::ranges::sort(seats, {}, &NodeTasks::node);
  return seats;
}

// Moves the tasks of the level's least loaded domain to the tightest one that serves as well, under the
// parents that the job uses anyway.
void tighten(const Room& room, const Room& vacancy, int level, Seats& seats) {
  const Tree& tree = room.tree();
  std::vector<NodeTasks> loads;
  for (const NodeTasks& each : seats) {
    const DomainId domain = tree.ancestor(0, each.node, level);
    if (loads.empty() || loads.back().node != domain) loads.push_back({domain, 0});
    loads.back().tasks += each.tasks;
  }
  const auto [least, tasks] = std::ranges::min(loads, {}, &NodeTasks::tasks);
  int keptLevel = level + 1;  // No task leaves its segment.
  while (keptLevel < tree.islands() && !room.rounds(keptLevel)) ++keptLevel;
  const DomainRange within = tree.descendants(keptLevel, tree.ancestor(level, least, keptLevel), level);

  std::vector<DomainId> holders;
  DomainId done = within.begin;
  for (const NodeTasks& load : loads) {
    if (load.node < done || load.node >= within.end) continue;
    const DomainRange siblings = tree.children(level + 1, tree.parent(level, load.node));
    addHolders(room, level, siblings, tasks, holders);
    done = siblings.end;
  }
  std::erase_if(holders, [&, kept = least](DomainId holder) {
    return holder != kept && std::ranges::binary_search(loads, holder, {}, &NodeTasks::node);
  });
  const DomainRange left = tree.descendants(level, least, 0);
  std::erase_if(seats,
                [&](const NodeTasks& each) { return each.node >= left.begin && each.node < left.end; });
  const Seats moved = fewestUnder(room, vacancy, level, std::move(holders), tasks);
  seats.insert(std::ranges::lower_bound(seats, moved.front().node, {}, &NodeTasks::node), moved.begin(),
               moved.end());
}

}  // namespace

// The best placement lies in one domain of the lowest level that has a large enough one. So it meets any
// requirement or preference that can be met at all.
Placement placeCompact(const Room& room, const Extent& extent, const Room& vacancy) {
  int top = lowestSpan(room, extent.tasks);
  while (!room.someHolds(top, extent.tasks / room.grain(top))) ++top;
  std::vector<DomainId> roots;
  addHolders(room, top, {0, room.tree().size(top)}, extent.tasks, roots);
  Seats seats = fewestUnder(room, vacancy, top, std::move(roots), extent.tasks);
  for (int level = top - 1; level >= 0; --level) tighten(room, vacancy, level, seats);
  for (NodeTasks& each : seats) each.node = room.tree().nodeAt(each.node);
  return seats;
}

}  // namespace cohort
