// Where a job may go if cons_tres cannot put it on the nodes that the planner chose.
#pragma once

#include "plugin/engine/live_cluster.hpp"
#include "plugin/slurm/jobs/job.hpp"

namespace cohort {

// Ever wider sets of nodes around the placement, one for each level of the tree that adds some. All have the
// start's flavors and keep to the request; none of the added nodes is `withheld`.
std::vector<std::vector<NodeId>> widerPlacements(const LiveCluster& cluster, const Start& start,
                                                 const TopologyRequest& request, const SlurmTopology& slurms,
                                                 const NodeSet& withheld);

// The cores and GPUs of the NUMA nodes that the planner chose, for the nodes that have cells.
std::vector<slurm::Slots> slotsOf(const LiveCluster& cluster, const Start& start);

// Whether the job may take other cores and GPUs than those.
bool mayLeaveSlots(const LiveCluster& cluster, const TopologyRequest& request);

}  // namespace cohort
