// Who may preempt whom under the site's own PreemptType.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "conf/audit/audit.hpp"

namespace cohort {

// A job's class is its QOS under preempt/qos, and its partition under preempt/partition_prio.
class SitePreemption {
 public:
  // `partitions` are those that get queues.
  SitePreemption(const SlurmConfig& config, const std::vector<const Partition*>& partitions);

  bool goesByQos() const { return goesByQos_; }
  std::string_view classWord() const { return goesByQos_ ? "QOS" : "partition"; }
  std::set<std::string> classes() const;
  // The classes whose jobs others may requeue or cancel.
  const std::set<std::string>& scavengers() const { return scavengers_; }

  bool preemptsAllScavengers(const std::string& name) const { return victims_.at(name) == scavengers_; }
  bool preemptsAny(const std::string& name) const { return !victims_.at(name).empty(); }
  // Whether its victims are just the scavengers whose QOS has a lower Priority.
  bool preemptsByPriority(const std::string& name) const;

 private:
  const SlurmConfig& config_;
  bool goesByQos_;
  std::map<std::string, std::set<std::string>> victims_;  // Of each class.
  std::set<std::string> scavengers_;
};

}  // namespace cohort
