// What a job asks for, told apart from the defaults that Slurm has filled in.
#include <algorithm>
#include <map>

#include "plugin/slurm/cluster/devices.hpp"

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

// Until the end of the scope, a pending job has the memory and CPUs that Slurm would give it in its
// partition, rather than those of the last partition that was tried.
class PartitionDefaults {
 public:
  explicit PartitionDefaults(job_record_t& job)
      : job_(&job),
        memory_(job.details->pn_min_memory),
        cpusPerTask_(job.details->cpus_per_task),
        cpusPerNode_(job.details->pn_min_cpus),
        minCpus_(job.details->min_cpus),
        maxCpus_(job.details->max_cpus),
        tresPerTask_(job.tres_per_task, xstrdup(job.tres_per_task)) {
    if (IS_JOB_PENDING(job_)) job_limits_check(&job_, true);
  }
  PartitionDefaults(const PartitionDefaults&) = delete;
  PartitionDefaults& operator=(const PartitionDefaults&) = delete;
  ~PartitionDefaults() { xfree(job_->tres_per_task); }

 private:
  job_record_t* job_;
  Override<uint64_t> memory_;
  Override<uint16_t> cpusPerTask_;
  Override<uint32_t> cpusPerNode_;
  Override<uint32_t> minCpus_;
  Override<uint32_t> maxCpus_;
  Override<char*> tresPerTask_;
};

void readNodeCounts(job_record_t& job, Request& request) {
  constexpr uint32_t kNoLimit = 500000;  // Where get_node_cnts ends up without one.
  uint32_t least = job.details->min_nodes;
  uint32_t wanted = least;
  uint32_t most = kNoLimit;
  if (IS_JOB_PENDING((&job))) {
    const Override reason(job.state_reason);
    const Override description(job.state_desc, nullptr);
    get_node_cnts(&job, job.qos_ptr != nullptr ? job.qos_ptr->flags : 0, job.part_ptr, &least, &wanted,
                  &most);
  }
  request.maxNodes = said(job.details->max_nodes);
#ifdef JOB_IMPLICIT_MAX_NODES
  if ((job.bit_flags & JOB_IMPLICIT_MAX_NODES) != 0) request.maxNodes = 0;
#endif
  request.minNodes = said(least);
  request.nodeLimit = most < kNoLimit ? most : 0;
  request.usesFewestNodes = wanted <= least;
  request.countedNodes = nodesCountedIn(viewOf(job.details->features));
}

void readTasks(const job_record_t& job, Request& request) {
  const auto& details = *job.details;
  request.tasks = said(details.num_tasks);
  request.tasksPerNode = said(details.ntasks_per_node);
  // From 23.02 Slurm derives a count from the fewest nodes of a range, which does not bound the job.
  if (request.tasksPerNode > 0 && request.maxNodes > request.minNodes &&
      (job.bit_flags & JOB_NTASKS_SET) == 0)
    request.tasks = 0;
  request.tasksPerGpu = said(details.ntasks_per_tres);
  request.cpusPerTask = said(details.cpus_per_task);
  request.minCpusPerNode = said(details.pn_min_cpus);
  request.maxCpusPerNode = said(job.part_ptr->max_cpus_per_node);
  request.overcommit = details.overcommit != 0;
  request.oneTaskPerCore = oneTaskPerCore();
  if (const multi_core_data_t* layout = details.mc_ptr) {
    request.socketsPerNode = said(layout->sockets_per_node);
    request.tasksPerSocket = said(layout->ntasks_per_socket);
    request.tasksPerCore = said(layout->ntasks_per_core);
    request.threadsPerCore = said(layout->threads_per_core);
  }
}

void readGpuNeeds(const job_record_t& job, const gres_job_state_t& gpus, Request& request) {
  request.cpusPerGpu = said(gpus.cpus_per_gres);
  if (request.cpusPerGpu == 0 && request.tasksPerGpu == 0 && job.details->orig_cpus_per_task == NO_VAL16) {
    request.cpusPerGpu = defaultPerGpu(*job.part_ptr, JOB_DEF_CPU_PER_GPU);
  }
  if (!memoryIsConsumable() || (job.bit_flags & JOB_MEM_SET) != 0) return;
  request.memoryPerGpu = static_cast<Amount>(gpus.mem_per_gres);
  if (request.memoryPerGpu == 0) request.memoryPerGpu = defaultPerGpu(*job.part_ptr, JOB_DEF_MEM_PER_GPU);
}

void readGres(const job_record_t& job, Request& request) {
  for (const auto* gres : Items<gres_state_t>(job.gres_list_req)) {
    const gres_job_state_t& asked = ofJob(gres);
    if (!asksForAny(asked) || isUnconsumed(gres)) continue;
    addGres(request.gresPerJob, gres, asked.type_name, asked.gres_per_job);
    addGres(request.gresPerNode, gres, asked.type_name, asked.gres_per_node);
    addGres(request.gresPerSocket, gres, asked.type_name, asked.gres_per_socket);
    addGres(request.gresPerTask, gres, asked.type_name, asked.gres_per_task);
    if (isGpu(gres)) readGpuNeeds(job, asked, request);
  }
}

void readMemory(const job_record_t& job, Request& request) {
  if (!memoryIsConsumable() || request.memoryPerGpu > 0) return;
  const uint64_t memory = job.details->pn_min_memory;
  const auto amount = static_cast<Amount>(std::min<uint64_t>(memory & ~MEM_PER_CPU, kMostAmount));
  ((memory & MEM_PER_CPU) != 0 ? request.memoryPerCpu : request.memoryPerNode) = amount;
  request.allMemory = amount == 0;
}

void readSlurmTopology([[maybe_unused]] const job_record_t& job, [[maybe_unused]] SlurmTopology& topology) {
#if SLURM_SINCE(24, 5)
  topology.exclusive =
      (job.details->whole_node & WHOLE_TOPO) != 0 || (job.part_ptr->flags & PART_FLAG_EXCLUSIVE_TOPO) != 0;
#endif
#if SLURM_SINCE(25, 5)
  topology.name = stringOf(job.part_ptr->topology_name);
#endif
#if SLURM_SINCE(25, 11)
  topology.spreadSegments = (job.bit_flags & SPREAD_SEGMENTS) != 0;
  topology.consolidateSegments = (job.bit_flags & CONSOLIDATE_SEGMENTS) != 0;
#endif
}

// Remembered for the current second, since thousands of jobs may be read in one.
std::shared_ptr<const Hardware> hardwareOf(const part_record_t& partition) {
  static std::map<std::string, std::shared_ptr<Hardware>> known;
  static time_t second = 0;
  if (const time_t now = time(nullptr); std::exchange(second, now) != now) known.clear();
  std::shared_ptr<Hardware>& hardware = known[partition.name];
  if (hardware) return hardware;
  hardware = std::make_shared<Hardware>();
  const config_record_t* line = nullptr;  // One node stands for its NodeName line.
  for (const NodeId id : bitsOf(partition.node_bitmap)) {
    const node_record_t* node = node_record_table_ptr[id];
    if (node == nullptr || std::exchange(line, node->config_ptr) == node->config_ptr) continue;
    hardware->add(resourcesOf(*node), node->tot_sockets, node->tpc);
  }
  return hardware;
}

// The texts of these hold the defaults of the last partition that was tried.
void addGpuNeeds(const job_record_t& job, Hash& hash) {
  if (job.cpus_per_tres == nullptr && job.mem_per_tres == nullptr) return;
  for (const auto* gres : Items<gres_state_t>(job.gres_list_req)) {
    const gres_job_state_t& asked = ofJob(gres);
    if (asked.cpus_per_gres != 0 || asked.mem_per_gres != 0)
      hash.add(asked.cpus_per_gres, asked.mem_per_gres);
  }
}

// The schedulers give a pending job each of its QOS in turn.
void addQos(const job_record_t& job, Hash& hash) {
#if SLURM_SINCE(24, 11)
  if (IS_JOB_PENDING((&job)) && job.qos_list != nullptr) return hash.add(job.details->qos_req);
#endif
  hash.add(job.qos_id);
}

}  // namespace

Request JobRecord::request() const {
  job_record_t& job = recordOf(*this);
  if (job.part_ptr == nullptr) return {};
  const PartitionDefaults defaults(job);
  Request request;
  request.exclusive = wantsWholeNodes(job) || job.part_ptr->max_share == 0;
  readNodeCounts(job, request);
  readTasks(job, request);
  readGres(job, request);
  readMemory(job, request);
  readSlurmTopology(job, request.slurmTopology);
  if (IS_JOB_PENDING((&job)) && dependsOnHardware(request)) request.hardware = hardwareOf(*job.part_ptr);
  return request;
}

std::uint64_t JobRecord::fingerprint() const {
  const job_record_t& job = recordOf(*this);
  Hash hash;
  hash.add(job.job_state & JOB_STATE_BASE, job.restart_cnt, job.partition, job.resv_name, qosPriority(),
           job.het_job_id, job.time_limit, job.time_min, job.deadline, job.licenses, job.account);
  if (!IS_JOB_PENDING((&job))) {
    hash.add(job.nodes, job.total_cpus, job.tres_alloc_str, job.start_time, job.end_time);
  }
  if (job.details == nullptr) return hash.value();
  const auto& details = *job.details;
  hash.add(details.num_tasks, details.min_nodes, details.max_nodes, details.ntasks_per_node,
           details.orig_cpus_per_task, details.orig_pn_min_cpus, details.orig_pn_min_memory,
           details.whole_node, details.pn_min_tmp_disk, details.contiguous, details.nice, details.submit_time,
           details.requeue, details.features, details.prefer, details.req_nodes, details.exc_nodes,
           job.tres_per_job, job.tres_per_node, job.tres_per_socket, job.tres_per_task, job.req_switch,
           job.wait4switch, segmentNodes());
  addGpuNeeds(job, hash);
  addQos(job, hash);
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
  const job_record_t& job = recordOf(*this);
  if (job.details->req_nodes == nullptr) return {};
  std::vector<NodeId> nodes = bitsOf(bitmapOfHostlist(job.details->req_nodes).get());
#if SLURM_SINCE(23, 2)
  // A longer list than the job needs is one to choose from: Slurm has excluded all other nodes instead.
  const bool wasDropped = job.details->req_node_bitmap == nullptr && !isBeingTried(job);
  if (wasDropped || nodes.size() > job.details->min_nodes) nodes.clear();
#endif
  return nodes;
}

}  // namespace cohort::slurm
