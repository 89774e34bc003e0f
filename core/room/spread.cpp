#include "core/room/spread.hpp"

#include <algorithm>

#include "topology/ranking.hpp"

namespace cohort::core {
namespace {

bool complies(const Placement& placement, const Spread& spread) {
  const Count nodes = std::ssize(placement);
  if (nodes == 0 || nodes < spread.minNodes || (spread.maxNodes > 0 && nodes > spread.maxNodes)) return false;
  return std::ranges::all_of(spread.quorums, [&](const Quorum& quorum) {
    return quorum.count <= std::ranges::count_if(placement, [&](const NodeTasks& placed) {
             return spread.isMember(quorum, placed.node);
           });
  });
}

class Picker {
 public:
  Picker(const Room& room, Count tasks, const Spread& spread, const Room* vacancy)
      : tree_(room.tree()),
        rooms_(room.tasks(0)),
        ranking_(room, 0, spread.quorums.empty() ? vacancy : nullptr),
        tasks_(tasks),
        spread_(spread) {}

  // Tries the tightest nodes that hold an even part of the job, and then simply the largest.
  Placement within(DomainRange leaves) const {
    std::vector<DomainId> order;
    for (DomainId leaf = leaves.begin; leaf < leaves.end; ++leaf) {
      if (rooms_[leaf] > 0) order.push_back(leaf);
    }
    if (std::ssize(order) < spread_.minNodes) return {};
    const auto fuller = [&](DomainId a, DomainId b) { return ranking_.fuller(a, b); };
    if (!std::ranges::is_sorted(order, fuller)) std::ranges::sort(order, fuller);
    const Count nodes = std::max<Count>(spread_.minNodes, 1);
    for (const Count part : {(tasks_ + nodes - 1) / nodes, Count{INT64_MAX}}) {
      std::ranges::stable_sort(order, {}, [&](DomainId leaf) {
        return rooms_[leaf] >= part ? std::pair(0, rooms_[leaf]) : std::pair(1, -rooms_[leaf]);
      });
      Placement placement = deal(pick(order));
      if (complies(placement, spread_)) return placement;
    }
    return {};
  }

 private:
  std::vector<DomainId> pick(std::vector<DomainId> left) const {
    std::vector<DomainId> picked;
    Count room = 0;
    const auto takeEach = [&](auto wanted) {
      std::erase_if(left, [&](DomainId leaf) {
        if (!wanted(leaf)) return false;
        picked.push_back(leaf);
        room += rooms_[leaf];
        return true;
      });
    };
    for (const Quorum& quorum : spread_.quorums) {
      const auto isMember = [&](DomainId leaf) { return spread_.isMember(quorum, tree_.nodeAt(leaf)); };
      Count missing = quorum.count - std::ranges::count_if(picked, isMember);
      takeEach([&](DomainId leaf) { return isMember(leaf) && missing-- > 0; });
    }
    takeEach([&](DomainId /*leaf*/) { return room < tasks_ || std::ssize(picked) < spread_.minNodes; });
    return room < tasks_ || std::ssize(picked) > tasks_ ? std::vector<DomainId>() : picked;
  }

  // As evenly as the rooms allow.
  Placement deal(std::vector<DomainId> picked) const {
    std::ranges::stable_sort(picked, {}, [&](DomainId leaf) { return rooms_[leaf]; });
    Placement placement;
    Count left = tasks_;
    for (const DomainId leaf : picked) {
      const Count nodes = std::ssize(picked) - std::ssize(placement);
      left -=
          placement.emplace_back(NodeTasks{tree_.nodeAt(leaf), std::min(rooms_[leaf], left / nodes)}).tasks;
    }
    std::ranges::sort(placement, {}, [&](const NodeTasks& placed) { return tree_.leafOf(placed.node); });
    return left == 0 ? placement : Placement();
  }

  const Tree& tree_;
  std::span<const Count> rooms_;
  Ranking ranking_;  // With quorums, the order of equal nodes could decide whether there is a placement.
  Count tasks_;
  const Spread& spread_;
};

Placement placeAt(int level, const Room& room, Count tasks, const Spread& spread, const Room* vacancy) {
  const auto rooms = room.tasks(level);
  std::vector<DomainId> holders;
  for (DomainId domain = 0; domain < std::ssize(rooms); ++domain) {
    if (rooms[domain] >= tasks) holders.push_back(domain);
  }
  const Ranking ranking(room, level, vacancy);
  std::ranges::sort(holders, [&](DomainId a, DomainId b) { return ranking.tighter(a, b); });
  for (const DomainId domain : holders) {
    Placement placement =
        Picker(room, tasks, spread, vacancy).within(room.tree().descendants(level, domain, 0));
    if (!placement.empty()) return placement;
  }
  return {};
}

}  // namespace

bool hasPlacement(const Room& room, const Extent& extent, const Spread& spread) {
  if (!hasPlacement(room, extent)) return false;
  if (extent.segmented) return complies(place(room, extent, Strategy::MostAllocated), spread);
  return !placeAt(boundingLevel(extent), room, extent.tasks, spread, nullptr).empty();
}

Placement place(const Room& room, const Extent& extent, const Spread& spread, Strategy strategy,
                const Room* vacancy) {
  Placement placement = place(room, extent, strategy, vacancy);
  if (placement.empty() || complies(placement, spread)) return placement;
  if (extent.segmented) {
    placement = place(room, extent, Strategy::MostAllocated);
    return complies(placement, spread) ? placement : Placement();
  }
  const int bound = boundingLevel(extent);
  const int lowest = std::max(extent.level, spread.minNodes > 1 ? 1 : 0);
  for (int level = extent.mode == Mode::Unconstrained ? bound : std::min(lowest, bound); level <= bound;
       ++level) {
    placement = placeAt(level, room, extent.tasks, spread, vacancy);
    if (!placement.empty()) break;
  }
  return placement;
}

}  // namespace cohort::core
