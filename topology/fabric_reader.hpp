// Reads topology.conf and topology.yaml, and what `scontrol show topology` and `show topoconf` print.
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

// The content tells the formats apart. Both throw InputError.
LoadedFabric parseFabric(const InputFile& file);
LoadedFabric readFabric(const std::filesystem::path& path);

// The values of TopologyPlugin and TopologyParam.
struct TopologySettings {
  std::string_view plugin;
  std::string_view parameters;
};

// The fabric of a cluster, from the file beside slurm.conf that this release of Slurm would use; empty if
// there is none. Without a topology plugin a topology.conf still gives the levels, but binds no job to one
// tree or block. Both throw InputError.
LoadedFabric siteFabric(const std::filesystem::path& confFolder, TopologySettings settings);
// The same from a file that Slurm is known to use.
LoadedFabric siteFabricFrom(const std::filesystem::path& file, TopologySettings settings);

}  // namespace cohort
