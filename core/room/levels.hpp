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

// The tree of these nodes, with as many levels as the policy's longest Topology, if it has one.
Tree buildTree(const Policy& policy, const std::vector<Node>& nodes, const Fabric& fabric);

class Levels {
 public:
  Levels(const Policy& policy, int top, bool withCells);

  // Knows the Topology manifests' names, "node", "level0" for the leaf switches and so on upwards,
  // and, with cells, "socket" and "numa".
  std::optional<int> find(std::string_view name) const;
  const std::string& name(int level) const { return names_[level - kNumaLevel]; }
  // All that find() knows for the level, beginning with name().
  std::vector<std::string> names(int level) const;
  // "block, rack, node", for messages.
  std::string list() const;

 private:
  int lowest_;
  std::vector<std::string> names_;
  std::map<std::string, int, std::less<>> levels_;
};

}  // namespace cohort
