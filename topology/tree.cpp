#include "topology/tree.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <unordered_map>

namespace cohort {
namespace {

constexpr int kNone = -1;
constexpr int kMostLevels =
    17;  // Those of a file, and a root that joins them. Nodes' addresses could add more.

// The topology with one parent for each node and switch.
class Wiring {
 public:
  Wiring(std::span<const std::string> nodeNames, const Topology& topology)
      : switches_(topology.switches),
        heights_(switches_.size(), 1),
        parentOfSwitch_(switches_.size(), kNone),
        parentOfNode_(nodeNames.size(), kNone) {
    for (int i = 0; i < static_cast<int>(switches_.size()); ++i) switchNamed_.emplace(switches_[i].name, i);
    measureHeights();
    std::unordered_map<std::string_view, NodeId> nodeNamed;
    for (NodeId i = 0; i < static_cast<NodeId>(nodeNames.size()); ++i) nodeNamed.emplace(nodeNames[i], i);
    for (int i = 0; i < static_cast<int>(switches_.size()); ++i) {
      for (const auto& child : switches_[i].switches) adopt(parentOfSwitch_[switchNamed_.at(child)], i);
      for (const auto& child : switches_[i].nodes) {
        const auto node = nodeNamed.find(child);
        if (node != nodeNamed.end() && parentOfNode_[node->second] == kNone) parentOfNode_[node->second] = i;
      }
    }
  }

  int height() const { return heights_.empty() ? 0 : *std::max_element(heights_.begin(), heights_.end()); }

  // The highest switch over the node that is not above the level, or kNone for a node under no switch.
  int switchOver(NodeId node, int level) const {
    int at = parentOfNode_[node];
    while (at != kNone && parentOfSwitch_[at] != kNone && heights_[parentOfSwitch_[at]] <= level) {
      at = parentOfSwitch_[at];
    }
    return at;
  }

 private:
  void measureHeights() {
    for (bool grown = true; grown;) {
      grown = false;
      for (std::size_t i = 0; i < switches_.size(); ++i) {
        for (const auto& child : switches_[i].switches) {
          const int height = heights_[switchNamed_.at(child)] + 1;
          grown |= height > heights_[i];
          heights_[i] = std::max(heights_[i], height);
        }
      }
    }
  }

  void adopt(int& parent, int candidate) const {
    const auto merit = [&](int i) { return std::pair(-heights_[i], switches_[i].switches.size()); };
    if (parent == kNone || merit(candidate) > merit(parent)) parent = candidate;
  }

  const std::vector<Switch>& switches_;
  std::unordered_map<std::string_view, int> switchNamed_;
  std::vector<int> heights_;
  std::vector<int> parentOfSwitch_;
  std::vector<int> parentOfNode_;
};

// The names of a node's domains, from its island down to the node itself.
using Path = std::vector<std::string_view>;

}  // namespace

Tree::Tree(std::span<const std::string> nodeNames, const Topology& topology, int switchLevels)
    : nodeAt_(nodeNames.size()),
      leafOf_(nodeNames.size()),
      blockSizes_(topology.blockSizes),
      isFlat_(topology.switches.empty()),
      shunsUnlisted_(topology.shunsUnlistedNodes),
      topology_(topology.name) {
  const Wiring wiring(nodeNames, topology);
  const int height = wiring.height();
  const bool binds = topology.binds && height > 0;
  const int needed = switchLevels < 0 || !blockSizes_.empty() ? std::min(height, kMostLevels) : 0;
  const int top = std::max(switchLevels, needed);
  levels_.resize(top + 2);

  std::vector<Path> paths(nodeNames.size());
  for (NodeId node = 0; node < static_cast<NodeId>(paths.size()); ++node) {
    const auto switchName = [&](int level, std::string_view otherwise) {
      const int over = wiring.switchOver(node, level);
      return over == kNone ? otherwise : std::string_view(topology.switches[over].name);
    };
    paths[node].push_back(binds ? switchName(height, "") : "");
    if (binds && paths[node].front().empty()) ++unlisted_;
    const std::string_view alone = height == 0 ? "cluster" : std::string_view(nodeNames[node]);
    for (int level = top; level > 0; --level) paths[node].push_back(switchName(level, alone));
    paths[node].push_back(nodeNames[node]);
  }
  std::iota(nodeAt_.begin(), nodeAt_.end(), 0);
  std::stable_sort(nodeAt_.begin(), nodeAt_.end(), [&](NodeId a, NodeId b) { return paths[a] < paths[b]; });

  const Path* previous = nullptr;
  for (const NodeId node : nodeAt_) {
    leafOf_[node] = size(0);
    bool fresh = previous == nullptr || (size(0) < unlisted_ && blockSizes_.empty());
    for (int level = islands(), step = 0; level >= 0; --level, ++step) {
      fresh = fresh || level == 0 || paths[node][step] != (*previous)[step];
      if (!fresh) continue;
      levels_[level].names.emplace_back(paths[node][step]);
      levels_[level].parents.push_back(level == islands() ? 0 : size(level + 1) - 1);
      if (level > 0) levels_[level].firstChild.push_back(size(level - 1));
    }
    previous = &paths[node];
  }
  for (int level = 1; level <= islands(); ++level) levels_[level].firstChild.push_back(size(level - 1));
}

DomainRange Tree::descendants(int level, DomainId domain, int below) const {
  DomainRange range{domain, domain + 1};
  for (; level > below; --level) {
    range = {levels_[level].firstChild[range.begin], levels_[level].firstChild[range.end]};
  }
  return range;
}

DomainId Tree::ancestor(int level, DomainId domain, int above) const {
  for (; level < above; ++level) domain = parent(level, domain);
  return domain;
}

}  // namespace cohort
