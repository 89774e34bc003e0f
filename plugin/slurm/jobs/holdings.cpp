// What a job was allocated. Slurm keeps a running job's devices by the node's position in the job, and
// those that cons_tres has only just chosen by the node's index in the cluster.
#include <algorithm>

#include "plugin/slurm/cluster/devices.hpp"

namespace cohort::slurm {
namespace {

struct Host {
  const node_record_t* node;
  int position;  // Among the job's nodes.
};

struct Devices {
  std::uint64_t count = 0;
  bitstr_t* bits = nullptr;  // Null for a GRES without device files.
};

std::vector<Host> hostsOf(const job_record_t& job) {
  std::vector<Host> hosts;
  if (job.job_resrcs == nullptr) return hosts;
  int position = 0;
  for (const NodeId node : bitsOf(job.job_resrcs->node_bitmap)) {
    const bool exists = node < node_record_count && node_record_table_ptr[node] != nullptr;
    if (exists && position < static_cast<int>(job.job_resrcs->nhosts)) {
      hosts.push_back({node_record_table_ptr[node], position});
    }
    ++position;
  }
  return hosts;
}

std::vector<int> coresOn(const job_record_t& job, Host host) {
  std::vector<int> cores;
  const int first = get_job_resources_offset(job.job_resrcs, host.position, 0, 0);
  for (int core = 0; first >= 0 && core < host.node->tot_cores; ++core) {
    if (has(job.job_resrcs->core_bitmap, first + core)) cores.push_back(core);
  }
  return cores;
}

SlurmList gresListOf(const job_record_t& job) {
  return IS_JOB_PENDING((&job)) ? job.gres_list_req : job.gres_list_alloc;
}

Devices devicesOn(const job_record_t& job, const gres_job_state_t& state, Host host) {
  const auto pick = [](uint32_t index, uint32_t size, const uint64_t* counts, bitstr_t** bits) {
    if (index >= size || counts == nullptr) return Devices{};
    return Devices{counts[index], bits != nullptr ? bits[index] : nullptr};
  };
  return IS_JOB_PENDING((&job))
             ? pick(host.node->index, state.total_node_cnt, state.gres_cnt_node_select, state.gres_bit_select)
             : pick(host.position, state.node_cnt, state.gres_cnt_node_alloc, state.gres_bit_alloc);
}

// Slurm adds the rest of an exclusive node's devices only after the selection.
bool getsWhole(const job_record_t& job, const gres_state_t* gres) {
#if SLURM_SINCE(23, 2)
  if ((gres->config_flags & GRES_CONF_EXPLICIT) != 0) return false;
#endif
  return IS_JOB_PENDING((&job)) && wantsWholeNodes(job) && !gres_id_shared(gres->config_flags);
}

void addDevices(Resources& resources, const gres_state_t* gres, const char* type, Devices devices) {
  const std::vector<int> bits = bitsOf(devices.bits);
  if (onNode(gres).type_cnt == 0) type = nullptr;
  if (type == nullptr && bits.size() == devices.count) {
    for (const int bit : bits) addGres(resources, gres, typeOfDevice(onNode(gres), bit), 1);
    return;
  }
  if (type == nullptr) type = typeOfDevice(onNode(gres), bits.empty() ? -1 : bits.front());
  addGres(resources, gres, type, devices.count);
}

Resources resourcesOn(const job_record_t& job, Host host) {
  Resources resources;
  const auto cores = static_cast<Amount>(coresOn(job, host).size());
  resources.emplace(kCpu, std::min<Amount>(cores * host.node->tpc, host.node->cpus_efctv));
  const uint64_t* memory = job.job_resrcs->memory_allocated;
  if (memory != nullptr && memory[host.position] > 0) resources.emplace(kMemory, memory[host.position]);

  for (const auto* gres : Items<gres_state_t>(host.node->gres_list)) {
    if (onNode(gres).no_consume) continue;
    if (getsWhole(job, gres)) {
      addWholeGres(resources, gres);
      continue;
    }
    for (const auto* held : Items<gres_state_t>(gresListOf(job))) {
      if (held->plugin_id != gres->plugin_id) continue;
      addDevices(resources, gres, ofJob(held).type_name, devicesOn(job, ofJob(held), host));
    }
  }
  return resources;
}

// Slurm does not save the split of tasks, so after a restart it is inferred from the CPUs.
Count tasksOn(const job_record_t& job, Host host) {
  const job_resources_t& held = *job.job_resrcs;
  if (held.tasks_per_node != nullptr) return std::max<Count>(1, held.tasks_per_node[host.position]);
  const Count cpusPerTask = job.details != nullptr ? std::max<Count>(1, job.details->cpus_per_task) : 1;
  return std::max<Count>(1, held.cpus[host.position] / cpusPerTask);
}

std::vector<int> gpusOn(const job_record_t& job, Host host) {
  std::vector<int> gpus;
  for (const auto* gres : Items<gres_state_t>(host.node->gres_list)) {
    if (!isGpu(gres) || !getsWhole(job, gres)) continue;
    for (int gpu = 0; gpu < static_cast<int>(onNode(gres).gres_cnt_avail); ++gpu) gpus.push_back(gpu);
    return gpus;
  }
  for (const auto* held : Items<gres_state_t>(gresListOf(job))) {
    if (!isGpu(held)) continue;
    for (const int gpu : bitsOf(devicesOn(job, ofJob(held), host).bits)) gpus.push_back(gpu);
  }
  std::ranges::sort(gpus);
  return gpus;
}

// The bits of a job's shards or MPS stand for the GPUs that they lie on.
std::vector<int> sharedGpusOn(const job_record_t& job, Host host) {
  std::vector<int> gpus;
  for (const auto* gres : Items<gres_state_t>(host.node->gres_list)) {
    if (!gres_id_shared(gres->config_flags)) continue;
    for (const auto* held : Items<gres_state_t>(gresListOf(job))) {
      if (held->plugin_id != gres->plugin_id) continue;
      std::ranges::copy(bitsOf(devicesOn(job, ofJob(held), host).bits), std::back_inserter(gpus));
    }
  }
  std::ranges::sort(gpus);
  gpus.erase(std::unique(gpus.begin(), gpus.end()), gpus.end());
  return gpus;
}

}  // namespace

std::vector<Holding> JobRecord::holdings() const {
  const job_record_t& job = recordOf(*this);
  std::vector<Holding> result;
  for (const Host host : hostsOf(job)) {
    result.push_back({.node = static_cast<NodeId>(host.node->index),
                      .tasks = tasksOn(job, host),
                      .resources = resourcesOn(job, host),
                      .sharedGpus = sharedGpusOn(job, host)});
  }
  return result;
}

Slots JobRecord::slotsOn(NodeId node) const {
  const job_record_t& job = recordOf(*this);
  for (const Host host : hostsOf(job)) {
    if (static_cast<NodeId>(host.node->index) == node) return {node, coresOn(job, host), gpusOn(job, host)};
  }
  return {node};
}

}  // namespace cohort::slurm
