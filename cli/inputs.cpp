#include "cli/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "base/fields.hpp"
#include "cli/live/jobs.hpp"
#include "cli/output/words.hpp"
#include "core/teams/queue_chooser.hpp"
#include "topology/fabric_reader.hpp"

namespace cohort {
namespace {

namespace fs = std::filesystem;

void adopt(LoadedPolicy loaded, Inputs& inputs) {
  inputs.policy = std::move(loaded.policy);
  inputs.manifests = std::move(loaded.manifests);
}

LoadedPolicy readNamedPolicy(const std::string& path) {
  LoadedPolicy loaded = parsePolicy(readPolicyFiles(path));
  warn(loaded.warnings);
  return loaded;
}

// Its warnings are for `scohort check`, not for every user.
void readSitePolicy(Inputs& inputs, bool optional) {
  try {
    adopt(policyInForce(inputs.cluster ? &*inputs.cluster : nullptr), inputs);
    if (inputs.cluster && inputs.policy.settings.observeOnly)
      warn("the mode is Observe; this is what the policy would do");
  } catch (const InputError& error) {
    if (!optional) throw;
    inputs.hasPolicy = false;
    if (!inputs.cluster) return;
    warn(fmt::format(
        "without the policy, quotas are unknown; name a copy with --policy or SCOHORT_POLICY ({})",
        error.what()));
  }
}

void readStateFile(const std::string& path, bool withAllInfos, Inputs& inputs) {
  LoadedState loaded = readState(path);
  warn(loaded.warnings);
  inputs.state = std::move(loaded.state);
  inputs.qosOfPartition = std::move(loaded.qosOfPartition);
  inputs.jobs.reserve(withAllInfos ? inputs.state.jobs.size() : loaded.labels.size());
  for (const Job& job : inputs.state.jobs) {
    const auto label = loaded.labels.find(job.id);
    if (!withAllInfos && label == loaded.labels.end()) continue;
    inputs.jobs.push_back({.id = job.id,
                           .label = label != loaded.labels.end() ? label->second : std::to_string(job.id),
                           .partition = job.variant().partition,
                           .state = job.running ? "RUNNING" : "PENDING",
                           .account = job.account,
                           .qos = job.variant().qos,
                           .user = job.user});
    for (const Variant& other : std::span(job.variants).subspan(1))
      addToList(inputs.jobs.back().partition, other.partition);
  }
  const auto byId = [](const JobInfo& a, const JobInfo& b) { return a.id < b.id; };
  if (!std::ranges::is_sorted(inputs.jobs, byId)) std::ranges::sort(inputs.jobs, byId);
}

// Also of the jobs that Slurm holds back, which the state lacks.
void nameQueues(Inputs& inputs) {
  const QueueChooser chooser(inputs.policy, inputs.state.accountParents);
  for (JobInfo& job : inputs.jobs) {
    job.queue = inputs.hasPolicy ? "" : job.note.queue.empty() ? job.partition : job.note.queue;
    for (std::string_view partitions = job.partition; !partitions.empty();) {
      const std::string partition(takeField(partitions, ","));
      std::string_view qos = job.qos;
      do {
        const std::string_view queue =
            chooser.queueOf(partition, job.account, std::string(takeField(qos, ",")));
        if (!queue.empty() && queue != kLacksQueue) addToList(job.queue, queue);
      } while (!qos.empty());
    }
  }
}

// One that has all nodes is left out.
void readPartitionNodes(const live::ClusterView& cluster, State& state) {
  for (const Partition& partition : cluster.partitions) {
    NodeSet nodes = partition.nodes;
    nodes.resize(state.nodes.size());
    if (std::ranges::count(nodes, false) > 0)
      state.partitionNodes[partition.name] = std::make_shared<NodeSet>(std::move(nodes));
  }
}

Machines loadMachines(const Settings& settings) {
  try {
    return Machines(settings, live::confPath("gres.conf"));
  } catch (const InputError& error) {
    warn(fmt::format("sockets and NUMA nodes are unknown ({})", error.what()));
    return {};
  }
}

void readLiveState(Inputs& inputs) {
  live::ClusterView& cluster = *inputs.cluster;
  const Machines machines = loadMachines(inputs.policy.settings);
  machines.attach(cluster.nodes, cluster.layouts);
  const Time now = std::time(nullptr);
  live::Jobs jobs = live::loadJobs(cluster, inputs.policy, machines, now);
  inputs.state = {now, cluster.nodes, std::move(jobs.planned), true};
  inputs.state.accountParents = std::move(jobs.accountParents);
  readPartitionNodes(cluster, inputs.state);
  inputs.state.history = usageInForce(cluster, inputs.policy);
  inputs.jobs = std::move(jobs.known);
  for (JobInfo& job : inputs.jobs) job.user = userName(job.uid.value_or(0));
  inputs.qosOfPartition = cluster.qosOfPartition();
  std::vector<std::string_view> hidden;
  if (cluster.hidesJobs) hidden.emplace_back("other users' jobs");
  if (cluster.hidesNodes) hidden.emplace_back("the nodes");
  if (cluster.hidesPartitions) hidden.emplace_back("the partitions");
  inputs.isPartial = !hidden.empty();
  if (inputs.isPartial) {
    warn(fmt::format("PrivateData hides {}, so this counts only what you may see",
                     fmt::join(hidden, " and ")));
  }
}

LoadedFabric liveFabric(const live::ClusterView& cluster) {
  const TopologySettings settings{cluster.topologyPlugin, cluster.topologyParam};
  const fs::path folder = live::confPath("cohort.yaml").parent_path();
  // In configless mode, libslurm keeps the file that it has fetched elsewhere.
  for (const char* name : {"topology.yaml", "topology.conf"}) {
    if (const fs::path path = live::confPath(name); path.parent_path() != folder)
      return siteFabricFrom(path, settings);
  }
  return siteFabric(folder, settings);
}

void applyPolicy(Inputs& inputs) {
  adoptCohorts(inputs.policy, inputs.qosOfPartition);
  if (!inputs.cluster) assignQueues(inputs.policy, inputs.state);
  nameQueues(inputs);
}

Inputs load(const Sources& sources, bool policyOptional, bool withAllInfos) {
  Inputs inputs;
  inputs.isWhatIf = !sources.policy.empty();
  if (inputs.isWhatIf) adopt(readNamedPolicy(sources.policy), inputs);
  if (sources.state.empty()) inputs.cluster = inputs.isWhatIf ? live::loadCluster() : loadClusterWithPolicy();
  if (!inputs.isWhatIf) readSitePolicy(inputs, policyOptional);
  inputs.fabric = loadFabric(sources.topology, inputs.cluster ? &*inputs.cluster : nullptr);
  inputs.cluster ? readLiveState(inputs) : readStateFile(sources.state, withAllInfos, inputs);
  applyPolicy(inputs);
  return inputs;
}

}  // namespace

void Sources::declare(Options& options) {
  options.value("--policy", "FILE", policy, "Policy file or folder, not the cluster's own");
  options.value("--state", "FILE", state, "State from 'scohort dump', not the live one");
  options.value("--topology", "FILE", topology, "topology.conf or topology.yaml");
}

std::string Inputs::labelOf(JobId id) const {
  const auto found = std::ranges::lower_bound(jobs, id, {}, &JobInfo::id);
  return found != jobs.end() && found->id == id ? found->label : std::to_string(id);
}

Inputs loadInputs(const Sources& sources, bool policyOptional) { return load(sources, policyOptional, true); }

Inputs loadInputsForPlanning(const Sources& sources) { return load(sources, false, false); }

// A live job's default requests depend on the policy, so such jobs are read again.
Inputs underPolicy(const std::string& path, const Inputs& inputs) {
  Inputs other = inputs;
  other.isWhatIf = other.hasPolicy = true;
  adopt(readNamedPolicy(path), other);
  if (other.cluster) readLiveState(other);
  applyPolicy(other);
  return other;
}

Policy loadPolicy(const std::string& path, const Inputs& inputs) {
  Policy policy = readNamedPolicy(path).policy;
  adoptCohorts(policy, inputs.qosOfPartition);
  return policy;
}

Fabric loadFabric(const std::string& path, const live::ClusterView* cluster) {
  if (!path.empty()) {
    LoadedFabric loaded = readFabric(path);
    warn(loaded.warnings);
    return std::move(loaded.fabric);
  }
  try {
    return cluster != nullptr ? liveFabric(*cluster).fabric : Fabric{};
  } catch (const InputError& error) {
    warn(fmt::format("the switches are unknown; name a copy with --topology ({})", error.what()));
    return {};
  }
}

std::vector<Node> nodesOf(const Fabric& fabric) {
  std::set<std::string_view> names;
  const auto addNodesOf = [&](const Topology& topology) {
    for (const Switch& each : topology.switches) names.insert(each.nodes.begin(), each.nodes.end());
  };
  addNodesOf(fabric);
  std::ranges::for_each(fabric.others, addNodesOf);
  std::vector<Node> nodes;
  for (const std::string_view name : names) nodes.push_back({std::string(name)});
  return nodes;
}

}  // namespace cohort
