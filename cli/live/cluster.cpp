#include "cli/live/cluster.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <cmath>
#include <mutex>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/live/libslurm.hpp"
#include "job/request.hpp"
#include "topology/hostlist.hpp"

namespace cohort::live {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCachedConf = "/run/slurm/conf/slurm.conf";  // Kept by a configless slurmd.

bool isThere(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void startLibrary() {
  // Slurm would try such a file again and again for a minute.
  if (const char* conf = std::getenv("SLURM_CONF"); conf != nullptr && !isThere(conf)) {
    throw std::runtime_error(fmt::format("SLURM_CONF names {}, which does not exist", printable(conf)));
  }
  static std::once_flag started;
  std::call_once(started, slurm_init, nullptr);
}

bool takesNoJob(std::uint32_t state) {
  const std::uint32_t base = state & NODE_STATE_BASE;
  const bool sleeps = (state & (NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP)) != 0;
  return base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE || base == NODE_STATE_UNKNOWN ||
         (state & (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_POWERING_DOWN)) != 0 ||
         ((state & NODE_STATE_NO_RESPOND) != 0 && !sleeps);
}

Node describe(const node_info_t& info, unsigned selectParameters) {
  Node node{info.name};
  const std::string features = textOf(info.features);
  for (std::string_view rest = features; !rest.empty();) node.features.emplace_back(takeField(rest, ","));
  node.resources = parseDevices(textOf(info.gres));
  node.resources[std::string(kCpu)] = info.cpus_efctv;
  node.resources[std::string(kMemory)] = static_cast<Amount>(info.real_memory - info.mem_spec_limit);
  if (takesNoJob(info.node_state)) node.state = NodeState::Drained;
  const int units = (selectParameters & kWholeSockets) != 0 ? info.sockets : info.sockets * info.cores;
  node.cpusPerCore = std::max(1, info.cpus / std::max(units, 1));
  return node;
}

void loadNodes(ClusterView& cluster, const slurm_conf_t& conf) {
  const auto reply =
      ask(slurm_free_node_info_msg, [](auto message) { return slurm_load_node(0, message, SHOW_ALL); });
  cluster.hidesNodes = !reply;
  if (!reply) return;
  for (const node_info_t& info : std::span(reply->node_array, reply->record_count)) {
    if (info.name == nullptr) continue;
    cluster.nodeIds[info.name] = static_cast<NodeId>(cluster.nodes.size());
    cluster.nodes.push_back(describe(info, conf.select_type_param));
    cluster.layouts.push_back({info.sockets, info.sockets * info.cores});
  }
}

template <typename SlurmList>
void readDefaults(SlurmList list, JobDefaults& defaults) {
  forEachIn<job_defaults_t>(list, [&](const job_defaults_t& entry) {
    if (entry.type == JOB_DEF_CPU_PER_GPU) defaults.cpusPerGpu = static_cast<Amount>(entry.value);
    if (entry.type == JOB_DEF_MEM_PER_GPU) defaults.memoryPerGpu = static_cast<Amount>(entry.value);
  });
}

// The GrpTRES of each QOS.
std::map<std::string, std::string> loadQosLimits() {
  assoc_mgr_info_request_msg_t request{};
  request.flags = ASSOC_MGR_INFO_FLAG_QOS;
  const auto reply = ask(slurm_free_assoc_mgr_info_msg,
                         [&](auto message) { return slurm_load_assoc_mgr_info(&request, message); });
  std::map<std::string, std::string> limits;
  if (!reply) return limits;
  forEachIn<slurmdb_qos_rec_t>(reply->qos_list, [&](const slurmdb_qos_rec_t& qos) {
    std::string& list = limits[textOf(qos.name)];
    for (std::uint32_t i = 0; qos.grp_tres_ctld != nullptr && i < reply->tres_cnt; ++i) {
      if (qos.grp_tres_ctld[i] >= NO_VAL64) continue;
      list += fmt::format("{}{}={}", list.empty() ? "" : ",", reply->tres_names[i], qos.grp_tres_ctld[i]);
    }
  });
  return limits;
}

void loadPartitions(ClusterView& cluster, const slurm_conf_t& conf) {
  const auto reply = ask(slurm_free_partition_info_msg,
                         [](auto message) { return slurm_load_partitions(0, message, SHOW_ALL); });
  cluster.hidesPartitions = !reply;
  if (!reply) return;
  std::map<std::string, std::string> limits = loadQosLimits();
  for (const partition_info_t& info : std::span(reply->partition_array, reply->record_count)) {
    Partition& partition = cluster.partitions.emplace_back(Partition{info.name, textOf(info.qos_char)});
    const std::vector<NodeId> ids = cluster.idsOf(info.nodes);
    partition.nodes.resize(cluster.nodes.size());
    for (const NodeId id : ids) partition.nodes[id] = true;
    partition.up = (info.state_up & PARTITION_SCHED) != 0;
    partition.priorityTier = info.priority_tier;
    partition.oversubscribes = (info.max_share & ~SHARED_FORCE) > 1;
    partition.preemptMode =
        slurm_preempt_mode_string(info.preempt_mode == NO_VAL16 ? conf.preempt_mode : info.preempt_mode);
    partition.qosGrpTres = limits[partition.qos];
    JobDefaults& defaults = cluster.jobDefaults[info.name];
    readDefaults(conf.job_defaults_list, defaults);
    readDefaults(info.job_defaults_list, defaults);
    for (const NodeId id : ids) {
      const Amount threads =
          amountOf(cluster.nodes[id].resources, kCpu) / std::max(cluster.layouts[id].cores, 1);
      defaults.threads = id == ids[0] ? threads : std::min(defaults.threads, threads);
    }
  }
}

// "1.50G" of memory, in MiB, or a plain number.
Amount parseSize(std::string_view text, std::string_view units) {
  double size = 0;
  const char* const end = std::from_chars(text.begin(), text.end(), size).ptr;
  const std::size_t power = end == text.end() ? 0 : units.find(*end);
  return std::llround(std::ldexp(size, power == std::string_view::npos ? 0 : 10 * static_cast<int>(power)));
}

}  // namespace

std::vector<NodeId> ClusterView::idsOf(const char* hostlist) {
  std::vector<NodeId> ids;
  if (hostlist == nullptr) return ids;
  if (const auto lone = nodeIds.find(hostlist); lone != nodeIds.end()) return {lone->second};
  for (const std::string& node : expandHostlist(hostlist)) {
    const auto [entry, isNew] = nodeIds.try_emplace(node, nodes.size());
    if (isNew) {
      nodes.push_back({.name = node, .state = NodeState::Drained});
      layouts.emplace_back();
    }
    ids.push_back(entry->second);
  }
  return ids;
}

SlurmConfig ClusterView::config() const {
  return {nodes, partitions, selectType, priorityType, preemptType, memoryIsConsumable};
}

std::map<std::string, std::string> ClusterView::qosOfPartition() const {
  std::map<std::string, std::string> qos;
  for (const Partition& partition : partitions) {
    if (!partition.qos.empty()) qos[partition.name] = partition.qos;
  }
  return qos;
}

fs::path confPath(const char* name) { return slurm_get_extra_conf_path(name); }

bool hasCluster() {
  if (const char* conf = std::getenv("SLURM_CONF")) return isThere(conf);
  return std::getenv("SLURM_CONF_SERVER") != nullptr || isThere(confPath("slurm.conf")) ||
         isThere(kCachedConf);
}

ClusterView loadCluster() {
  startLibrary();
  const auto conf = ask(kFreeConf, [](auto message) { return slurm_load_ctl_conf(0, message); });
  if (!conf) throw std::runtime_error(slurm_strerror(ESLURM_ACCESS_DENIED));
  ClusterView cluster{textOf(conf->cluster_name), textOf(conf->select_type), textOf(conf->priority_type),
                      textOf(conf->preempt_type), textOf(conf->topology_plugin)};
  cluster.memoryIsConsumable = (conf->select_type_param & kConsumableMemory) != 0;
  cluster.oneTaskPerCore = (conf->select_type_param & kOneTaskPerCore) != 0;
  cluster.configuredAt = conf->last_update;
  cluster.isAdministrator = getuid() == 0 || getuid() == conf->slurm_user_id;
  cluster.hidesJobs = (conf->private_data & PRIVATE_DATA_JOBS) != 0 && !cluster.isAdministrator;
  loadNodes(cluster, *conf);
  loadPartitions(cluster, *conf);
  return cluster;
}

Resources parseTres(std::string_view list) {
  Resources resources;
  while (!list.empty()) {
    std::string_view amount = takeField(list, ",");
    const std::string_view name = takeField(amount, "=");
    if (name == "mem") resources[std::string(kMemory)] = parseSize(amount, "MGTP");
    if (name == kCpu || name.starts_with("gres/")) resources[std::string(name)] = parseSize(amount, " KMGTP");
  }
  return resources;
}

Resources parseDevices(std::string_view list) {
  std::string plain;
  while (!list.empty()) {
    plain += takeField(list, "(");
    takeField(list, ")");
  }
  std::string consumable;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view entry = takeField(rest, ",");
    if (entry.find(":no_consume") == std::string_view::npos) consumable += fmt::format("{},", entry);
  }
  Resources devices = parseGres(consumable);
  std::erase_if(devices, [](const auto& entry) { return entry.first.starts_with("gres/shard:"); });
  return devices;
}

}  // namespace cohort::live
