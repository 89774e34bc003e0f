// Reads topology.conf and topology.yaml, as a tree or as blocks. Rings and tori are refused: there Slurm
// wants runs of neighbouring nodes, which a tree of domains cannot express.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.hpp"
#include "topology/fabric.hpp"

namespace cohort {

struct LoadedFabric {
  Fabric fabric;
  std::vector<std::string> warnings;  // Each begins with "FILE:LINE: ".
};

// The content tells the two formats apart. Of a topology.yaml, the cluster's default topology is taken.
// Both throw InputError.
LoadedFabric parseFabric(const InputFile& file);
LoadedFabric readFabric(const std::filesystem::path& path);

// The fabric of a cluster, from the file beside slurm.conf that this release of Slurm would use; empty if
// there is none. `topologyPlugin` is the value of TopologyPlugin. Without such a plugin a topology.conf still
// gives the levels, but binds no job to one tree or block. Throws InputError.
LoadedFabric siteFabric(const std::filesystem::path& confFolder, std::string_view topologyPlugin);

}  // namespace cohort
