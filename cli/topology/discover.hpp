// scohort topology --discover: a machine, in the words of Slurm's configuration.
#pragma once

#include <string>

#include "topology/machine.hpp"

namespace cohort {

// Its sockets, NUMA nodes and GPUs as comments, then its lines for slurm.conf and gres.conf.
std::string describeMachine(const Machine& machine, const std::string& nodeName);

}  // namespace cohort
