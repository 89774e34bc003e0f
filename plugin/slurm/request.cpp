// What a job asks for, told apart from the defaults that Slurm has filled in.
#include <algorithm>

#include "plugin/slurm/devices.hpp"

namespace cohort::slurm {
namespace {

Count said(uint16_t value) { return value < NO_VAL16 ? value : 0; }
Count said(uint32_t value) { return value < NO_VAL ? value : 0; }

// The partition's DefCpuPerGPU or DefMemPerGPU, else the cluster's.
Amount defaultPerGpu(const part_record_t& partition, uint16_t type) {
  for (SlurmList list : {partition.job_defaults_list, slurm_conf.job_defaults_list}) {
    for (const auto* entry : Items<job_defaults_t>(list)) {
      if (entry->type == type) return static_cast<Amount>(entry->value);
    }
  }
  return 0;
}

void readNodeCounts(const job_record_t& job, const part_record_t& partition, Request& request) {
  const auto& details = *job.details;
  request.maxNodes = said(details.max_nodes);
#ifdef JOB_IMPLICIT_MAX_NODES
  if ((job.bit_flags & JOB_IMPLICIT_MAX_NODES) != 0) request.maxNodes = 0;
#endif
  const Count least = std::max(said(details.min_nodes), said(partition.min_nodes));
  if (request.maxNodes > 0 || least > 1) request.minNodes = least;
  if (said(partition.max_nodes) > 0) request.maxNodes = std::min(request.maxNodes, said(partition.max_nodes));
  if (request.maxNodes == 0) return;
  // For -N2-8 --ntasks-per-node=4, sbatch fills in the tasks of two nodes.
  if (request.maxNodes > least && request.tasks == least * request.tasksPerNode) request.tasks = 0;
  const bool usesFewest = (job.bit_flags & USE_MIN_NODES) != 0 && request.tasks == 0;
  if (usesFewest || request.maxNodes < least) request.maxNodes = least;
}

// A job that leaves some of a core's threads idle still gets the whole core.
Amount cpusPerThread(const job_record_t& job, const part_record_t& partition) {
  const multi_core_data_t* layout = job.details->mc_ptr;
  Count used = layout != nullptr ? said(layout->threads_per_core) : 0;
  const Count tasksPerCore = layout != nullptr ? said(layout->ntasks_per_core) : 0;
  const bool alone = tasksPerCore == 1 || (tasksPerCore == 0 && oneTaskPerCore());
  if (alone && job.details->cpus_per_task <= 1) used = 1;
  if (used == 0) return 1;

  Count threads = 0;
  for (const NodeId node : bitsOf(partition.node_bitmap)) {
    const node_record_t* record = node_record_table_ptr[node];
    if (record != nullptr && (threads == 0 || record->tpc < threads)) threads = record->tpc;
  }
  return std::max<Amount>(1, threads / used);
}

void readGpuNeeds(const job_record_t& job, const part_record_t& partition, Request& request) {
  for (const auto* gres : Items<gres_state_t>(job.gres_list_req)) {
    if (!isGpu(gres)) continue;
    request.cpusPerGpu = said(ofJob(gres).cpus_per_gres);
    if (request.cpusPerGpu == 0 && job.details->orig_cpus_per_task == NO_VAL16) {
      request.cpusPerGpu = defaultPerGpu(partition, JOB_DEF_CPU_PER_GPU);
    }
    if (!memoryIsConsumable() || (job.bit_flags & JOB_MEM_SET) != 0) continue;
    request.memoryPerGpu = static_cast<Amount>(ofJob(gres).mem_per_gres);
    if (request.memoryPerGpu == 0) request.memoryPerGpu = defaultPerGpu(partition, JOB_DEF_MEM_PER_GPU);
  }
}

void readMemory(const job_record_t& job, Request& request) {
  if (!memoryIsConsumable() || request.memoryPerGpu > 0) return;
  const uint64_t memory = job.details->pn_min_memory;
  const auto amount = static_cast<Amount>(std::min<uint64_t>(memory & ~MEM_PER_CPU, kMostAmount));
  ((memory & MEM_PER_CPU) != 0 ? request.memoryPerCpu : request.memoryPerNode) = amount;
  request.allMemory = amount == 0;
}

}  // namespace

Request JobRecord::request() const {
  const job_record_t& job = recordOf(*this);
  if (job.part_ptr == nullptr) return {};
  const part_record_t& partition = *job.part_ptr;
  const auto& details = *job.details;

  Request request;
  request.tasks = said(details.num_tasks);
  request.tasksPerNode = said(details.ntasks_per_node);
  request.tasksPerGpu = said(details.ntasks_per_tres);
  if (details.mc_ptr != nullptr) request.socketsPerNode = said(details.mc_ptr->sockets_per_node);
  // MaxMemPerCPU can raise the CPUs of a job that named none.
  if (details.orig_cpus_per_task != NO_VAL16 || details.cpus_per_task > 1) {
    request.cpusPerTask = said(details.cpus_per_task);
  }
  if (said(details.pn_min_cpus) > std::max<Amount>(1, request.cpusPerTask)) {
    request.minCpusPerNode = details.pn_min_cpus;
  }
  request.cpusPerThread = cpusPerThread(job, partition);
  request.exclusive = wantsWholeNodes(job) || partition.max_share == 0;
  request.overcommit = details.overcommit != 0;
  request.tresPerJob = stringOf(job.tres_per_job);
  request.tresPerNode = stringOf(job.tres_per_node);
  request.tresPerSocket = stringOf(job.tres_per_socket);
  request.tresPerTask = stringOf(job.tres_per_task);
  readNodeCounts(job, partition, request);
  readGpuNeeds(job, partition, request);
  readMemory(job, request);
  return request;
}

std::uint64_t JobRecord::fingerprint() const {
  const job_record_t& job = recordOf(*this);
  Hash hash;
  hash.add(job.job_state & JOB_STATE_BASE, job.restart_cnt, job.partition, job.resv_name, qosPriority(),
           job.qos_id, job.het_job_id, job.time_limit);
  if (!IS_JOB_PENDING((&job))) {
    hash.add(job.nodes, job.total_cpus, job.tres_alloc_str, job.start_time, job.end_time);
  }
  if (job.details == nullptr) return hash.value();
  const auto& details = *job.details;
  hash.add(details.num_tasks, details.min_nodes, details.max_nodes, details.ntasks_per_node,
           details.cpus_per_task, details.pn_min_cpus, details.pn_min_memory, details.whole_node,
           details.nice, details.submit_time, details.requeue, details.features, details.prefer,
           details.req_nodes, details.exc_nodes, job.tres_per_job, job.tres_per_node, job.tres_per_socket,
           job.tres_per_task, job.cpus_per_tres, job.mem_per_tres, job.req_switch, job.wait4switch,
           segmentNodes());
  if (const multi_core_data_t* layout = details.mc_ptr) {
    hash.add(said(layout->sockets_per_node), said(layout->threads_per_core));
  }
  return hash.value();
}

std::string JobRecord::constraint() const { return stringOf(recordOf(*this).details->features); }
std::string JobRecord::prefer() const { return stringOf(recordOf(*this).details->prefer); }

std::span<const char* const> JobRecord::spankEnvironment() const {
  const job_record_t& job = recordOf(*this);
  return {job.spank_job_env, job.spank_job_env_size};
}

std::optional<Time> JobRecord::oneSwitchUntil() const {
  const job_record_t& job = recordOf(*this);
  if (job.req_switch != 1) return std::nullopt;
  return std::max(job.details->submit_time, job.details->begin_time) + job.wait4switch;
}

Count JobRecord::segmentNodes() const {
#if SLURM_SINCE(24, 5)
  return said(recordOf(*this).details->segment_size);
#else
  return 0;
#endif
}

// Not from req_node_bitmap, which the scheduler adds to while it tries a constraint with counts.
std::vector<NodeId> JobRecord::requiredNodes() const {
  char* required = recordOf(*this).details->req_nodes;
  return required != nullptr ? bitsOf(bitmapOfHostlist(required).get()) : std::vector<NodeId>{};
}

}  // namespace cohort::slurm
