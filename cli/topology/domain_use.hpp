// What each domain has, and what jobs hold of it, from the top switches down to the NUMA nodes.
#pragma once

#include <string>
#include <vector>

#include "core/room/levels.hpp"

namespace cohort {

struct Gauge {
  Amount used = 0;
  Amount total = 0;
  Amount drained = 0;  // Unused, on nodes that are out of service.
};

struct DomainUse {
  std::string name;
  int level = 0;
  std::vector<NodeId> nodes;  // Empty below the node level.
  Count idleNodes = 0;        // Neither drained nor used.
  Count drainedNodes = 0;
  Gauge cpus;
  Gauge gpus;
  std::vector<DomainUse> children;
};

// The domains of the top level, each with its children down to the level `lowest`.
std::vector<DomainUse> domainUse(const Tree& tree, const State& state, int lowest);

}  // namespace cohort
