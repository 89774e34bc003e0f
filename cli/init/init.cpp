// scohort init: a first policy for the live cluster, on standard output.
#include <iostream>

#include "cli/command.hpp"
#include "cli/init/first_policy.hpp"
#include "cli/live/cluster.hpp"

namespace cohort {

Action declareInit(Options& /*options*/) {
  return [] {
    const live::ClusterView cluster = live::loadCluster();
    if (cluster.hidesNodes || cluster.hidesPartitions) {
      throw std::runtime_error("PrivateData hides the nodes or the partitions; run this as an administrator");
    }
    std::cout << firstPolicy(cluster.config());
    return 0;
  };
}

}  // namespace cohort
