#include "core/room/levels.hpp"

#include <algorithm>

namespace cohort {

Tree buildTree(const Policy& policy, const std::vector<Node>& nodes, const Fabric& fabric) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const Node& node : nodes) names.push_back(node.name);
  int switchLevels = -1;
  for (const auto& levels : policy.topologies) {
    switchLevels = std::max(switchLevels, static_cast<int>(levels.size()));
  }
  return {names, fabric, switchLevels};
}

Levels::Levels(const Policy& policy, int top, bool withCells)
    : lowest_(withCells ? kNumaLevel : 0), names_{"numa", "socket", "node"} {
  for (int level = 1; level <= top; ++level) names_.push_back("level" + std::to_string(level - 1));
  for (int level = lowest_; level <= top; ++level) levels_[name(level)] = level;
  levels_["kubernetes.io/hostname"] = 0;
  // Backwards, so that the first manifest has the last word.
  for (auto topology = policy.topologies.rbegin(); topology != policy.topologies.rend(); ++topology) {
    for (int level = 1; level <= std::min(top, static_cast<int>(topology->size())); ++level) {
      names_[level - kNumaLevel] = (*topology)[level - 1];
      levels_[name(level)] = level;
    }
  }
}

std::optional<int> Levels::find(std::string_view name) const {
  const auto found = levels_.find(name);
  return found == levels_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Levels::names(int level) const {
  std::vector<std::string> all{name(level)};
  for (const auto& [other, its] : levels_) {
    if (its == level && other != all.front()) all.push_back(other);
  }
  return all;
}

std::string Levels::list() const {
  std::string text = names_.back();
  for (int level = static_cast<int>(names_.size()) + kNumaLevel - 2; level >= lowest_; --level) {
    text += ", " + name(level);
  }
  return text;
}

}  // namespace cohort
