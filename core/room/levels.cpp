#include "core/room/levels.hpp"

#include <algorithm>

#include "topology/addresses.hpp"

namespace cohort {

std::vector<Tree> buildTrees(const Policy& policy, const std::vector<Node>& nodes, const Fabric& fabric) {
  std::vector<std::string> names;
  std::vector<NodeAddress> addresses;
  for (const Node& node : nodes) {
    names.push_back(node.name);
    addresses.push_back({node.name, node.hostname, node.topology});
  }
  std::vector<Topology> topologies{withNodes(fabric, addresses)};
  for (const Topology& other : fabric.others) topologies.push_back(withNodes(other, addresses));

  int switchLevels = -1;
  for (const auto& levels : policy.topologies) {
    switchLevels = std::max(switchLevels, static_cast<int>(levels.size()));
  }
  std::vector<Tree> trees;
  int top = 0;
  for (const Topology& each : topologies)
    top = std::max(top, trees.emplace_back(names, each, switchLevels).top());
  for (std::size_t i = 0; i < trees.size(); ++i) {
    if (trees[i].top() < top) trees[i] = {names, topologies[i], top};
  }
  return trees;
}

Tree buildTree(const Policy& policy, const std::vector<Node>& nodes, const Fabric& fabric) {
  return std::move(buildTrees(policy, nodes, fabric).front());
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
  for (std::size_t i = 0; i < policy.topologyNames.size(); ++i) {
    std::vector<std::string>& own = byManifest_[policy.topologyNames[i]] = policy.topologies[i];
    own.resize(std::min(own.size(), static_cast<std::size_t>(top)));
  }
}

int Levels::ownLevel(std::string_view name, std::string_view topology) const {
  const auto own = byManifest_.find(topology);
  if (own == byManifest_.end()) return 0;
  const auto found = std::ranges::find(own->second, name);
  return found == own->second.end() ? 0 : static_cast<int>(found - own->second.begin()) + 1;
}

const std::string& Levels::name(int level, std::string_view topology) const {
  const auto own = byManifest_.find(topology);
  const bool isOwn = own != byManifest_.end() && level > 0 && level <= std::ssize(own->second);
  return isOwn ? own->second[level - 1] : names_[level - kNumaLevel];
}

std::optional<int> Levels::find(std::string_view name, std::string_view topology) const {
  if (const int own = ownLevel(name, topology); own > 0) return own;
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
