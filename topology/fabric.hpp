// The network as a site describes it, by name. topology/tree.hpp turns it into levels of domains.
#pragma once

#include <string>
#include <vector>

namespace cohort {

struct Switch {
  std::string name;
  std::vector<std::string> nodes;     // Expanded. Names that are no compute node are ignored.
  std::vector<std::string> switches;  // Expanded. All exist, and they form no cycle.
};

// The content of a topology.conf, or one entry of a topology.yaml. A flat one has no switches, and neither
// has a ring or a torus: Slurm wants runs of neighbours there, which a tree of domains cannot express.
struct Topology {
  std::vector<Switch> switches;
  // For a block topology, whose blocks and aggregates of blocks are given as switches: the nominal number
  // of nodes in a domain of each level, from the bottom. See topology/blocks.hpp.
  std::vector<int> blockSizes;
  std::string name = "default";
  bool sizesFollowFirstBlock = false;  // The file gives no base size.
  bool binds = true;                   // No job spans separate trees.
  bool shunsUnlistedNodes = false;     // Slurm does not choose a node that is under no switch.
};

// The cluster's default topology, and those that a partition's Topology= may name in its place.
struct Fabric : Topology {
  std::vector<Topology> others;
};

}  // namespace cohort
