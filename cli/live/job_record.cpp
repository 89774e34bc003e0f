#include "cli/live/job_record.hpp"

#include <algorithm>
#include <array>

#include "base/fields.hpp"
#include "cli/holdings.hpp"
#include "job/gres.hpp"

namespace cohort::live {
namespace {

bool isPending(const slurm_job_info_t& job) { return (job.job_state & JOB_STATE_BASE) == JOB_PENDING; }

// For a pending job Slurm reports how many nodes it expects to give, not the least that would do.
Count minNodesOf(const slurm_job_info_t& job, const JobNote& note, Count maxNodes) {
  if (note.minNodes > 0) return note.minNodes;
  if (isPending(job) && (job.bitflags & JOB_NTASKS_SET) == 0) {  // Then it reports that number as the tasks.
    const Count tasksPerGpu = given(job.ntasks_per_tres);
    if (tasksPerGpu == 0 && job.tres_per_task == nullptr) {
      return given(job.num_tasks) / std::max<Count>(given(job.ntasks_per_node), 1);
    }
  }
  return std::min(given(job.num_nodes), maxNodes);
}

void readNodeCounts(const slurm_job_info_t& job, const JobNote& note, const PartitionRules& rules,
                    Request& request) {
  request.maxNodes = isPending(job) ? given(job.max_nodes) : given(job.num_nodes);
#ifdef JOB_IMPLICIT_MAX_NODES
  if ((job.bitflags & JOB_IMPLICIT_MAX_NODES) != 0) request.maxNodes = 0;
#endif
  request.minNodes =
      std::max(minNodesOf(job, note, request.maxNodes), request.maxNodes > 0 ? 1 : rules.minNodes);
  request.nodeLimit = rules.maxNodes;
  request.usesFewestNodes = (job.bitflags & USE_MIN_NODES) != 0;
  request.countedNodes = nodesCountedIn(textOf(job.features));
}

void readTasks(const slurm_job_info_t& job, Request& request) {
  request.tasksPerNode = given(job.ntasks_per_node);
  request.tasksPerGpu = given(job.ntasks_per_tres);
  const bool hasTasks =
      (job.bitflags & JOB_NTASKS_SET) != 0 || request.tasksPerNode + request.tasksPerGpu > 0;
  request.tasks = hasTasks ? given(job.num_tasks) : 0;
  // A count that Slurm has derived from the fewest nodes of a range does not bound the job.
  if (request.tasksPerNode > 0 && request.maxNodes > request.minNodes && (job.bitflags & JOB_NTASKS_SET) == 0)
    request.tasks = 0;
  request.socketsPerNode = given(job.sockets_per_node);
  request.tasksPerSocket = given(job.ntasks_per_socket);
  request.tasksPerCore = given(job.ntasks_per_core);
  request.threadsPerCore = given(job.threads_per_core);
  request.cpusPerTask = given(job.cpus_per_task);
  request.minCpusPerNode = given(job.pn_min_cpus);
  request.overcommit = given(job.num_cpus) < request.tasks;
}

Resources gresOf(const char* text, const ClusterView& cluster) {
  Resources gres = parseGresRequest(textOf(text));
  std::erase_if(gres, [&](const auto& each) { return cluster.unconsumed.contains(each.first); });
  return gres;
}

// The N of "gres:gpu:N", unless that is only the default of the partition that Slurm tried last.
Amount askedPerGpu(const slurm_job_info_t& job, const char* text, Amount PartitionRules::*field,
                   ClusterView& cluster) {
  const Amount amount = amountOf(parseGresRequest(textOf(text)), kGpu);
  const bool hasChoice = std::string_view(job.partition).find(',') != std::string_view::npos;
  for (std::string_view names = job.partition; hasChoice && !names.empty();) {
    if (cluster.rules[std::string(takeField(names, ","))].*field == amount) return 0;
  }
  return amount;
}

void readGres(const slurm_job_info_t& job, ClusterView& cluster, const PartitionRules& rules,
              Request& request) {
  request.gresPerJob = gresOf(job.tres_per_job, cluster);
  request.gresPerNode = gresOf(job.tres_per_node, cluster);
  request.gresPerSocket = gresOf(job.tres_per_socket, cluster);
  request.gresPerTask = gresOf(job.tres_per_task, cluster);
  if (request.tasksPerGpu == 0 && !request.gresPerJob.contains(kGpu) && !request.gresPerNode.contains(kGpu) &&
      !request.gresPerSocket.contains(kGpu) && !request.gresPerTask.contains(kGpu)) {
    return;
  }

  request.cpusPerGpu = askedPerGpu(job, job.cpus_per_tres, &PartitionRules::cpusPerGpu, cluster);
  if (request.cpusPerGpu == 0 && request.tasksPerGpu == 0 && (job.bitflags & JOB_CPUS_SET) == 0)
    request.cpusPerGpu = rules.cpusPerGpu;
  if (!cluster.memoryIsConsumable || (job.bitflags & JOB_MEM_SET) != 0) return;
  request.memoryPerGpu = askedPerGpu(job, job.mem_per_tres, &PartitionRules::memoryPerGpu, cluster);
  if (request.memoryPerGpu == 0) request.memoryPerGpu = rules.memoryPerGpu;
}

void readMemory(const slurm_job_info_t& job, const PartitionRules& rules, Request& request) {
  const bool takesDefault = isPending(job) && (job.bitflags & JOB_MEM_SET) == 0 &&
                            std::string_view(job.partition).find(',') != std::string_view::npos;
  const std::uint64_t memory = takesDefault ? rules.memory : job.pn_min_memory;
  if (memory == NO_VAL64 || request.memoryPerGpu > 0) return;
  const auto amount = static_cast<Amount>(memory & ~MEM_PER_CPU);
  ((memory & MEM_PER_CPU) != 0 ? request.memoryPerCpu : request.memoryPerNode) = amount;
  request.allMemory = amount == 0;
}

SlurmTopology topologyOf([[maybe_unused]] const slurm_job_info_t& job, const PartitionRules& rules) {
  SlurmTopology topology = rules.topology;
#ifdef JOB_SHARED_TOPO
  topology.exclusive = topology.exclusive || job.shared == JOB_SHARED_TOPO;
#endif
#ifdef SPREAD_SEGMENTS
  topology.spreadSegments = (job.bitflags & SPREAD_SEGMENTS) != 0;
  topology.consolidateSegments = (job.bitflags & CONSOLIDATE_SEGMENTS) != 0;
#endif
  return topology;
}

std::string devicesOn(const slurm_job_info_t& job, std::size_t position) {
  return position < job.gres_detail_cnt ? textOf(job.gres_detail_str[position]) : "";
}

// Of "IDX:0,3", or of "2/8,0/8", which from 23.11 is a job's part of each GPU's shards.
std::vector<int> indicesIn(std::string_view detail) {
  if (detail.starts_with("IDX:")) return parseRanges(detail.substr(detail.find(':') + 1));
  std::vector<int> indices;
  for (int index = 0; detail.find('/') != std::string_view::npos; ++index) {
    if (!takeField(detail, ",").starts_with("0/")) indices.push_back(index);
  }
  return indices;
}

// The devices of some kinds in "gpu:a100:2(IDX:0,3),gpu:h100:1(IDX:4)".
std::vector<int> indicesOf(std::string_view devices, std::initializer_list<std::string_view> names) {
  std::vector<int> indices;
  while (!devices.empty()) {
    std::string_view entry = takeField(devices, "(");
    const std::string_view detail = takeField(devices, ")");
    entry.remove_prefix(entry.rfind(',') + 1);
    if (std::ranges::count(names, takeField(entry, ":")) > 0) {
      std::ranges::copy(indicesIn(detail), std::back_inserter(indices));
    }
  }
  return indices;
}

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(24, 11, 0)
Amount cpusOn(const slurm_job_info_t& job, int position) {
  return job.job_resrcs == nullptr ? 0 : slurm_job_cpus_allocated_on_node_id(job.job_resrcs, position);
}

std::vector<int> coresOn(const slurm_job_info_t& job, int position) {
  std::array<char, 4096> cores{};
  slurm_job_cpus_allocated_str_on_node_id(cores.data(), cores.size(), job.job_resrcs, position);
  return parseRanges(cores.data());
}
#else
// These releases keep a job's cores to themselves.
Amount cpusOn(const slurm_job_info_t& /*job*/, int /*position*/) { return 0; }
std::vector<int> coresOn(const slurm_job_info_t& /*job*/, int /*position*/) { return {}; }
#endif

// Cores that are not known are taken to lie where the job's GPUs do, or else anywhere.
std::vector<Cell> cellsOn(const slurm_job_info_t& job, int position, const Machine& machine, const Node& node,
                          Amount cpus) {
  const std::vector<int> cores = coresOn(job, position);
  std::vector<Cell> cells = cellsHeld(machine, node, cores, indicesOf(devicesOn(job, position), {"gpu"}));
  for (const bool nearGpus : {true, false}) {
    for (std::size_t i = 0; cores.empty() && i < cells.size(); ++i) {
      if ((cells[i].gpus > 0) != nearGpus) continue;
      cells[i].cpus = std::min(cpus, node.cells[i].cpus);
      cpus -= cells[i].cpus;
    }
  }
  return cells;
}

// Threads that a job leaves idle get no memory, so what is given by the CPU is scaled to the job's total.
std::vector<Amount> memoryOn(const slurm_job_info_t& job, const Request& request, const ClusterView& cluster,
                             std::span<const NodeId> ids, const std::vector<Amount>& cpus,
                             std::span<const Amount> gpus) {
  const Amount total = amountOf(parseTres(textOf(job.tres_alloc_str)), kMemory);
  if (request.memoryPerCpu > 0 && total > 0) return apportion(total, cpus);
  std::vector<Amount> memory;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    memory.push_back(request.allMemory          ? amountOf(cluster.nodes[ids[i]].resources, kMemory)
                     : request.memoryPerGpu > 0 ? request.memoryPerGpu * gpus[i]
                                                : request.memoryPerNode + request.memoryPerCpu * cpus[i]);
  }
  return memory;
}

}  // namespace

Request requestOf(const slurm_job_info_t& job, const JobNote& note, ClusterView& cluster,
                  const std::string& partition) {
  const PartitionRules& rules = cluster.rules[partition];
  Request request;
  request.exclusive = job.shared == JOB_SHARED_NONE || rules.exclusive;
  request.oneTaskPerCore = cluster.oneTaskPerCore;
  request.maxCpusPerNode = rules.maxCpusPerNode;
  request.hardware = rules.hardware;
  request.slurmTopology = topologyOf(job, rules);
  readNodeCounts(job, note, rules, request);
  readTasks(job, request);
  readGres(job, cluster, rules, request);
  if (cluster.memoryIsConsumable) readMemory(job, rules, request);
  return request;
}

bool choosesFromNodeList([[maybe_unused]] const slurm_job_info_t& job, [[maybe_unused]] const JobNote& note,
                         [[maybe_unused]] ClusterView& cluster) {
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0)
  return false;
#else
  const Count least = minNodesOf(job, note, given(job.max_nodes));
  return least > 0 && std::ssize(cluster.idsOf(job.req_nodes)) > least;
#endif
}

std::vector<Holding> holdingsOf(const slurm_job_info_t& job, const JobNote& note, const Request& request,
                                ClusterView& cluster, const Machines& machines) {
  // Slurm's details go by the order of its node table, whatever the order of the list.
  std::vector<NodeId> ids = cluster.idsOf(job.nodes);
  std::ranges::sort(ids);
  std::vector<Holding> holdings;
  std::vector<Amount> cpus;
  std::vector<Amount> gpus;
  for (int i = 0; i < std::ssize(ids); ++i) {
    holdings.push_back({ids[i], 1, parseDevices(devicesOn(job, i))});
    for (const auto& gres : cluster.unconsumed) holdings[i].resources.erase(gres.first);
    gpus.push_back(amountOf(holdings[i].resources, kGpu));
    cpus.push_back(request.exclusive ? amountOf(cluster.nodes[ids[i]].resources, kCpu) : cpusOn(job, i));
  }
  if (note.cpus.size() == cpus.size()) cpus = note.cpus;
  if (!cpus.empty() && cpus[0] == 0 && (request.cpusPerGpu > 0 || !request.gresPerTask.empty())) cpus = gpus;
  cpus = apportion(given(job.num_cpus), cpus);
  const std::vector<Count> tasks = apportion(given(job.num_tasks), cpus);

  const std::vector<Amount> memory = memoryOn(job, request, cluster, ids, cpus, gpus);

  for (int i = 0; i < std::ssize(ids); ++i) {
    const Node& node = cluster.nodes[ids[i]];
    holdings[i].sharedGpus = indicesOf(devicesOn(job, i), {"shard", "mps"});
    holdings[i].tasks = std::max<Count>(tasks[i], 1);
    holdings[i].resources[std::string(kCpu)] = cpus[i];
    if (memory[i] > 0) holdings[i].resources[std::string(kMemory)] = memory[i];
    if (!node.cells.empty()) holdings[i].cells = cellsOn(job, i, *machines.of(node.name), node, cpus[i]);
  }
  return holdings;
}

}  // namespace cohort::live
