#include "cli/inputs.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "cli/live/jobs.hpp"
#include "core/teams/queue_chooser.hpp"
#include "topology/fabric_reader.hpp"

namespace cohort {
namespace {

namespace fs = std::filesystem;

Policy readNamedPolicy(const std::string& path) {
  LoadedPolicy loaded = parsePolicy(readPolicyFiles(path));
  warn(loaded.warnings);
  return std::move(loaded.policy);
}

void warnIfNotInForce(const std::vector<InputFile>& files, const Settings& settings,
                      const live::ClusterView& cluster) {
  if (cluster.selectType != "select/cons_tres_cohort")
    return warn("slurmctld runs without slurm-cohort; this is what the policy would do");
  if (settings.observeOnly) warn("the mode is Observe; this is what the policy would do");
  // Only those who can mend it are told, since a copy on a login node may be newer for other reasons.
  for (const InputFile& file : files) {
    struct stat status {};
    if (cluster.isAdministrator && stat(file.path.c_str(), &status) == 0 &&
        status.st_mtime > cluster.configuredAt) {
      return warn(file.path + " has changed since slurmctld read it; 'scontrol reconfigure' applies it");
    }
  }
}

// Its warnings are for `scohort check`, not for every user.
void readSitePolicy(Inputs& inputs, const live::ClusterView* cluster, bool optional) {
  try {
    const std::vector<InputFile> files = readPolicyFiles(sitePolicy());
    inputs.policy = parsePolicy(files).policy;
    if (cluster != nullptr) warnIfNotInForce(files, inputs.policy.settings, *cluster);
  } catch (const InputError& error) {
    if (!optional) throw;
    inputs.hasPolicy = false;
    if (cluster == nullptr) return;
    warn(fmt::format(
        "without the policy, quotas are unknown; name a copy with --policy or SCOHORT_POLICY ({})",
        error.what()));
  }
}

void readStateFile(const std::string& path, Inputs& inputs) {
  LoadedState loaded = readState(path);
  warn(loaded.warnings);
  inputs.state = std::move(loaded.state);
  inputs.qosOfPartition = std::move(loaded.qosOfPartition);
  inputs.jobs.reserve(inputs.state.jobs.size());
  for (const Job& job : inputs.state.jobs) {
    const auto label = loaded.labels.find(job.id);
    inputs.jobs.push_back({job.id, label != loaded.labels.end() ? label->second : std::to_string(job.id),
                           job.variant().partition, job.running ? "RUNNING" : "PENDING"});
  }
  const auto byId = [](const JobInfo& a, const JobInfo& b) { return a.id < b.id; };
  if (!std::ranges::is_sorted(inputs.jobs, byId)) std::ranges::sort(inputs.jobs, byId);
}

Machines loadMachines(const Settings& settings) {
  try {
    return Machines(settings, live::confPath("gres.conf"));
  } catch (const InputError& error) {
    warn(fmt::format("sockets and NUMA nodes are unknown ({})", error.what()));
    return {};
  }
}

void readLiveState(live::ClusterView& cluster, Inputs& inputs) {
  const Machines machines = loadMachines(inputs.policy.settings);
  machines.attach(cluster.nodes, cluster.layouts);
  const Time now = std::time(nullptr);
  live::Jobs jobs = live::loadJobs(cluster, inputs.policy, machines, now);
  inputs.state = {now, cluster.nodes, std::move(jobs.planned), true};
  inputs.state.accountParents = std::move(jobs.accountParents);
  inputs.jobs = std::move(jobs.known);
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
  const fs::path folder = live::confPath("cohort.yaml").parent_path();
  // In configless mode, libslurm keeps the file that it has fetched elsewhere.
  for (const char* name : {"topology.yaml", "topology.conf"}) {
    if (const fs::path path = live::confPath(name); path.parent_path() != folder) return readFabric(path);
  }
  return siteFabric(folder, cluster.topologyPlugin);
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

Inputs loadInputs(const Sources& sources, bool policyOptional) {
  Inputs inputs;
  inputs.isWhatIf = !sources.policy.empty();
  if (inputs.isWhatIf) inputs.policy = readNamedPolicy(sources.policy);
  std::optional<live::ClusterView> cluster;
  if (sources.state.empty()) cluster = live::loadCluster();
  if (!inputs.isWhatIf) readSitePolicy(inputs, cluster ? &*cluster : nullptr, policyOptional);
  inputs.fabric = loadFabric(sources.topology, cluster ? &*cluster : nullptr);
  cluster ? readLiveState(*cluster, inputs) : readStateFile(sources.state, inputs);
  adoptCohorts(inputs.policy, inputs.qosOfPartition);
  assignQueues(inputs.policy, inputs.state);
  return inputs;
}

Policy loadPolicy(const std::string& path, const Inputs& inputs) {
  Policy policy = readNamedPolicy(path);
  adoptCohorts(policy, inputs.qosOfPartition);
  return policy;
}

fs::path sitePolicy() {
  const char* named = std::getenv("SCOHORT_POLICY");
  return named != nullptr && *named != '\0' ? fs::path(named) : live::confPath("cohort.yaml");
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
  for (const Switch& each : fabric.switches) names.insert(each.nodes.begin(), each.nodes.end());
  std::vector<Node> nodes;
  for (const std::string_view name : names) nodes.push_back({std::string(name)});
  return nodes;
}

}  // namespace cohort
