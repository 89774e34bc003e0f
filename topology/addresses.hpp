// A node's own Topology=, from slurm.conf, scontrol or slurmd --conf. It overrides the topology file.
#pragma once

#include <span>
#include <string_view>

#include "topology/fabric.hpp"

namespace cohort {

struct NodeAddress {
  std::string_view node;
  std::string_view hostname;  // NodeHostname, by which a topology file may name it too.
  std::string_view address;   // Such as "ib:spine:leaf3,nvl:rack2". Empty leaves the node where it is.
};

// The topology as Slurm has it with these nodes, which are all that exist. As there, a node leaves every
// topology that its address does not name, and a path adds the switches that a tree lacks.
Topology withNodes(Topology topology, std::span<const NodeAddress> nodes);

}  // namespace cohort
