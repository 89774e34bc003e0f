// Which queue a job belongs to. The plugin, scohort and the simulator all ask here.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/state.hpp"

namespace cohort {

class QueueChooser {
 public:
  QueueChooser() = default;
  // Keeps no reference to either. An account that `accountParents` lacks has no parent.
  QueueChooser(const Policy& policy, const std::map<std::string, std::string>& accountParents);

  // The name of a queue of the policy; empty if the policy leaves the job alone; or kLacksQueue. It is valid
  // as long as this object. As in Slurm, the case of an account or a QOS does not matter.
  std::string_view queueOf(const std::string& partition, const std::string& account,
                           const std::string& qos) const;

  // Whether any job of the partition can have a queue, or has to wait for one.
  bool governs(const std::string& partition) const;

 private:
  // What an account has from itself and its ancestors.
  struct Lineage {
    std::string queue;                 // Named like the nearest.
    std::vector<std::size_t> matches;  // Those that list one of them, in order.
  };

  bool appliesIn(const std::string& partition) const;
  const Lineage& lineageOf(const std::string& account) const;
  const QueueMatch* firstMatch(const std::string& partition, const Lineage& lineage,
                               const std::string& qos) const;

  QueueRules rules_;
  std::unordered_map<std::string, std::string> queues_;  // By the name that a job would have for them.
  std::unordered_map<std::string, Lineage> lineages_;
  std::vector<std::size_t> matchesOfAnyAccount_;
};

// Chooses the queue of each variant anew, for a state that a file or another policy has given.
void assignQueues(const Policy& policy, State& state);

}  // namespace cohort
