#include "topology/compact.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "topology/cover.hpp"

namespace cohort {
namespace {

// Until the very end, the seats of a placement here name leaves, not nodes.
using Seats = Placement;

Count slotsFor(const Room& room, int level, Count tasks) {
  return level >= room.segment().level ? tasks / room.segment().size : tasks;
}

void addHolders(const Room& room, int level, DomainRange range, Count tasks, std::vector<DomainId>& holders) {
  const std::span<const Count> slots = room.slots(level);
  const Count need = slotsFor(room, level, tasks);
  for (DomainId domain = range.begin; domain < range.end; ++domain) {
    if (slots[domain] >= need) holders.push_back(domain);
  }
}

// Fills the leaves, which come largest first, with whole segments for each domain of the segment level.
Seats placed(const Room& room, int top, const std::vector<DomainId>& leaves, Count tasks) {
  const Segment segment = top >= room.segment().level ? room.segment() : Segment{};
  const auto groupOf = [&](DomainId leaf) {
    return segment.size > 1 ? room.tree().ancestor(0, leaf, segment.level) : 0;
  };
  std::map<DomainId, Count> shares;
  for (const DomainId leaf : leaves) shares[groupOf(leaf)] += room.tasks(0)[leaf];
  for (auto& [group, share] : shares) {
    share = std::min(share - share % segment.size, tasks);
    tasks -= share;
  }
  Seats seats;
  for (const DomainId leaf : leaves) {
    Count& share = shares[groupOf(leaf)];
    seats.push_back({leaf, std::min(room.tasks(0)[leaf], share)});
    share -= seats.back().tasks;
  }
  std::ranges::sort(seats, {}, &NodeTasks::node);
  return seats;
}

// The fewest domains under any one of the roots, each of which holds the tasks. The tightest root wins a tie.
Seats fewestUnder(const Room& room, int top, std::vector<DomainId> roots, Count tasks) {
  const auto tightness = [&](DomainId root) {
    return std::tuple(room.slots(top)[root], room.tasks(top)[root], root);
  };
  if (top == 0) return {{std::ranges::min(roots, {}, tightness), tasks}};
  std::ranges::sort(roots, {}, tightness);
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
  return placed(room, top, rivals.front()[0], tasks);
}

// Moves the tasks of the level's least loaded domain to the tightest one that serves as well, under the
// parents that the job uses anyway.
void tighten(const Room& room, int level, Seats& seats) {
  const Tree& tree = room.tree();
  std::vector<NodeTasks> loads;
  for (const NodeTasks& each : seats) {
    const DomainId domain = tree.ancestor(0, each.node, level);
    if (loads.empty() || loads.back().node != domain) loads.push_back({domain, 0});
    loads.back().tasks += each.tasks;
  }
  const auto [least, tasks] = std::ranges::min(loads, {}, &NodeTasks::tasks);
  const int keptLevel =
      level < room.segment().level && room.segment().size > 1 ? room.segment().level : tree.islands();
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
  const Seats moved = fewestUnder(room, level, std::move(holders), tasks);
  seats.insert(std::ranges::lower_bound(seats, moved.front().node, {}, &NodeTasks::node), moved.begin(),
               moved.end());
}

}  // namespace

// The best placement lies in one domain of the lowest level that has a large enough one. So it meets any
// requirement or preference that can be met at all.
Placement placeCompact(const Room& room, const Extent& extent) {
  int top = 0;
  while (!room.someHolds(top, slotsFor(room, top, extent.tasks))) ++top;
  std::vector<DomainId> roots;
  addHolders(room, top, {0, room.tree().size(top)}, extent.tasks, roots);
  Seats seats = fewestUnder(room, top, std::move(roots), extent.tasks);
  for (int level = top - 1; level >= 0; --level) tighten(room, level, seats);
  for (NodeTasks& each : seats) each.node = room.tree().nodeAt(each.node);
  return seats;
}

}  // namespace cohort
