#include "plugin/slurm/devices.hpp"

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

}  // namespace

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

const char* typeOfDevice(const gres_node_state_t& state, int device) {
  if (state.type_cnt == 0) return nullptr;  // Shards have their GPU's type, but are not counted by it.
  const int entry = entryOfDevice(state, device);
  if (entry >= 0 && state.topo_type_name != nullptr) return state.topo_type_name[entry];
  return state.type_cnt == 1 ? state.type_name[0] : nullptr;
}

HiddenGpus::HiddenGpus(std::span<const Slots> slots) {
  for (const Slots& allowed : slots) {
    for (const auto* gres : Items<gres_state_t>(node_record_table_ptr[allowed.node]->gres_list)) {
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
