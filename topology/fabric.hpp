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

struct Fabric {
  std::vector<Switch> switches;
  // For a block topology, whose blocks and aggregates of blocks are given as switches: the nominal number
  // of nodes in a domain of each level, from the bottom. A job stays inside the first size that holds it.
  std::vector<int> blockSizes;
};

}  // namespace cohort
