#include "core/room/placer.hpp"

#include <algorithm>
#include <utility>

namespace cohort::core {
namespace {

Count quotientUp(Count dividend, Count divisor) { return (dividend + divisor - 1) / divisor; }

// Nothing, if every placement would comply anyway.
std::optional<Spread> spreadOf(const Fit& fit) {
  const Kind& kind = *fit.kind;
  const auto& quorums = fit.alternative->filter->nodes.quorums;
  const bool boundBelow = kind.minNodes > quotientUp(fit.tasks, std::max<Count>(fit.gauge->mostPerNode, 1));
  const bool onOneNode = kind.mode == Mode::Required && kind.level == 0;
  const bool boundAbove = kind.maxNodes > 0 && kind.maxNodes < fit.tasks && !onOneNode;
  if (!boundBelow && !boundAbove && quorums.empty()) return std::nullopt;
  return Spread{kind.minNodes, kind.maxNodes, quorums};
}

// The lowest level of which one domain holds a job that prefers one.
int closestLevel(const Room& room, const Extent& extent) {
  int level = extent.level;
  while (extent.mode == Mode::Preferred && level < extent.widest &&
         !room.someHolds(level, extent.tasks / room.segment().size))
    ++level;
  return level;
}

bool takesAnyNode(const Fit& fit) { return fit.tasks == 1 && !spreadOf(fit); }

bool hasPlacement(const Room& room, const Extent& extent, const Fit& fit) {
  const auto spread = spreadOf(fit);
  return spread ? hasPlacement(room, extent, *spread) : hasPlacement(room, extent);
}

}  // namespace

Count Fit::fewestNodes() const {
  return std::max(kind->minNodes, quotientUp(tasks, std::max<Count>(gauge->mostPerNode, 1)));
}

Extent Placer::extentOf(const Fit& fit) const {
  const Kind& kind = *fit.kind;
  const Tree& tree = nodeTable_.tree();
  return {fit.tasks, kind.mode, kind.level, kind.segmented,
          kind.segmented ? tree.islands() : tree.widestLevel(fit.fewestNodes())};
}

bool Placer::hasRoom(const Fit& fit) {
  const Sample& sample = gauges_.sample(*fit.gauge);
  if (sample.count == 0) return false;
  if (takesAnyNode(fit)) return true;
  if (sample.complete && sample.count < fit.fewestNodes()) return false;
  return hasPlacement(gauges_.room(*fit.gauge), extentOf(fit), fit);
}

Count Placer::slack(const Fit& fit) {
  if (!hasRoom(fit)) return 0;
  if (takesAnyNode(fit)) return gauges_.sample(*fit.gauge).count;
  if (spreadOf(fit)) return 1;
  const Count size = fit.kind->segment.size;
  const Count slots = std::ranges::max(gauges_.room(*fit.gauge).slots(boundingLevel(extentOf(fit))));
  return 1 + (slots - fit.tasks / size) / quotientUp(fit.gauge->mostPerNode, size);
}

bool Placer::couldEverRun(const Fit& fit, bool onlyInService) {
  if (fit.gauge->mostPerNode == 0) return false;
  onlyInService = onlyInService && nodeTable_.outOfService() > 0;
  if (takesAnyNode(fit) && !onlyInService) return true;
  auto& verdict = fit.alternative->runsWhenEmpty[{fit.gauge, fit.tasks, onlyInService}];
  const std::int64_t changes = onlyInService ? nodeTable_.serviceChanges() : 0;
  if (std::exchange(verdict.serviceChanges, changes) != changes) {
    verdict.runs = hasPlacement(gauges_.roomWhenEmpty(*fit.gauge, onlyInService), extentOf(fit), fit);
  }
  return verdict.runs;
}

Amount Placer::leastUse(const Fit& fit, const Need& need) const {
  const Amount asked = times(fit.tasks, need.perTask) + times(fit.fewestNodes(), need.perNode);
  if (need.resource >= nodeTable_.resources().size()) return asked;
  Amount onOneNode = kMostAmount;
  for (const DomainId leaf : fit.gauge->pool->models) {
    if (nodeTable_.tasksWhenEmpty(fit.gauge->piece, leaf) == 0) continue;
    onOneNode = std::min(onOneNode, nodeTable_.amountFor(fit.gauge->piece, leaf, 1, need.resource));
  }
  return fit.gauge->mostPerNode == 0 ? asked : std::max(asked, times(fit.fewestNodes(), onOneNode));
}

// Spares a full cluster the Room, where a single task has only a few nodes to choose from.
std::optional<Placement> Placer::placeBySample(const Fit& fit) {
  const Kind& kind = *fit.kind;
  const bool beginsAtNodes = !kind.segmented && (kind.mode == Mode::Unconstrained || kind.level == 0);
  if (!beginsAtNodes || strategy_ == Strategy::Compact || !takesAnyNode(fit)) return std::nullopt;
  const Sample& sample = gauges_.sample(*fit.gauge);
  if (!sample.complete || sample.count == 0) return std::nullopt;
  const int sign = strategy_ == Strategy::LeastAllocated ? -1 : 1;
  const DomainId best = std::ranges::min(sample.nodes(), {}, [&](DomainId leaf) {
    return std::tuple(preference_.rank(fit.gauge->piece, leaf),
                      sign * nodeTable_.tasksAt(fit.gauge->piece, leaf), leaf);
  });
  return Placement{{nodeTable_.tree().nodeAt(best), 1}};
}

// Under a bound on tasks per node, full and empty nodes show the same room. Within each leaf switch, this
// moves the job to the fullest of the nodes that reach the bound.
void Placer::preferFullNodes(const Fit& fit, const Room& room, Placement& placement) const {
  const Tree& tree = nodeTable_.tree();
  const Count bound = fit.gauge->piece.mostPerNode;
  Piece unbound = fit.gauge->piece;
  unbound.mostPerNode = Piece().mostPerNode;
  std::map<DomainId, std::vector<NodeTasks*>> bySwitch;
  for (NodeTasks& placed : placement) {
    const DomainId leaf = tree.leafOf(placed.node);
    if (room.tasks(0)[leaf] == bound) bySwitch[tree.parent(0, leaf)].push_back(&placed);
  }
  for (const auto& [parent, moved] : bySwitch) {
    std::vector<std::pair<Count, DomainId>> nodes;
    for (auto [leaf, end] = tree.children(1, parent); leaf < end; ++leaf) {
      if (room.tasks(0)[leaf] == bound) nodes.emplace_back(nodeTable_.tasksAt(unbound, leaf), leaf);
    }
    std::partial_sort(nodes.begin(), nodes.begin() + std::ssize(moved), nodes.end());
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i]->node = tree.nodeAt(nodes[i].second);
  }
  std::ranges::sort(placement, {}, [&](const NodeTasks& placed) { return tree.leafOf(placed.node); });
}

Placement Placer::placeByRoom(const Fit& fit, const OwnedDomains* home) {
  const Piece& piece = fit.gauge->piece;
  const Extent extent = extentOf(fit);
  const auto suffices = [&](const Room& each) { return hasPlacement(each, extent, fit); };
  const Room& all = gauges_.room(*fit.gauge);
  const std::optional<Room> best = preference_.best(all, piece, fit.fewestNodes() > 1, suffices);
  std::optional<Room> inUse;
  if (home != nullptr) {
    const int closest = closestLevel(best ? *best : all, extent);
    inUse = NodePreference::inUse(best ? *best : all, *home, [&](const Room& each) {
      return suffices(each) && closestLevel(each, extent) == closest;
    });
  }
  const Room& room = inUse ? *inUse : best ? *best : all;

  const auto spread = spreadOf(fit);
  Placement placement =
      spread ? core::place(room, extent, *spread, strategy_) : cohort::place(room, extent, strategy_);
  const bool bound = piece.mostPerNode == fit.gauge->mostPerNode;
  if (bound && strategy_ != Strategy::LeastAllocated && fit.alternative->filter->nodes.quorums.empty()) {
    preferFullNodes(fit, room, placement);
  }
  return placement;
}

Footprint Placer::place(const Fit& fit, const OwnedDomains* home) {
  std::optional<Placement> placement = home == nullptr ? placeBySample(fit) : std::nullopt;
  if (!placement) placement = placeByRoom(fit, home);
  Footprint footprint;
  footprint.reserve(placement->size());
  for (const auto& [node, tasks] : *placement) {
    footprint.push_back(nodeTable_.allocationFor(fit.gauge->piece, nodeTable_.tree().leafOf(node), tasks));
  }
  return footprint;
}

}  // namespace cohort::core
