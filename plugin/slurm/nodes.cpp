#include <algorithm>
#include <sstream>

#include "plugin/slurm/controller.hpp"
#include "plugin/slurm/devices.hpp"

namespace cohort::slurm {
namespace {

// The table has gaps where nodes were deleted or may be added.
std::span<node_record_t*> table() {
  return {node_record_table_ptr, static_cast<std::size_t>(node_record_count)};
}

// After a restart, Slurm learns which device has which type only when the node registers. A job that it
// starts before then is recorded without its GPUs, which are never given back.
bool awaitsDevices(const node_record_t* node) {
  if (node->slurmd_start_time != 0) return false;
  for (const auto* gres : Items<gres_state_t>(node->gres_list)) {
    const gres_node_state_t& state = onNode(gres);
    if (state.gres_bit_alloc != nullptr && state.type_cnt > 0 && state.topo_cnt == 0) return true;
  }
  return false;
}

bool isAsleep(const node_record_t* node) { return IS_NODE_POWERED_DOWN(node) || IS_NODE_POWERING_UP(node); }

bool isInService(const node_record_t* node) {
  if (node == nullptr || IS_NODE_DRAIN(node) || IS_NODE_FAIL(node) || IS_NODE_POWERING_DOWN(node))
    return false;
  return (IS_NODE_IDLE(node) || IS_NODE_ALLOCATED(node) || IS_NODE_UNKNOWN(node)) &&
         (isAsleep(node) || !IS_NODE_NO_RESPOND(node));
}

bool isRegistering(const node_record_t* node) {
  return isInService(node) && !isAsleep(node) && (IS_NODE_UNKNOWN(node) || awaitsDevices(node));
}

// Mirrors how Slurm builds avail_node_bitmap, which itself is narrowed during a scheduler's pass.
bool takesJobs(const node_record_t* node) {
  return isInService(node) && !IS_NODE_UNKNOWN(node) && !isRegistering(node);
}

NodeInfo describe(const node_record_t& record) {
  NodeInfo result{.sockets = record.tot_sockets, .cores = record.tot_cores};
  Node& node = result.node;
  node.name = stringOf(record.name);
  if (!takesJobs(&record)) node.state = NodeState::Drained;
  node.cpusPerCore = std::max(1, record.tpc * (allocatesSockets() ? record.cores : 1));
  std::istringstream features(stringOf(record.features));
  for (std::string feature; std::getline(features, feature, ',');) node.features.push_back(feature);
  node.resources.emplace(kCpu, record.cpus_efctv);
  node.resources.emplace(kMemory, record.real_memory - std::min(record.real_memory, record.mem_spec_limit));
  for (const auto* gres : Items<gres_state_t>(record.gres_list)) addWholeGres(node.resources, gres);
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

std::uint64_t nodesFingerprint() {
  Hash hash;
  for (const node_record_t* node : table()) {
    hash.add(node != nullptr);
    if (node == nullptr) continue;
    hash.add(node->name, node->features, node->gres, node->cpus_efctv, node->tot_sockets, node->tot_cores,
             node->tpc, node->real_memory, node->mem_spec_limit);
    for (const auto* gres : Items<gres_state_t>(node->gres_list)) {
      hash.add(onNode(gres).gres_cnt_avail, onNode(gres).type_cnt);
    }
  }
  return hash.value();
}

NodeSet drainedNodes() {
  NodeSet drained;
  for (const node_record_t* node : table()) drained.push_back(!takesJobs(node));
  return drained;
}

bool nodesAreRegistering() { return std::ranges::any_of(table(), isRegistering); }

NodeSet completingNodes() { return nodeSetOf(cg_node_bitmap); }

}  // namespace cohort::slurm
