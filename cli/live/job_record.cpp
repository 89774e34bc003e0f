#include "cli/live/job_record.hpp"

#include <algorithm>
#include <array>

#include "base/fields.hpp"
#include "cli/holdings.hpp"

namespace cohort::live {
namespace {

// Of "gres:gpu:4".
Amount perGpu(const char* text, Amount otherwise) {
  const Amount amount = amountOf(parseGres(textOf(text)), kGpu);
  return amount > 0 ? amount : otherwise;
}

// For a pending job Slurm reports how many nodes it expects to give, not the least that would do.
void readCounts(const slurm_job_info_t& job, const JobNote& note, Request& request) {
  const bool hasTasks = (job.bitflags & JOB_NTASKS_SET) != 0;
  const bool pending = (job.job_state & JOB_STATE_BASE) == JOB_PENDING;
  request.tasks = hasTasks ? given(job.num_tasks) : 0;
  request.tasksPerNode = given(job.ntasks_per_node);
  request.maxNodes = pending ? given(job.max_nodes) : given(job.num_nodes);
#ifdef JOB_IMPLICIT_MAX_NODES
  if ((job.bitflags & JOB_IMPLICIT_MAX_NODES) != 0) request.maxNodes = 0;
#endif
  request.minNodes = request.maxNodes > 0 ? std::min(given(job.num_nodes), request.maxNodes) : 0;
  if (pending && !hasTasks) {  // Then it reports that least number as the tasks.
    request.minNodes = given(job.num_tasks) / std::max<Count>(request.tasksPerNode, 1);
  }
  if (note.minNodes > 0) request.minNodes = note.minNodes;
  // For -N2-8 --ntasks-per-node=4, sbatch fills in the tasks of two nodes.
  if (request.maxNodes > request.minNodes && request.tasks == request.minNodes * request.tasksPerNode)
    request.tasks = 0;
}

void readMemory(const slurm_job_info_t& job, Amount defaultPerGpu, Request& request) {
  request.memoryPerGpu = perGpu(job.mem_per_tres, (job.bitflags & JOB_MEM_SET) != 0 ? 0 : defaultPerGpu);
  if (job.pn_min_memory == NO_VAL64) return;
  const auto amount = static_cast<Amount>(job.pn_min_memory & ~MEM_PER_CPU);
  ((job.pn_min_memory & MEM_PER_CPU) != 0 ? request.memoryPerCpu : request.memoryPerNode) = amount;
  request.allMemory = amount == 0 && request.memoryPerGpu == 0;
}

// Of each core, or 0 for all.
Amount threadsUsed(const slurm_job_info_t& job, bool oneTaskPerCore) {
  const Count tasksPerCore = given(job.ntasks_per_core);
  const bool alone = tasksPerCore == 1 || (tasksPerCore == 0 && oneTaskPerCore);
  return alone && job.cpus_per_task <= 1 ? 1 : given(job.threads_per_core);
}

std::string devicesOn(const slurm_job_info_t& job, std::size_t position) {
  return position < job.gres_detail_cnt ? textOf(job.gres_detail_str[position]) : "";
}

// Of "gpu:a100:2(IDX:0,3),gpu:h100:1(IDX:4)".
std::vector<int> gpuIndices(std::string_view devices) {
  std::vector<int> indices;
  while (!devices.empty()) {
    const std::string_view entries = takeField(devices, "(");
    std::string_view detail = takeField(devices, ")");
    const bool isGpu = entries.substr(entries.rfind(',') + 1).starts_with("gpu:");
    if (isGpu && takeField(detail, ":") == "IDX")
      std::ranges::copy(parseRanges(detail), std::back_inserter(indices));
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
  std::vector<Cell> cells = cellsHeld(machine, node, cores, gpuIndices(devicesOn(job, position)));
  for (const bool nearGpus : {true, false}) {
    for (std::size_t i = 0; cores.empty() && i < cells.size(); ++i) {
      if ((cells[i].gpus > 0) != nearGpus) continue;
      cells[i].cpus = std::min(cpus, node.cells[i].cpus);
      cpus -= cells[i].cpus;
    }
  }
  return cells;
}

}  // namespace

Request requestOf(const slurm_job_info_t& job, const JobNote& note, Cluster& cluster) {
  Request request;
  readCounts(job, note, request);
  request.socketsPerNode = given(job.sockets_per_node);
  request.tasksPerGpu = given(job.ntasks_per_tres);
  request.cpusPerTask = given(job.cpus_per_task);
  if (given(job.pn_min_cpus) > request.cpusPerTask) request.minCpusPerNode = job.pn_min_cpus;
  request.exclusive = job.shared == JOB_SHARED_NONE;
  request.overcommit = given(job.num_cpus) < request.tasks;
  request.tresPerJob = textOf(job.tres_per_job);
  request.tresPerNode = textOf(job.tres_per_node);
  request.tresPerSocket = textOf(job.tres_per_socket);
  request.tresPerTask = textOf(job.tres_per_task);

  std::string_view partitions = job.partition;
  const bool hasGpus =
      (request.tresPerJob + request.tresPerNode + request.tresPerSocket + request.tresPerTask).find("gpu") !=
      std::string::npos;
  const JobDefaults& defaults = cluster.jobDefaults[std::string(takeField(partitions, ","))];
  const bool hasCpus = (job.bitflags & JOB_CPUS_SET) != 0;
  request.cpusPerGpu = perGpu(job.cpus_per_tres, hasGpus && !hasCpus ? defaults.cpusPerGpu : 0);
  if (const Amount used = threadsUsed(job, cluster.oneTaskPerCore); used > 0) {
    request.cpusPerThread = std::max<Amount>(defaults.threads / used, 1);
  }
  if (cluster.memoryIsConsumable) readMemory(job, hasGpus ? defaults.memoryPerGpu : 0, request);
  return request;
}

std::vector<Holding> holdingsOf(const slurm_job_info_t& job, const JobNote& note, const Request& request,
                                Cluster& cluster, const Machines& machines) {
  // Slurm's details go by the order of its node table, whatever the order of the list.
  std::vector<NodeId> ids = cluster.idsOf(job.nodes);
  std::ranges::sort(ids);
  std::vector<Holding> holdings;
  std::vector<Amount> cpus;
  std::vector<Amount> gpus;
  for (int i = 0; i < std::ssize(ids); ++i) {
    holdings.push_back({ids[i], 1, parseDevices(devicesOn(job, i))});
    gpus.push_back(amountOf(holdings[i].resources, kGpu));
    cpus.push_back(request.exclusive ? amountOf(cluster.nodes[ids[i]].resources, kCpu) : cpusOn(job, i));
  }
  if (note.cpus.size() == cpus.size()) cpus = note.cpus;
  if (!cpus.empty() && cpus[0] == 0 && (request.cpusPerGpu > 0 || !request.tresPerTask.empty())) cpus = gpus;
  cpus = apportion(given(job.num_cpus), cpus);
  const std::vector<Count> tasks = apportion(given(job.num_tasks), cpus);

  for (int i = 0; i < std::ssize(ids); ++i) {
    const Node& node = cluster.nodes[ids[i]];
    const Amount memory = request.allMemory          ? amountOf(node.resources, kMemory)
                          : request.memoryPerGpu > 0 ? request.memoryPerGpu * gpus[i]
                                                     : request.memoryPerNode + request.memoryPerCpu * cpus[i];
    holdings[i].tasks = std::max<Count>(tasks[i], 1);
    holdings[i].resources[std::string(kCpu)] = cpus[i];
    if (memory > 0) holdings[i].resources[std::string(kMemory)] = memory;
    if (!node.cells.empty()) holdings[i].cells = cellsOn(job, i, *machines.of(node.name), node, cpus[i]);
  }
  return holdings;
}

}  // namespace cohort::live
