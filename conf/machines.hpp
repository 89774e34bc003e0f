// Joins the hwloc files that Settings name to the cluster's nodes, whose NUMA nodes become their cells.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/state.hpp"
#include "topology/conf_lines.hpp"
#include "topology/machine.hpp"

namespace cohort {

// What slurm.conf says of a node.
struct NodeLayout {
  int sockets = 0;
  int cores = 0;  // In all.
};

class Machines {
 public:
  Machines() = default;
  // Reads the hwloc files, and gres.conf if there are any and it exists. Throws InputError.
  explicit Machines(const Settings& settings, const std::filesystem::path& gresConf = {});

  // Null if no file describes the node. Its NUMA nodes are in the order of the node's cells, and
  // its GPUs in Slurm's.
  const Machine* of(const std::string& node) const;

  // Gives the nodes their cells, and returns where the files disagree with slurm.conf or gres.conf, each as
  // "FILE:LINE: cause". A node with another number of cores or GPUs than its file gets no cells. Reads no
  // file. `layouts` has an entry for each node, or is empty if only their CPU counts are known.
  std::vector<std::string> attach(std::span<Node> nodes, std::span<const NodeLayout> layouts = {}) const;

 private:
  struct Described {
    std::string path;
    Machine machine;
  };
  // A GPU of gres.conf.
  struct Device {
    std::string file;
    std::vector<int> cores;
    int linkIndex = 0;  // Its own place in Links=, or past all others.
    Origin origin;

    bool suits(const Machine& machine, int gpu) const;
  };

  void readGresConf(const std::filesystem::path& path);
  std::vector<Device> devicesOf(const std::string& node) const;
  std::optional<Machine> inOrderOfGresConf(const std::string& node, const Machine& machine) const;
  std::vector<std::string> checkDevices(const std::string& node, const Described& described) const;

  std::map<std::string, std::shared_ptr<const Described>> byNode_;
  std::map<std::string, Machine> reordered_;            // By node.
  std::map<std::string, std::vector<Device>> devices_;  // By node; "" stands for all.
};

// Holding::cells of a job with these cores and GPUs, by Slurm's indices, on a node that has cells.
std::vector<Cell> cellsHeld(const Machine& machine, const Node& node, std::span<const int> cores,
                            std::span<const int> gpus);

// The numbers in "0-3,8", as Slurm prints cores and devices. Throws std::invalid_argument.
std::vector<int> parseRanges(std::string_view ranges);

}  // namespace cohort
