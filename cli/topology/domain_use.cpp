#include "cli/topology/domain_use.hpp"

#include <algorithm>
#include <iterator>

#include "cli/holdings.hpp"

namespace cohort {
namespace {

struct Held {
  bool byAnyJob = false;
  Cell whole;
  std::vector<Cell> cells;
};

void add(Cell& sum, const Cell& more) {
  sum.cpus += more.cpus;
  sum.gpus += more.gpus;
}

std::vector<Held> heldOnEachNode(const State& state) {
  std::vector<Held> held;
  held.reserve(state.nodes.size());
  for (const Node& node : state.nodes) held.push_back({.cells = std::vector<Cell>(node.cells.size())});
  for (const Job& job : state.jobs) {
    for (const Holding& holding : job.holdings) {
      Held& here = held[holding.node];
      const Resources resources = heldOn(job, holding);
      here.byAnyJob = true;
      add(here.whole, {0, amountOf(resources, kCpu), amountOf(resources, kGpu)});
      for (std::size_t cell = 0; cell < holding.cells.size(); ++cell)
        add(here.cells.at(cell), holding.cells[cell]);
    }
  }
  return held;
}

void add(Gauge& sum, const Gauge& more) {
  sum = {sum.used + more.used, sum.total + more.total, sum.drained + more.drained};
}

Gauge gaugeOn(const Node& node, Amount used, Amount total) {
  return {used, total, isInService(node.state) ? 0 : std::max<Amount>(total - used, 0)};
}

void adopt(DomainUse& parent, DomainUse child, int lowest) {
  std::ranges::copy(child.nodes, std::back_inserter(parent.nodes));
  parent.idleNodes += child.idleNodes;
  parent.drainedNodes += child.drainedNodes;
  add(parent.cpus, child.cpus);
  add(parent.gpus, child.gpus);
  if (child.level >= lowest) parent.children.push_back(std::move(child));
}

std::vector<DomainUse> socketsOf(const Node& node, const Held& held, int lowest) {
  std::vector<DomainUse> sockets;
  for (std::size_t at = 0; at < node.cells.size(); ++at) {
    const Cell& cell = node.cells[at];
    const std::string socket = "socket" + std::to_string(cell.socket);
    if (sockets.empty() || sockets.back().name != socket) sockets.push_back({socket, kSocketLevel});
    adopt(sockets.back(),
          {.name = "numa" + std::to_string(at),
           .level = kNumaLevel,
           .cpus = gaugeOn(node, held.cells[at].cpus, cell.cpus),
           .gpus = gaugeOn(node, held.cells[at].gpus, cell.gpus)},
          lowest);
  }
  return sockets;
}

struct UseCounter {
  const Tree& tree;
  const std::vector<Node>& nodes;
  std::vector<Held> held;
  int lowest;

  DomainUse ofNode(NodeId id) const {
    const Node& node = nodes[id];
    return {.name = node.name,
            .nodes = {id},
            .idleNodes = !isInService(node.state) || held[id].byAnyJob ? 0 : 1,
            .drainedNodes = !isInService(node.state) ? 1 : 0,
            .cpus = gaugeOn(node, held[id].whole.cpus, amountOf(node.resources, kCpu)),
            .gpus = gaugeOn(node, held[id].whole.gpus, amountOf(node.resources, kGpu)),
            .children = lowest < 0 ? socketsOf(node, held[id], lowest) : std::vector<DomainUse>{}};
  }

  // A gap in Slurm's table of nodes has no name, and neither has what lies above it alone.
  std::vector<DomainUse> of(int level, DomainRange domains) const {
    std::vector<DomainUse> uses;
    for (DomainId domain = domains.begin; domain < domains.end; ++domain) {
      if (tree.name(level, domain).empty()) continue;
      if (level == 0) {
        uses.push_back(ofNode(tree.nodeAt(domain)));
        continue;
      }
      DomainUse& use = uses.emplace_back(DomainUse{tree.name(level, domain), level});
      for (DomainUse& child : of(level - 1, tree.children(level, domain)))
        adopt(use, std::move(child), lowest);
    }
    return uses;
  }
};

}  // namespace

std::vector<DomainUse> domainUse(const Tree& tree, const State& state, int lowest) {
  return UseCounter{tree, state.nodes, heldOnEachNode(state), lowest}.of(tree.top(),
                                                                         {0, tree.size(tree.top())});
}

}  // namespace cohort
