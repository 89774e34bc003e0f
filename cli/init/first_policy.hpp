// A first policy for a cluster that has none.
#pragma once

#include <string>

#include "conf/audit/audit.hpp"

namespace cohort {

// Commented YAML, with a flavor for each kind of GPU and a queue for each partition. It rations GPUs, or CPUs
// where there are none. Throws std::runtime_error if no partition has a node.
std::string firstPolicy(const SlurmConfig& config);

}  // namespace cohort
