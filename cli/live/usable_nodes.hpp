// The nodes that a partition, reservations, --exclude and a job's least needs leave it.
#pragma once

#include "cli/live/cluster.hpp"
#include "cli/live/libslurm.hpp"

namespace cohort::live {

// Jobs that are alike share one set.
class UsableNodes {
 public:
  UsableNodes(ClusterView& cluster, Time now) : cluster_(cluster), now_(now) {}

  // Gives a variant that has its partition, reservation and time limit its allowedNodes and
  // awaitsReservedNodes.
  void narrow(const slurm_job_info_t& job, Variant& variant);

 private:
  struct Usable {
    std::shared_ptr<const NodeSet> nodes;
    bool awaitsReserved = false;
  };

  NodeSet suitable(const slurm_job_info_t& job, const std::string& partition, const Resources& unconsumed);
  bool leaveOutReserved(NodeSet& nodes, const std::string& own, std::span<const Reservation> met) const;

  ClusterView& cluster_;
  Time now_;
  std::map<std::string, Usable> known_;
};

}  // namespace cohort::live
