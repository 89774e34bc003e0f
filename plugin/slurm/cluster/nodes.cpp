#include <algorithm>
#include <sstream>

#include "plugin/slurm/cluster/controller.hpp"
#include "plugin/slurm/cluster/devices.hpp"

namespace cohort::slurm {
namespace {

// The table has gaps where nodes were deleted or may be added.
std::span<node_record_t*> table() {
  return {node_record_table_ptr, static_cast<std::size_t>(node_record_count)};
}

// After a restart, Slurm learns which device has which type only when the node registers. A job that it
// starts before then is recorded without its GPUs, which are never given back. Newer releases save the types,
// but at first a backup that takes over could not use them.
bool awaitsDevices(const node_record_t* node) {
  if (node->slurmd_start_time != 0) return false;
  for (const auto* gres : Items<gres_state_t>(node->gres_list)) {
    const gres_node_state_t& state = onNode(gres);
    const bool knowsTypes = state.topo_cnt > 0 && (SLURM_SINCE(25, 5) || slurmctld_primary);
    if (state.gres_bit_alloc != nullptr && state.type_cnt > 0 && !knowsTypes) return true;
  }
  return false;
}

bool isRegistering(const node_record_t* node) {
  if (node == nullptr || IS_NODE_DRAIN(node) || IS_NODE_FAIL(node) || IS_NODE_DOWN(node) ||
      IS_NODE_FUTURE(node))
    return false;
  const bool isSilent = IS_NODE_POWERED_DOWN(node) || IS_NODE_POWERING_UP(node) ||
                        IS_NODE_POWERING_DOWN(node) || IS_NODE_NO_RESPOND(node);
  return !isSilent && (IS_NODE_UNKNOWN(node) || awaitsDevices(node));
}

// Not from avail_node_bitmap, which is narrowed during a scheduler's pass.
NodeState stateOf(const node_record_t* node) {
  if (node == nullptr || IS_NODE_DOWN(node) || IS_NODE_FUTURE(node)) return NodeState::Down;
  if (IS_NODE_DRAIN(node) || IS_NODE_FAIL(node)) return NodeState::Drained;
  if (IS_NODE_POWERING_UP(node) || IS_NODE_POWERING_DOWN(node) || IS_NODE_UNKNOWN(node))
    return NodeState::Booting;
  if (IS_NODE_POWERED_DOWN(node)) return NodeState::PoweredDown;
  if (IS_NODE_NO_RESPOND(node) || awaitsDevices(node)) return NodeState::Booting;
  return has(cg_node_bitmap, node->index) ? NodeState::Completing : NodeState::Up;
}

const char* topologyOf([[maybe_unused]] const node_record_t& node) {
#if SLURM_SINCE(25, 5)
  return node.topology_str;
#else
  return nullptr;
#endif
}

NodeInfo describe(const node_record_t& record) {
  NodeInfo result{.sockets = record.tot_sockets, .cores = record.tot_cores};
  Node& node = result.node;
  node.name = stringOf(record.name);
  if (viewOf(record.node_hostname) != node.name) node.hostname = stringOf(record.node_hostname);
  node.topology = stringOf(topologyOf(record));
  node.state = stateOf(&record);
  node.weight = record.config_ptr->weight;
  node.cpusPerCore = std::max(1, record.tpc * (allocatesSockets() ? record.cores : 1));
  std::istringstream features(stringOf(record.features));
  for (std::string feature; std::getline(features, feature, ',');) node.features.push_back(feature);
  node.resources = resourcesOf(record);
  return result;
}

}  // namespace

std::vector<NodeInfo> nodes() {
  std::vector<NodeInfo> result;
  for (const node_record_t* node : table()) {
    result.push_back(node != nullptr ? describe(*node) : NodeInfo{.node = {.state = NodeState::Down}});
  }
  return result;
}

NodesFingerprint nodesFingerprint() {
  Hash names;
  Hash hash;
  for (const node_record_t* node : table()) {
    names.add(node != nullptr ? node->name : nullptr);
    if (node == nullptr) continue;
    hash.add(node->name, node->features, node->gres, node->cpus_efctv, node->tot_sockets, node->tot_cores,
             node->tpc, node->real_memory, node->mem_spec_limit, node->config_ptr->weight, topologyOf(*node));
    for (const auto* gres : Items<gres_state_t>(node->gres_list)) {
      hash.add(onNode(gres).gres_cnt_avail, onNode(gres).type_cnt);
    }
  }
  return {names.value(), hash.value()};
}

std::vector<NodeState> nodeStates() {
  std::vector<NodeState> states;
  std::ranges::transform(table(), std::back_inserter(states), stateOf);
  return states;
}

bool nodesAreRegistering() { return std::ranges::any_of(table(), isRegistering); }

}  // namespace cohort::slurm
