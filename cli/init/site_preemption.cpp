#include "cli/init/site_preemption.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cohort {
namespace {

// A job that Slurm only suspends has never lost work, and the policy could only requeue it.
bool stopsJobs(const std::string& preemptMode) {
  const std::string mode = lowercase(preemptMode);
  return mode.find("requeue") != std::string::npos || mode.find("cancel") != std::string::npos;
}

bool shareNodes(const Partition& a, const Partition& b) {
  for (std::size_t node = 0; node < std::min(a.nodes.size(), b.nodes.size()); ++node) {
    if (a.nodes[node] && b.nodes[node]) return true;
  }
  return false;
}

}  // namespace

SitePreemption::SitePreemption(const SlurmConfig& config, const std::vector<const Partition*>& partitions)
    : config_(config), goesByQos_(config.preemptType == "preempt/qos") {
  if (goesByQos_) {
    for (const auto& [name, qos] : config.accounting->qos) {
      std::set<std::string>& victims = victims_[name];
      for (const std::string& victim : qos.preempts) {
        if (victim != name && stopsJobs(config.accounting->qos.at(victim).preemptMode))
          victims.insert(victim);
      }
      scavengers_.insert(victims.begin(), victims.end());
    }
    return;
  }
  for (const Partition* victim : partitions) {
    const auto preempts = [&](const Partition* other) {
      return other->priorityTier > victim->priorityTier && shareNodes(*other, *victim);
    };
    if (config.preemptType == "preempt/partition_prio" && stopsJobs(victim->preemptMode) &&
        std::ranges::any_of(partitions, preempts)) {
      scavengers_.insert(victim->name);
    }
  }
  for (const Partition* partition : partitions) {
    std::set<std::string>& victims = victims_[partition->name];
    for (const Partition* victim : partitions) {
      if (scavengers_.contains(victim->name) && partition->priorityTier > victim->priorityTier)
        victims.insert(victim->name);
    }
  }
}

std::set<std::string> SitePreemption::classes() const {
  std::set<std::string> names;
  for (const auto& entry : victims_) names.insert(entry.first);
  return names;
}

bool SitePreemption::preemptsByPriority(const std::string& name) const {
  return goesByQos_ && preemptsAny(name) && std::ranges::all_of(scavengers_, [&](const std::string& other) {
           const auto& qos = config_.accounting->qos;
           return victims_.at(name).contains(other) == (qos.at(other).priority < qos.at(name).priority);
         });
}

}  // namespace cohort
