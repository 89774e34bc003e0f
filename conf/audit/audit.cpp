#include "conf/audit/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "conf/audit/findings.hpp"
#include "conf/audit/queue_routes.hpp"

namespace cohort {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;  // Flavor and resource.

template <typename Visit>
void forEachQuota(const Member& member, Visit visit) {
  for (const ResourceGroup& group : member.resourceGroups) {
    for (const FlavorQuotas& flavor : group.flavors) {
      for (const Quota& quota : flavor.quotas) visit(flavor.flavor, quota);
    }
  }
}

// Over all flavors. Only covered resources have an entry.
Resources nominalOf(const Member& member) {
  Resources sum;
  forEachQuota(member, [&](const std::string&, const Quota& quota) { sum[quota.resource] += quota.nominal; });
  return sum;
}

bool preempts(const ClusterQueue& queue) {
  return queue.withinClusterQueue != Preempts::Never || queue.reclaimWithinCohort != Preempts::Never ||
         queue.stopPolicy == StopPolicy::HoldAndDrain;
}

void checkLimits(const ClusterQueue& queue, Findings& findings) {
  std::set<std::string_view> limits;
  forEachQuota(queue, [&](const std::string&, const Quota& quota) {
    if (quota.borrowingLimit) limits.insert("borrowingLimit");
    if (quota.lendingLimit) limits.insert("lendingLimit");
  });
  for (const std::string_view limit : limits) {
    findings.add(keyOf(queue),
                 "'{}' has no effect on the queue {} unless it has a cohortName, or its partition a QOS",
                 limit, quoted(queue.name));
  }
}

// The root of each queue that has a cohort, by the queue's name.
std::map<std::string_view, std::string_view> rootsOf(const Policy& policy) {
  std::map<std::string_view, std::string_view> parents;
  for (const Member& cohort : policy.cohorts) {
    if (!cohort.parent.empty()) parents[cohort.name] = cohort.parent;
  }
  std::map<std::string_view, std::string_view> roots;
  for (const ClusterQueue& queue : policy.queues) {
    std::string_view root = queue.parent;
    while (parents.contains(root)) root = parents[root];
    if (!root.empty()) roots[queue.name] = root;
  }
  return roots;
}

void checkReclaim(const Policy& policy, Findings& findings) {
  const auto roots = rootsOf(policy);
  std::map<std::string_view, int> queuesOfRoot;
  for (const auto& entry : roots) ++queuesOfRoot[entry.second];
  for (const ClusterQueue& queue : policy.queues) {
    if (queue.parent.empty() || queuesOfRoot[roots.at(queue.name)] < 2 ||
        queue.reclaimWithinCohort != Preempts::Never)
      continue;
    bool lends = false;
    forEachQuota(queue, [&](const std::string&, const Quota& quota) {
      lends = lends || quota.lendingLimit.value_or(quota.nominal) > 0;
    });
    if (!lends) continue;
    findings.add(keyOf(queue),
                 "the queue {} lends its quota to the cohort {} and cannot take it back; set "
                 "preemption.reclaimWithinCohort, or a lendingLimit of 0",
                 quoted(queue.name), quoted(queue.parent));
  }
}

// A job that is charged a resource which its queue does not cover waits for ever.
void checkOutputs(const Policy& policy, const ClusterQueue& queue, Findings& findings) {
  if (policy.ignoresUndeclared) return;
  const Resources covered = nominalOf(queue);
  const auto isFree = [&](const std::string& resource) {
    return resource == kCpu || resource == kMemory ||
           std::ranges::any_of(policy.excludedResourcePrefixes,
                               [&](const std::string& prefix) { return resource.starts_with(prefix); });
  };
  std::set<std::string_view> told;
  for (const Transformation& each : policy.transformations) {
    for (const auto& output : each.outputs) {
      if (covered.contains(output.first) || isFree(output.first) || !told.insert(output.first).second)
        continue;
      findings.add(keyOf(queue), "the queue {} does not cover {}, so its jobs that ask for {} wait",
                   quoted(queue.name), printable(output.first), printable(each.input));
    }
  }
}

void checkPolicy(const Policy& policy, Findings& findings) {
  checkReclaim(policy, findings);
  for (const ClusterQueue& queue : policy.queues) {
    checkOutputs(policy, queue, findings);
    if (queue.parent.empty()) checkLimits(queue, findings);
    const Resources nominal = nominalOf(queue);
    for (const std::string_view resource : {kCpu, kMemory}) {
      if (amountOf(nominal, kGpu) > 0 && nominal.contains(resource) && amountOf(nominal, resource) == 0) {
        findings.add(keyOf(queue),
                     "the queue {0} has GPUs but a {1} quota of 0, so each of its jobs borrows and can be "
                     "preempted; give it some, or take {1} out of coveredResources",
                     quoted(queue.name), resource);
      }
    }
  }
}

void checkLevels(const Settings& settings, const Levels& levels, Findings& findings) {
  const auto check = [&](const TopologyRequest& request) {
    if (request.mode == Mode::Unconstrained || levels.find(request.level)) return;
    findings.add("Settings/", "defaultTopology names the level {}, but the levels are {}",
                 quoted(request.level), printable(levels.list()));
  };
  check(settings.jobDefaults.topology);
  for (const auto& entry : settings.jobDefaults.queueTopology) check(entry.second);

  if (settings.guaranteeLevel.empty()) return;
  if (const std::optional<int> level = levels.find(settings.guaranteeLevel); !level) {
    findings.add("Settings/", "guaranteeLevel names the level {}, but the levels are {}",
                 quoted(settings.guaranteeLevel), printable(levels.list()));
  } else if (*level < 0) {
    findings.add("Settings/", "guaranteeLevel is {}, but a queue can own only whole nodes or larger domains",
                 quoted(settings.guaranteeLevel));
  }
}

class ConfigAudit {
 public:
  ConfigAudit(const Policy& policy, const SlurmConfig& config, Findings& findings)
      : policy_(policy), config_(config), findings_(findings) {}

  void checkHardware() {
    for (const Flavor& flavor : policy_.flavors) measure(flavor);
    checkPromises();
  }

  void run() {
    checkPlugins();
    checkHardware();
    QueueRoutes routes(policy_, config_, findings_);
    for (const ClusterQueue& queue : policy_.queues) {
      const std::vector<const Partition*> partitions = routes.partitionsOf(queue);
      for (const Partition* partition : partitions) checkPartition(queue, *partition);
      if (!partitions.empty()) checkNodes(queue, partitions);
    }
  }

 private:
  struct Hardware {
    std::vector<NodeId> nodes;
    Resources resources;
  };

  void checkPlugins() {
    const auto need = [&](std::string_view key, const std::string& actual, std::string_view wanted) {
      if (actual != wanted)
        findings_.add("", "the policy needs {0}={1} in slurm.conf, which has {2}", key, wanted,
                      actual.empty() ? "none" : printable(actual));
    };
    need("SelectType", config_.selectType, "select/cons_tres_cohort");
    need("PriorityType", config_.priorityType, "priority/cohort");
    if (!policy_.settings.observeOnly && std::ranges::any_of(policy_.queues, preempts))
      need("PreemptType", config_.preemptType, "preempt/cohort");
  }

  void measure(const Flavor& flavor) {
    Hardware& hardware = hardware_[flavor.name];
    for (NodeId id = 0; id < std::ssize(config_.nodes); ++id) {
      const Node& node = config_.nodes[id];
      if (node.name.empty() || !matches(flavor, node.features)) continue;
      hardware.nodes.push_back(id);
      for (const auto& [resource, amount] : node.resources) hardware.resources[resource] += amount;
    }
    if (!hardware.nodes.empty()) return;
    std::vector<std::string> features;
    for (const auto& [key, value] : flavor.nodeLabels)
      features.push_back(quoted(value == "true" ? key : value));
    findings_.add("ResourceFlavor/" + flavor.name, "the flavor {} has no nodes: none has the feature {}",
                  quoted(flavor.name), fmt::to_string(fmt::join(features, " and ")));
  }

  // Quota is a promise, and all promises together have to fit the nodes.
  void checkPromises() {
    std::map<Pair, Amount> promised;
    const auto promise = [&](const std::string& flavor, const Quota& quota) {
      if (quota.nominal < kMostAmount) promised[{flavor, quota.resource}] += quota.nominal;
    };
    for (const Member& member : policy_.cohorts) forEachQuota(member, promise);
    for (const Member& member : policy_.queues) forEachQuota(member, promise);
    for (const auto& [pair, amount] : promised) {
      const Hardware& hardware = hardware_[pair.first];
      const Amount present = amountOf(hardware.resources, pair.second);
      const std::string manifest = "ResourceFlavor/" + std::string(pair.first);
      if (isOutput(pair.second)) continue;
      if (pair.second == kMemory && !config_.memoryIsConsumable) {
        findings_.add(manifest,
                      "the memory quotas of {} need CR_Core_Memory or the like in SelectTypeParameters",
                      quoted(pair.first));
      } else if (amount > present && !hardware.nodes.empty()) {
        findings_.add(manifest, "the quotas of {} in the flavor {} add up to {}, but its nodes have {}",
                      printable(pair.second), quoted(pair.first), formatAmount(pair.second, amount),
                      formatAmount(pair.second, present));
      }
    }
  }

  // A charge for such a resource is not what a job takes of it on a node.
  bool isOutput(std::string_view resource) const {
    return std::ranges::any_of(policy_.transformations, [&](const Transformation& each) {
      return each.outputs.contains(std::string(resource));
    });
  }

  // Many queues may share a partition, and its fault is told once.
  bool isNew(std::string_view fault, const Partition& partition) {
    return told_.emplace(fault, &partition).second;
  }

  void checkPartition(const ClusterQueue& queue, const Partition& partition) {
    const std::string name = quoted(partition.name);
    if (partition.oversubscribes && isNew("OverSubscribe", partition)) {
      findings_.add(keyOf(queue),
                    "the partition {} has OverSubscribe, but quota counts each CPU as one job's", name);
    }
    const std::string mode = lowercase(partition.preemptMode);
    const bool stopsJobs = !policy_.settings.observeOnly && config_.preemptType == "preempt/cohort";
    if (stopsJobs && mode != "requeue" && mode != "cancel" && canBeVictim(queue) &&
        isNew("PreemptMode", partition)) {
      findings_.add(keyOf(queue),
                    "the partition {} has PreemptMode={}; only REQUEUE and CANCEL give quota back, so its "
                    "victims are requeued",
                    name, printable(partition.preemptMode));
    }
    if (queue.parent.empty()) return;
    if (!partition.qosGrpTres.empty() && limitedQos_.insert(partition.qos).second) {
      findings_.add(
          keyOf(queue),
          "the QOS {} of the partition {} has GrpTRES={}, beyond which its jobs cannot go, whatever "
          "their quotas",
          quoted(partition.qos), name, printable(partition.qosGrpTres));
    }
    const Partition& first = *firstOfTree_.try_emplace(roots_.at(queue.name), &partition).first->second;
    if (first.priorityTier != partition.priorityTier && isNew("PriorityTier", partition)) {
      findings_.add(keyOf(queue),
                    "the partitions {} and {} share a cohort but differ in PriorityTier ({} and {}), so "
                    "srun --immediate fails behind a waiting job of the higher tier",
                    quoted(first.name), name, first.priorityTier, partition.priorityTier);
    }
  }

  void checkNodes(const ClusterQueue& queue, const std::vector<const Partition*>& partitions) {
    const auto isReachable = [&](NodeId id) {
      return std::ranges::any_of(partitions, [id](const Partition* partition) {
        return id < std::ssize(partition->nodes) && partition->nodes[id];
      });
    };
    for (const ResourceGroup& group : queue.resourceGroups) {
      for (const FlavorQuotas& flavor : group.flavors) {
        const std::vector<NodeId>& nodes = hardware_[flavor.flavor].nodes;
        if (nodes.empty() || std::ranges::any_of(nodes, isReachable)) continue;
        if (partitions.size() == 1) {
          findings_.add(keyOf(queue), "the partition {} has no node of the flavor {}",
                        quoted(partitions[0]->name), quoted(flavor.flavor));
        } else {
          findings_.add(keyOf(queue), "no partition of the queue {} has a node of the flavor {}",
                        quoted(queue.name), quoted(flavor.flavor));
        }
      }
    }
  }

  bool canBeVictim(const ClusterQueue& queue) const {
    return preempts(queue) || (!queue.parent.empty() && somebodyReclaims_);
  }

  const Policy& policy_;
  const SlurmConfig& config_;
  Findings& findings_;
  const bool somebodyReclaims_ = std::ranges::any_of(
      policy_.queues, [](const ClusterQueue& queue) { return queue.reclaimWithinCohort != Preempts::Never; });
  const std::map<std::string_view, std::string_view> roots_ = rootsOf(policy_);
  std::map<std::string_view, Hardware> hardware_;
  std::map<std::string_view, const Partition*> firstOfTree_;
  std::set<std::string_view> limitedQos_;
  std::set<std::pair<std::string_view, const Partition*>> told_;
};

}  // namespace

std::vector<std::string> audit(const Policy& policy, const Origins& origins) {
  Findings findings(origins);
  checkPolicy(policy, findings);
  return findings.lines();
}

std::vector<std::string> audit(const Policy& policy, const Origins& origins, const Levels& levels) {
  Findings findings(origins);
  checkPolicy(policy, findings);
  checkLevels(policy.settings, levels, findings);
  return findings.lines();
}

std::vector<std::string> audit(const Policy& policy, const Origins& origins, const Levels& levels,
                               const SlurmConfig& config) {
  Findings findings(origins);
  checkPolicy(policy, findings);
  checkLevels(policy.settings, levels, findings);
  ConfigAudit(policy, config, findings).run();
  return findings.lines();
}

std::vector<std::string> audit(const Policy& policy, const Origins& origins, const Levels& levels,
                               const State& state) {
  Findings findings(origins);
  checkPolicy(policy, findings);
  checkLevels(policy.settings, levels, findings);
  const SlurmConfig config{state.nodes};
  ConfigAudit(policy, config, findings).checkHardware();
  return findings.lines();
}

}  // namespace cohort
