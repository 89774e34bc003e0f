#include "core/room/placer.hpp"

#include <algorithm>
#include <utility>

#include "topology/ranking.hpp"

namespace cohort::core {
namespace {

Count quotientUp(Count dividend, Count divisor) { return (dividend + divisor - 1) / divisor; }

bool needsSpread(const Fit& fit) {
  const Kind& kind = *fit.kind;
  const bool boundBelow = kind.minNodes > quotientUp(fit.tasks, std::max<Count>(fit.gauge->mostPerNode, 1));
  const bool onOneNode = kind.mode == Mode::Required && kind.level == 0;
  const bool boundAbove = kind.maxNodes > 0 && kind.maxNodes < fit.tasks && !onOneNode;
  return boundBelow || boundAbove || !fit.alternative->filter->nodes.quorums.empty();
}

// The lowest level of which one domain holds a job that prefers one.
int closestLevel(const Room& room, const Extent& extent) {
  int level = extent.level;
  while (extent.mode == Mode::Preferred && level < extent.widest &&
         !room.someHolds(level, extent.tasks / room.segment().size))
    ++level;
  return level;
}

bool takesAnyNode(const Fit& fit) { return fit.tasks == 1 && !needsSpread(fit); }

}  // namespace

Count Fit::fewestNodes() const {
  return std::max(kind->minNodes, quotientUp(tasks, std::max<Count>(gauge->mostPerNode, 1)));
}

// A placement that the blocks allow for the fewest nodes is allowed for more too.
Layout Placer::layoutOf(const Fit& fit) const {
  const Kind& kind = *fit.kind;
  const Filter& filter = *fit.alternative->filter;
  Layout layout{{fit.tasks, kind.mode, kind.level, kind.segmented, kind.tree->islands()}};
  if (needsSpread(fit))
    layout.spread = {kind.minNodes, kind.maxNodes, filter.nodes.quorums, &nodeTable_.tree()};
  if (!kind.tree->hasBlocks() || filter.outsideBlocks) return layout;
  const BlockRule rule(*kind.tree, fit.fewestNodes(), kind.blockSegments);
  layout.extent.widest = std::max(rule.widest(), kind.segment.level);
  if (!rule.isImpliedBy(layout.extent)) layout.blocks = rule;
  return layout;
}

const Room* Placer::vacancyFor(const Fit& fit) {
  return fit.kind->implicit || strategy_ == Strategy::Compact ? &gauges_.vacancyAround(*fit.gauge) : nullptr;
}

bool Placer::hasRoom(const Fit& fit) {
  const Sample& sample = gauges_.sample(*fit.gauge);
  if (sample.count == 0) return false;
  if (takesAnyNode(fit)) return true;
  if (sample.complete && sample.count < fit.fewestNodes()) return false;
  return layoutOf(fit).fitsIn(gauges_.room(*fit.gauge));
}

Count Placer::slack(const Fit& fit) {
  if (!hasRoom(fit)) return 0;
  if (takesAnyNode(fit)) return gauges_.sample(*fit.gauge).count;
  const Layout layout = layoutOf(fit);
  if (!layout.isSimple()) return 1;
  const Count size = fit.kind->segment.size;
  const Count slots = std::ranges::max(gauges_.room(*fit.gauge).slots(boundingLevel(layout.extent)));
  return 1 + (slots - fit.tasks / size) / quotientUp(fit.gauge->mostPerNode, size);
}

bool Placer::couldEverRun(const Fit& fit, bool onlyInService) {
  if (fit.gauge->mostPerNode == 0) return false;
  onlyInService = onlyInService && nodeTable_.outOfService() > 0;
  if (takesAnyNode(fit) && !onlyInService) return true;
  auto& verdict = fit.alternative->runsWhenEmpty[{fit.gauge, fit.tasks, onlyInService}];
  const std::int64_t changes = onlyInService ? nodeTable_.serviceChanges() : 0;
  if (std::exchange(verdict.serviceChanges, changes) != changes) {
    verdict.runs = layoutOf(fit).fitsIn(gauges_.roomWhenEmpty(*fit.gauge, onlyInService));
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
  const auto key = [&](DomainId leaf) {
    return std::pair(preference_.rank(fit.gauge->piece, leaf),
                     sign * nodeTable_.tasksAt(fit.gauge->piece, leaf));
  };
  const Room* vacancy = sample.count > 1 ? vacancyFor(fit) : nullptr;
  const DomainId best = std::ranges::min(sample.nodes(), [&](DomainId a, DomainId b) {
    if (const auto order = key(a) <=> key(b); order != 0) return order < 0;
    a = nodeTable_.leafIn(*kind.tree, a);
    b = nodeTable_.leafIn(*kind.tree, b);
    return vacancy != nullptr ? Ranking(*vacancy, 0, vacancy).fuller(a, b) : a < b;
  });
  return Placement{{nodeTable_.tree().nodeAt(best), 1}};
}

// Under a bound on tasks per node, full and empty nodes show the same room. Within each leaf switch, this
// moves the job to the fullest of the nodes that reach the bound.
void Placer::preferFullNodes(const Fit& fit, const Room& room, Placement& placement) const {
  const Tree& tree = room.tree();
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
      if (room.tasks(0)[leaf] == bound)
        nodes.emplace_back(nodeTable_.tasksAt(unbound, nodeTable_.leafFrom(tree, leaf)), leaf);
    }
    std::partial_sort(nodes.begin(), nodes.begin() + std::ssize(moved), nodes.end());
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i]->node = tree.nodeAt(nodes[i].second);
  }
}

Placement Placer::placeByRoom(const Fit& fit, const OwnedDomains* home) {
  const Piece& piece = fit.gauge->piece;
  const Layout layout = layoutOf(fit);
  const Extent& extent = layout.extent;
  const auto suffices = [&](const Room& each) { return layout.fitsIn(each); };
  const Room* vacancy = vacancyFor(fit);
  const Room& all = gauges_.room(*fit.gauge);
  const std::optional<Room> best = preference_.best(all, piece, fit.fewestNodes() > 1, suffices);
  std::optional<Room> inUse;
  if (home != nullptr) {
    const int closest = closestLevel(best ? *best : all, extent);
    inUse = preference_.inUse(best ? *best : all, *home, [&](const Room& each) {
      return suffices(each) && closestLevel(each, extent) == closest;
    });
  }
  const Room& room = inUse ? *inUse : best ? *best : all;

  Placement placement = layout.placeIn(room, strategy_, vacancy);
  const bool bound = vacancy == nullptr && piece.mostPerNode == fit.gauge->mostPerNode;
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
  if (!std::ranges::is_sorted(footprint, {}, &Allocation::leaf))
    std::ranges::sort(footprint, {}, &Allocation::leaf);
  return footprint;
}

}  // namespace cohort::core
