#include "plugin/starts/wider_placements.hpp"

#include <algorithm>

namespace cohort {
namespace {

// The highest level whose domains the job may roam in. On a ring or torus, that is how Slurm gets to place
// it.
int widestLevel(const Planner& planner, const TopologyRequest& request, const SlurmTopology& slurms) {
  const Tree& tree = planner.tree(slurms.name);
  // cons_tres knows nothing of our segments, and heeds --segment only on blocks.
  if (!tree.isFlat() && (request.segmentSize > 0 || (slurms.segment > 0 && !tree.hasBlocks()))) return 0;
  if (request.mode != Mode::Required) return tree.islands();
  return planner.levels().find(request.level, tree.topology()).value_or(0);
}

bool hasFlavors(const Node& node, const Policy& policy, const std::set<std::string>& flavors) {
  return std::ranges::all_of(policy.flavors, [&](const Flavor& flavor) {
    return !flavors.contains(flavor.name) || matches(flavor, node.features);
  });
}

}  // namespace

std::vector<std::vector<NodeId>> widerPlacements(const LiveCluster& cluster, const Start& start,
                                                 const TopologyRequest& request, const SlurmTopology& slurms,
                                                 const NodeSet& withheld) {
  const Planner& planner = cluster.planner();
  const Tree& tree = planner.tree(slurms.name);
  std::set<std::string> flavors;
  for (const auto& flavor : start.flavors) flavors.insert(flavor.second);

  NodeSet seen = withheld;
  std::vector<NodeId> nodes;
  for (const Holding& holding : start.holdings) seen[nodes.emplace_back(holding.node)] = true;
  std::vector<std::vector<NodeId>> wider;
  for (int level = 1; level <= widestLevel(planner, request, slurms); ++level) {
    std::set<DomainId> domains;
    for (const Holding& holding : start.holdings)
      domains.insert(tree.ancestor(0, tree.leafOf(holding.node), level));
    const std::size_t before = nodes.size();
    for (const DomainId domain : domains) {
      const DomainRange leaves = tree.descendants(level, domain, 0);
      for (DomainId leaf = leaves.begin; leaf < leaves.end; ++leaf) {
        const NodeId node = tree.nodeAt(leaf);
        if (seen[node]) continue;
        seen[node] = true;
        if (cluster.isUsable(node) && hasFlavors(planner.nodes()[node], planner.policy(), flavors)) {
          nodes.push_back(node);
        }
      }
    }
    if (nodes.size() > before) wider.push_back(nodes);
  }
  return wider;
}

std::vector<slurm::Slots> slotsOf(const LiveCluster& cluster, const Start& start) {
  std::vector<slurm::Slots> all;
  for (const Holding& holding : start.holdings) {
    if (holding.cells.empty()) continue;
    const Machine& machine = *cluster.setup().machines.of(cluster.planner().nodes()[holding.node].name);
    slurm::Slots& slots = all.emplace_back(slurm::Slots{holding.node});
    for (std::size_t cell = 0; cell < holding.cells.size(); ++cell) {
      if (holding.cells[cell].cpus == 0 && holding.cells[cell].gpus == 0) continue;
      std::ranges::copy(machine.numaNodes[cell].cores, std::back_inserter(slots.cores));
      std::ranges::copy(machine.numaNodes[cell].gpus, std::back_inserter(slots.gpus));
    }
  }
  return all;
}

bool mayLeaveSlots(const LiveCluster& cluster, const TopologyRequest& request) {
  const auto isInsideNode = [&](const std::string& level) {
    return cluster.planner().levels().find(level).value_or(0) < 0;
  };
  return !(request.mode == Mode::Required && isInsideNode(request.level)) &&
         !(request.segmentSize > 0 && isInsideNode(request.segmentLevel));
}

}  // namespace cohort
