#include "plugin/slurm/cluster/devices.hpp"

#include <algorithm>

namespace cohort::slurm {
namespace {

// gres.conf's lines become "topology" entries, each with some devices of one type. -1 if there is none.
int entryOfDevice(const gres_node_state_t& state, int device) {
  for (int entry = 0; state.topo_gres_bitmap != nullptr && entry < state.topo_cnt; ++entry) {
    if (has(state.topo_gres_bitmap[entry], device)) return entry;
  }
  return -1;
}

// Slurm counts an allocated device in four places.
void book(gres_node_state_t& state, int device, int change) {
  if (change > 0) {
    bit_set(state.gres_bit_alloc, device);
  } else {
    bit_clear(state.gres_bit_alloc, device);
  }
  state.gres_cnt_alloc += change;
  const int entry = entryOfDevice(state, device);
  if (entry >= 0 && state.topo_gres_cnt_alloc != nullptr) state.topo_gres_cnt_alloc[entry] += change;
  for (int type = 0; type < state.type_cnt; ++type) {
    if (viewOf(state.type_name[type]) == viewOf(typeOfDevice(state, device)))
      state.type_cnt_alloc[type] += change;
  }
}

void add(Resources& resources, const std::string& name, std::uint64_t count) {
  if (count > 0) resources[name] += static_cast<Amount>(std::min<std::uint64_t>(count, kMostAmount));
}

Amount amountOn(const node_record_t* node, const gres_state_t* wanted) {
  Resources resources;
  for (const auto* gres : Items<gres_state_t>(node != nullptr ? node->gres_list : nullptr)) {
    if (gres->plugin_id == wanted->plugin_id) addWholeGres(resources, gres);
  }
  const char* type = ofJob(wanted).type_name;
  return amountOf(resources,
                  "gres/" + stringOf(wanted->gres_name) + (type != nullptr ? ':' + stringOf(type) : ""));
}

}  // namespace

// Slurm keeps this with the nodes, so the first one that has the GRES is asked.
bool isUnconsumed(const gres_state_t* gres) {
  if (isGpu(gres) || gres_id_shared(gres->config_flags)) return false;
  for (const node_record_t* node : std::span(node_record_table_ptr, node_record_count)) {
    for (const auto* own : Items<gres_state_t>(node != nullptr ? node->gres_list : nullptr)) {
      if (own->plugin_id == gres->plugin_id && onNode(own).gres_cnt_avail > 0) return onNode(own).no_consume;
    }
  }
  return false;
}

void withUnconsumedGres(const job_record_t& job, bitstr_t* nodes) {
  for (const auto* gres : Items<gres_state_t>(job.gres_list_req)) {
    if (!asksForAny(ofJob(gres)) || !isUnconsumed(gres)) continue;
    const auto least = static_cast<Amount>(std::clamp<uint64_t>(ofJob(gres).gres_per_node, 1, kMostAmount));
    for (const NodeId node : bitsOf(nodes)) {
      if (amountOn(node_record_table_ptr[node], gres) < least) bit_clear(nodes, node);
    }
  }
}

void addGres(Resources& resources, const gres_state_t* gres, const char* type, std::uint64_t count) {
  const std::string name = "gres/" + stringOf(gres->gres_name);
  add(resources, name, count);
  if (type != nullptr) add(resources, name + ':' + type, count);
}

void addWholeGres(Resources& resources, const gres_state_t* gres) {
  const gres_node_state_t& state = onNode(gres);
  std::uint64_t untyped = state.gres_cnt_avail;
  for (int type = 0; type < state.type_cnt; ++type) {
    const std::uint64_t count = std::min(untyped, state.type_cnt_avail[type]);
    addGres(resources, gres, state.type_name[type], count);
    untyped -= count;
  }
  addGres(resources, gres, nullptr, untyped);
}

Resources resourcesOf(const node_record_t& node) {
  Resources resources;
  resources.emplace(kCpu, node.cpus_efctv);
  resources.emplace(kMemory, node.real_memory - std::min(node.real_memory, node.mem_spec_limit));
  for (const auto* gres : Items<gres_state_t>(node.gres_list)) {
    if (!onNode(gres).no_consume) addWholeGres(resources, gres);
  }
  return resources;
}

const char* typeOfDevice(const gres_node_state_t& state, int device) {
  if (state.type_cnt == 0) return nullptr;  // Shards have their GPU's type, but are not counted by it.
  const int entry = entryOfDevice(state, device);
  if (entry >= 0 && state.topo_type_name != nullptr) return state.topo_type_name[entry];
  return state.type_cnt == 1 ? state.type_name[0] : nullptr;
}

HiddenGpus::HiddenGpus(std::span<const Slots> slots) {
  for (const Slots& allowed : slots) {
    const node_record_t* node =
        allowed.node < node_record_count ? node_record_table_ptr[allowed.node] : nullptr;
    if (node == nullptr) continue;  // Deleted since the plan was made.
    for (const auto* gres : Items<gres_state_t>(node->gres_list)) {
      gres_node_state_t& state = onNode(gres);
      if (!isGpu(gres) || state.gres_bit_alloc == nullptr) continue;
      for (int gpu = 0; gpu < bit_size(state.gres_bit_alloc); ++gpu) {
        const bool outside = std::ranges::find(allowed.gpus, gpu) == allowed.gpus.end();
        if (outside && !has(state.gres_bit_alloc, gpu)) hidden_.emplace_back(&state, gpu);
      }
    }
  }
  std::ranges::sort(hidden_);
  hidden_.erase(std::unique(hidden_.begin(), hidden_.end()), hidden_.end());
  for (const auto& [state, gpu] : hidden_) book(*state, gpu, 1);
}

HiddenGpus::~HiddenGpus() {
  for (const auto& [state, gpu] : hidden_) book(*state, gpu, -1);
}

}  // namespace cohort::slurm
