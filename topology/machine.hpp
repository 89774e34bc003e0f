// The inside of a node, as hwloc describes it, in the numbers that Slurm uses.
//
// Cores are counted socket by socket, as in gres.conf's Cores= and in a job's core bitmap. GPUs are in the
// order that AutoDetect gives them in a job's GRES bitmap.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/input.hpp"

namespace cohort {

struct Gpu {
  std::string busId;
  std::string model;       // Empty if unknown.
  std::string deviceFile;  // A guess, unless discoverMachine() could ask the driver.
  std::vector<int> cores;  // All that are equally close to it.
  int numaNode = 0;        // An index of Machine::numaNodes.
};

// Memory without CPUs is left out. A NUMA node that spans sockets counts once in each.
struct NumaNode {
  int socket = 0;
  std::vector<int> cores;
  std::vector<int> gpus;
};

struct Machine {
  int sockets = 0;
  int threads = 0;                  // In all.
  std::vector<NumaNode> numaNodes;  // In the order of their cores.
  std::vector<int> numaNodeOfCore;
  std::vector<Gpu> gpus;

  int cores() const { return static_cast<int>(numaNodeOfCore.size()); }
};

// From the output of `lstopo --of xml`. Both throw InputError, and survive any input.
Machine parseMachine(const InputFile& file);
Machine readMachine(const std::filesystem::path& path);

// The machine that this process runs on. Throws std::runtime_error.
Machine discoverMachine();

// "0-3,8", of ascending numbers.
std::string formatRanges(std::span<const int> numbers);

}  // namespace cohort
