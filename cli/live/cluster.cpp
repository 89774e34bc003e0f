#include "cli/live/cluster.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <cmath>
#include <mutex>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/live/libslurm.hpp"
#include "job/gres.hpp"
#include "topology/conf_lines.hpp"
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

NodeState stateOf(std::uint32_t state) {
  const std::uint32_t base = state & NODE_STATE_BASE;
  if (base == NODE_STATE_DOWN || base == NODE_STATE_FUTURE) return NodeState::Down;
  if ((state & (NODE_STATE_DRAIN | NODE_STATE_FAIL)) != 0) return NodeState::Drained;
  if (base == NODE_STATE_UNKNOWN || (state & (NODE_STATE_POWERING_UP | NODE_STATE_POWERING_DOWN)) != 0)
    return NodeState::Booting;
  if ((state & NODE_STATE_POWERED_DOWN) != 0) return NodeState::PoweredDown;
  if ((state & NODE_STATE_NO_RESPOND) != 0) return NodeState::Booting;
  return (state & NODE_STATE_COMPLETING) != 0 ? NodeState::Completing : NodeState::Up;
}

// The entries of a list of devices that have no_consume, or the others, without their details.
Resources devicesIn(std::string_view list, bool unconsumed) {
  constexpr std::string_view kFlag = ":no_consume";
  std::string plain;
  while (!list.empty()) {
    plain += takeField(list, "(");
    if (const std::string_view detail = takeField(list, ")"); detail.starts_with("CNT:"))
      plain += detail.substr(3);
  }
  std::string chosen;
  for (std::string_view rest = plain; !rest.empty();) {
    std::string entry(takeField(rest, ","));
    const std::size_t flag = entry.find(kFlag);
    if (flag != std::string::npos) entry.erase(flag, kFlag.size());
    if ((flag != std::string::npos) == unconsumed) chosen += entry + ',';
  }
  return parseGres(chosen);
}

Node describe(const node_info_t& info, unsigned selectParameters) {
  Node node{info.name};
  node.features = listOf(info.features);
  node.resources = parseDevices(textOf(info.gres));
  node.resources[std::string(kCpu)] = info.cpus_efctv;
  node.resources[std::string(kMemory)] = static_cast<Amount>(info.real_memory - info.mem_spec_limit);
  node.state = stateOf(info.node_state);
  node.weight = info.weight;
  if (textOf(info.node_hostname) != node.name) node.hostname = textOf(info.node_hostname);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
  node.topology = textOf(info.topology_str);
#endif
  if ((info.node_state & NODE_STATE_BASE) == NODE_STATE_FUTURE) node.resources.clear();  // Not there yet.
  const int units = (selectParameters & kWholeSockets) != 0 ? info.sockets : info.sockets * info.cores;
  node.cpusPerCore = std::max(1, info.cpus / std::max(units, 1));
  return node;
}

void addNode(ClusterView& cluster, const node_info_t& info, const slurm_conf_t& conf) {
  const auto id = static_cast<NodeId>(cluster.nodes.size());
  cluster.nodeIds[info.name] = id;
  cluster.nodes.push_back(describe(info, conf.select_type_param));
  cluster.layouts.push_back({info.sockets, info.sockets * info.cores});
  cluster.tmpDisks.push_back(info.tmp_disk);
  for (const auto& [gres, amount] : devicesIn(textOf(info.gres), true)) cluster.unconsumed[gres][id] = amount;
}

void addNodes(ClusterView& cluster, const node_info_msg_t& message, const slurm_conf_t& conf) {
  for (const node_info_t& info : std::span(message.node_array, message.record_count)) {
    if (info.name != nullptr) addNode(cluster, info, conf);
  }
}

// Slurm 22.05 drops no_consume from what it shows of a node, once that has registered.
void recoverUnconsumed([[maybe_unused]] ClusterView& cluster) try {
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(23, 2, 0)
  if (!isThere(confPath("slurm.conf"))) return;
  for (const ConfLine& line : parseConfLines(readInput(confPath("slurm.conf"), kMostConfBytes))) {
    const std::string* devices = line.find("Gres");
    for (const auto& entry : devicesIn(devices != nullptr ? *devices : "", true))
      cluster.unconsumed[entry.first];
  }
  for (auto& [gres, amounts] : cluster.unconsumed) {
    for (NodeId id = 0; id < std::ssize(cluster.nodes); ++id) {
      if (const auto own = cluster.nodes[id].resources.extract(gres)) amounts[id] = own.mapped();
    }
  }
#endif
} catch (const InputError&) {
  // Slurm has accepted the file, and most sites have no such GRES.
}

void loadNodes(ClusterView& cluster, const slurm_conf_t& conf, std::span<const partition_info_t> partitions) {
  constexpr std::uint16_t kAll = SHOW_ALL | SHOW_FUTURE;
  const auto reply =
      ask(slurm_free_node_info_msg, [](auto message) { return slurm_load_node(0, message, kAll); });
  cluster.hidesNodes = !reply;
  if (!reply) return;
  addNodes(cluster, *reply, conf);
  // Slurm 22.05 shows a cloud node that is powered down only if it is asked for by name.
  for (const partition_info_t& partition : partitions) {
    if (cluster.nodes.size() >= reply->record_count || partition.nodes == nullptr) continue;
    for (std::string& name : expandHostlist(partition.nodes)) {
      if (cluster.nodeIds.contains(name)) continue;
      const auto one = ask(slurm_free_node_info_msg,
                           [&](auto message) { return slurm_load_node_single(message, name.data(), kAll); });
      if (one) addNodes(cluster, *one, conf);
    }
  }
}

template <typename SlurmList>
void readDefaults(SlurmList list, PartitionRules& rules) {
  forEachIn<job_defaults_t>(list, [&](const job_defaults_t& entry) {
    if (entry.type == JOB_DEF_CPU_PER_GPU) rules.cpusPerGpu = static_cast<Amount>(entry.value);
    if (entry.type == JOB_DEF_MEM_PER_GPU) rules.memoryPerGpu = static_cast<Amount>(entry.value);
  });
}

Admission admissionOf(const char* allowed, const char* denied) {
  const std::string names = lowercase(textOf(allowed));
  return {listOf(names != "all" ? names.c_str() : ""), listOf(lowercase(textOf(denied)).c_str())};
}

PartitionRules rulesOf(const partition_info_t& info, const slurm_conf_t& conf, const ClusterView& cluster,
                       std::span<const NodeId> ids) {
  const auto hardware = std::make_shared<Hardware>();
  for (const NodeId id : ids) {
    const Resources& resources = cluster.nodes[id].resources;
    const NodeLayout& layout = cluster.layouts[id];
    if (layout.cores == 0) continue;
    hardware->add(resources, layout.sockets, (amountOf(resources, kCpu) + layout.cores - 1) / layout.cores);
  }

  PartitionRules rules{
      .memory = info.def_mem_per_cpu != 0 ? info.def_mem_per_cpu : conf.def_mem_per_cpu,
      .defaultTime = secondsIn(info.default_time != NO_VAL ? info.default_time : info.max_time),
      .maxTime = secondsIn(info.max_time),
      .minNodes = given(info.min_nodes),
      .maxNodes = given(info.max_nodes),
      .maxCpusPerNode = given(info.max_cpus_per_node),
      .exclusive = info.max_share == 0,
      .needsReservation = (info.flags & PART_FLAG_REQ_RESV) != 0,
      .qos = textOf(info.qos_char),
      .accountAdmission = admissionOf(info.allow_accounts, info.deny_accounts),
      .qosAdmission = admissionOf(info.allow_qos, info.deny_qos),
      .hardware = hardware};
#ifdef PART_FLAG_EXCLUSIVE_TOPO
  rules.topology.exclusive = (info.flags & PART_FLAG_EXCLUSIVE_TOPO) != 0;
#endif
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
  rules.topology.name = textOf(info.topology_name);
#endif
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
  // These releases heed the accounts only where associations are enforced.
  if (conf.accounting_storage_enforce == 0) rules.accountAdmission = {};
#endif
  readDefaults(conf.job_defaults_list, rules);
  readDefaults(info.job_defaults_list, rules);
  return rules;
}

void addPartitions(ClusterView& cluster, const slurm_conf_t& conf,
                   std::span<const partition_info_t> partitions) {
  cluster.qos = loadQos();
  for (const partition_info_t& info : partitions) {
    Partition& partition = cluster.partitions.emplace_back(Partition{info.name, textOf(info.qos_char)});
    const std::vector<NodeId> ids = cluster.idsOf(info.nodes);
    partition.nodes.resize(cluster.nodes.size());
    for (const NodeId id : ids) partition.nodes[id] = true;
    partition.up = (info.state_up & PARTITION_SCHED) != 0;
    partition.priorityTier = info.priority_tier;
    partition.oversubscribes = (info.max_share & ~SHARED_FORCE) > 1;
    partition.preemptMode =
        slurm_preempt_mode_string(info.preempt_mode == NO_VAL16 ? conf.preempt_mode : info.preempt_mode);
    if (cluster.qos.contains(partition.qos)) partition.qosGrpTres = cluster.qos[partition.qos].grpTres;
    cluster.rules[info.name] = rulesOf(info, conf, cluster, ids);
  }
}

void readPreemption(const slurm_conf_t& conf, ClusterView& cluster) {
  cluster.exemptTime = given(conf.preempt_exempt_time);
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
  for (const std::string& parameter : listOf(conf.preempt_params)) {
    std::string_view value = parameter;
    if (lowercase(takeField(value, "=")) == "min_exempt_priority") {
      std::from_chars(value.begin(), value.end(), cluster.exemptPriority);
    }
  }
#endif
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
      tmpDisks.emplace_back();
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
  cluster.priorityParameters = textOf(conf->priority_params);
  cluster.topologyParam = textOf(conf->topology_param);
  cluster.stateFolder = textOf(conf->state_save_location);
  cluster.hasAccounting = textOf(conf->accounting_storage_type).ends_with("slurmdbd");
  cluster.memoryIsConsumable = (conf->select_type_param & kConsumableMemory) != 0;
  cluster.oneTaskPerCore = (conf->select_type_param & kOneTaskPerCore) != 0;
  cluster.usersMayTop = lowercase(textOf(conf->sched_params)).find("enable_user_top") != std::string::npos;
  readPreemption(*conf, cluster);
  cluster.configuredAt = conf->last_update;
  cluster.isAdministrator = getuid() == 0 || getuid() == conf->slurm_user_id;
  cluster.hidesJobs = (conf->private_data & PRIVATE_DATA_JOBS) != 0 && !cluster.isAdministrator;
  const auto reply = ask(slurm_free_partition_info_msg,
                         [](auto message) { return slurm_load_partitions(0, message, SHOW_ALL); });
  cluster.hidesPartitions = !reply;
  const auto partitions =
      reply ? std::span(reply->partition_array, reply->record_count) : std::span<partition_info_t>();
  loadNodes(cluster, *conf, partitions);
  recoverUnconsumed(cluster);
  if (reply) addPartitions(cluster, *conf, partitions);
  return cluster;
}

void loadReservations(ClusterView& cluster, Time now) {
  const auto reply =
      ask(slurm_free_reservation_info_msg, [](auto message) { return slurm_load_reservations(0, message); });
  cluster.reservations.clear();
  if (!reply) return;
  for (const reserve_info_t& info : std::span(reply->reservation_array, reply->record_count)) {
    if (info.end_time <= now) continue;
    cluster.reservations.push_back({.name = info.name,
                                    .start = info.start_time,
                                    .end = info.end_time,
                                    .nodes = cluster.idsOf(info.node_list),
                                    .wholeNodes = info.core_spec_cnt == 0,
                                    .flexible = (info.flags & RESERVE_FLAG_FLEX) != 0,
                                    .magnetic = (info.flags & RESERVE_FLAG_MAGNETIC) != 0,
                                    .users = textOf(info.users),
                                    .accounts = textOf(info.accounts)});
  }
  std::ranges::stable_sort(cluster.reservations, {}, &Reservation::start);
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
  Resources devices = devicesIn(list, false);
  std::erase_if(devices, [](const auto& entry) { return entry.first.starts_with("gres/shard:"); });
  return devices;
}

}  // namespace cohort::live
