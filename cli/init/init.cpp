// scohort init: a first policy for the live cluster, on standard output.
#include <iostream>

#include "cli/command.hpp"
#include "cli/init/first_policy.hpp"
#include "cli/live/cluster.hpp"
#include "cli/live/limits.hpp"

namespace cohort {

Action declareInit(Options& /*options*/) {
  return [] {
    const live::ClusterView cluster = live::loadCluster();
    const std::optional<Accounting> accounting = live::loadAccounting();
    if (cluster.hidesNodes || cluster.hidesPartitions || !accounting) {
      throw std::runtime_error(
          "PrivateData hides the nodes, partitions or accounts; run this as an administrator");
    }
    SlurmConfig config = cluster.config();
    config.accounting = &*accounting;
    const FirstPolicy first = firstPolicy(config);
    warn(first.warnings);
    std::cout << policyText(first);
    return 0;
  };
}

}  // namespace cohort
