// scohort check: whether files are usable, and whether they suit the cluster.
#include <fmt/format.h>

#include <iostream>
#include <set>

#include "base/text.hpp"
#include "cli/inputs.hpp"
#include "cli/live/limits.hpp"
#include "cli/output/words.hpp"
#include "conf/audit/slurm_names.hpp"
#include "topology/fabric_reader.hpp"

namespace cohort {
namespace {

struct Arguments {
  std::string policy;
  std::string with;
  std::string state;
  std::string topology;
  std::vector<std::string> hwloc;
  bool offline = false;
  bool strict = false;
};

void report(const std::string& file, const std::string& findings) {
  printWrapped("", file + ": " + findings);
}

void checkMachine(const std::string& path) {
  const Machine machine = readMachine(path);
  report(path, fmt::format("{}, {}, {}, {}", counted(machine.sockets, "socket"),
                           counted(std::ssize(machine.numaNodes), "NUMA node"),
                           counted(machine.cores(), "core"), counted(std::ssize(machine.gpus), "GPU")));
}

Fabric checkTopology(const std::string& path) {
  Fabric fabric = loadFabric(path, nullptr);
  const std::vector<Node> nodes = nodesOf(fabric);
  report(path, fmt::format("{} under {}", counted(std::ssize(nodes), "node"),
                           counted(buildTree({}, nodes, fabric).top(), "level")));
  return fabric;
}

// A controller that is down must not keep anyone from checking the policy that is to bring it up.
std::optional<live::ClusterView> reachCluster() {
  try {
    return live::loadCluster();
  } catch (const std::runtime_error& error) {
    warn(fmt::format("the policy is not checked against the cluster: {}", error.what()));
    return std::nullopt;
  }
}

Levels levelsOf(const Policy& policy, const std::vector<Node>& nodes, const Fabric& fabric) {
  return {policy, buildTree(policy, nodes, fabric).top(), !policy.settings.hwloc.empty()};
}

void auditAgainst(live::ClusterView& cluster, LoadedPolicy& loaded, const std::optional<Fabric>& named) {
  Policy& policy = loaded.policy;
  adoptCohorts(policy, cluster.qosOfPartition());
  warn(Machines(policy.settings, live::confPath("gres.conf")).attach(cluster.nodes, cluster.layouts));
  const Levels levels = levelsOf(policy, cluster.nodes, named ? *named : loadFabric("", &cluster));
  const std::optional<Accounting> accounting = live::loadAccounting();
  SlurmConfig config = cluster.config();
  if (accounting) config.accounting = &*accounting;
  warn(audit(policy, loaded.origins, levels, config));
  if (accounting) {
    checkSlurmNames(loaded.origins, *accounting);
  } else if (policy.settings.queueRules.queueBy != QueueBy::Partition ||
             !policy.settings.queueRules.matches.empty()) {
    warn("the policy's accounts and QOS are not checked: PrivateData hides them");
  }
}

void auditAgainst(const std::string& statePath, LoadedPolicy& loaded, const std::optional<Fabric>& fabric) {
  const LoadedState file = readState(statePath);
  warn(file.warnings);
  adoptCohorts(loaded.policy, file.qosOfPartition);
  const Levels levels = levelsOf(loaded.policy, file.state.nodes, fabric.value_or(Fabric{}));
  warn(audit(loaded.policy, loaded.origins, levels, file.state));
  // A state file need not list the accounts that have no parent.
  Accounting accounting{.accountParents = file.state.accountParents};
  for (const Job& job : file.state.jobs) {
    if (!file.state.accountParents.empty()) accounting.accountParents.try_emplace(job.account);
  }
  checkSlurmNames(loaded.origins, accounting);
}

// A file in a folder cohort.d is a part of the policy beside that folder.
std::vector<InputFile> filesOf(const Arguments& arguments) {
  if (!arguments.with.empty()) return readPolicyFilesWith(arguments.policy, arguments.with);
  const std::filesystem::path folder =
      std::filesystem::absolute(arguments.policy).lexically_normal().parent_path();
  if (folder.filename() == "cohort.d" && std::filesystem::is_regular_file(arguments.policy))
    return readPolicyFilesWith(arguments.policy, folder.parent_path());
  return readPolicyFiles(arguments.policy);
}

void checkPolicy(const Arguments& arguments, const std::optional<Fabric>& fabric) {
  LoadedPolicy loaded = parsePolicy(filesOf(arguments));
  const Policy& policy = loaded.policy;
  warn(loaded.warnings);
  const Machines machines(policy.settings);

  const bool offline = arguments.offline || !arguments.state.empty();
  std::optional<live::ClusterView> cluster = !offline && live::hasCluster() ? reachCluster() : std::nullopt;
  if (cluster && (cluster->hidesNodes || cluster->hidesPartitions)) {
    warn("the policy is not checked against the cluster: PrivateData hides its nodes or partitions");
    cluster.reset();
  }
  if (cluster) {
    auditAgainst(*cluster, loaded, fabric);
  } else if (!arguments.state.empty()) {
    auditAgainst(arguments.state, loaded, fabric);
  } else {
    warn(fabric ? audit(policy, loaded.origins, levelsOf(policy, nodesOf(*fabric), *fabric))
                : audit(policy, loaded.origins));
  }

  std::set<std::string_view> cohorts{""};
  for (const Member& queue : policy.queues) cohorts.insert(queue.parent);
  for (const Member& cohort : policy.cohorts) cohorts.insert({cohort.name, cohort.parent});
  report(arguments.policy, fmt::format("{}, {}, {}{}", counted(std::ssize(policy.queues), "queue"),
                                       counted(std::ssize(cohorts) - 1, "cohort"),
                                       counted(std::ssize(policy.flavors), "flavor"),
                                       cluster ? "; checked against the cluster " + cluster->name : ""));
}

int check(Arguments arguments) {
  if (arguments.policy.empty() && !arguments.with.empty())
    throw std::runtime_error("--with names the rest of a policy; also name the file to check");
  if (arguments.policy.empty() &&
      (!arguments.state.empty() || (arguments.topology.empty() && arguments.hwloc.empty())))
    arguments.policy = sitePolicy();
  for (const std::string& path : arguments.hwloc) checkMachine(path);
  std::optional<Fabric> fabric;
  if (!arguments.topology.empty()) fabric = checkTopology(arguments.topology);
  if (!arguments.policy.empty()) checkPolicy(arguments, fabric);
  return arguments.strict && !warningsSoFar().empty() ? 1 : 0;
}

}  // namespace

Action declareCheck(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.value("--policy,policy", "FILE", arguments->policy,
                "Policy file or folder; by default the cluster's");
  options.value("--with", "FILE", arguments->with, "Check it as one more file of this policy");
  options.value("--state", "FILE", arguments->state, "Compare with this dump, not the live cluster");
  options.value("--topology", "FILE", arguments->topology, "topology.conf or topology.yaml");
  options.values("--hwloc", "FILE", arguments->hwloc, "Output of 'lstopo --of xml'");
  options.flag("--offline", arguments->offline, "Do not ask the cluster");
  options.flag("--strict", arguments->strict, "Exit with 1 on warnings too");
  return [arguments] { return check(*arguments); };
}

}  // namespace cohort
