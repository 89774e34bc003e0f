// The names of the levels, from the NUMA node up to the top switches.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/state.hpp"

namespace cohort {

constexpr int kSocketLevel = -1;
constexpr int kNumaLevel = -2;

// A tree of these nodes for each topology, the default first. All have the same number of levels: that of the
// policy's longest Topology if it has one, and at least enough for any blocks.
std::vector<Tree> buildTrees(const Policy& policy, const std::vector<Node>& nodes, const Fabric& fabric);
// That of the default topology.
Tree buildTree(const Policy& policy, const std::vector<Node>& nodes, const Fabric& fabric);

class Levels {
 public:
  Levels(const Policy& policy, int top, bool withCells);

  // Knows the Topology manifests' names, "node", "level0" for the leaf switches and so on upwards,
  // and, with cells, "socket" and "numa". In a topology, the manifest that is named like it goes first.
  std::optional<int> find(std::string_view name, std::string_view topology = {}) const;
  const std::string& name(int level, std::string_view topology = {}) const;
  // The level of that name in the manifest that is named like the topology, or 0.
  int ownLevel(std::string_view name, std::string_view topology) const;
  // All that find() knows for the level, beginning with name().
  std::vector<std::string> names(int level) const;
  // "block, rack, node", for messages.
  std::string list() const;

 private:
  int lowest_;
  std::vector<std::string> names_;
  std::map<std::string, int, std::less<>> levels_;
  std::map<std::string, std::vector<std::string>, std::less<>> byManifest_;
};

}  // namespace cohort
