// The part of the audit that asks how jobs get into each queue.
#pragma once

#include <set>

#include "conf/audit/audit.hpp"
#include "conf/audit/findings.hpp"

namespace cohort {

class QueueRoutes {
 public:
  // Warns of unknown partitions, and of names that anyone may give a job.
  QueueRoutes(const Policy& policy, const SlurmConfig& config, Findings& findings);

  // Those whose jobs may belong to it. Warns if nothing leads to the queue, or a limit stands in its way.
  std::vector<const Partition*> partitionsOf(const ClusterQueue& queue);

 private:
  void checkEnforcement();
  bool isNamedLikeOwner(const ClusterQueue& queue) const;
  void add(const std::vector<std::string>& names, std::set<const Partition*>& partitions) const;
  void reportUnreachable(const ClusterQueue& queue);
  void checkLimit(const ClusterQueue& queue);

  const QueueRules& rules_;
  const Accounting* accounting_;
  Findings& findings_;
  std::map<std::string_view, const Partition*> partitions_;
  std::multimap<std::string_view, const QueueMatch*> matches_;  // By queue.
  std::set<std::string> owners_;  // The partitions, accounts or QOS that queueBy goes by. Empty if unknown.
  std::size_t unreachable_ = 0;
};

}  // namespace cohort
