#include "topology/addresses.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "base/fields.hpp"

namespace cohort {
namespace {

using NameSet = std::unordered_set<std::string_view>;

void resolveHostnames(Topology& topology, std::span<const NodeAddress> nodes) {
  std::unordered_map<std::string_view, std::string_view> nodeOn;
  for (const NodeAddress& each : nodes) {
    if (!each.hostname.empty()) nodeOn.emplace(each.hostname, each.node);
  }
  if (nodeOn.empty()) return;
  for (const NodeAddress& each : nodes) nodeOn.erase(each.node);
  for (Switch& each : topology.switches) {
    for (std::string& name : each.nodes) {
      if (const auto node = nodeOn.find(name); node != nodeOn.end()) name = node->second;
    }
  }
}

// Slurm takes the size of the first block that has nodes, without the hosts that it does not know.
void deriveBlockSizes(Topology& topology, std::span<const NodeAddress> nodes) {
  NameSet known;
  for (const NodeAddress& each : nodes) known.insert(each.node);
  for (const Switch& block : topology.switches) {
    const NameSet listed(block.nodes.begin(), block.nodes.end());
    const auto base = std::ranges::count_if(listed, [&](auto node) { return known.contains(node); });
    if (base == 0) continue;
    const int before = topology.blockSizes.front();
    for (int& size : topology.blockSizes) size = size / before * static_cast<int>(base);
    return;
  }
}

std::string_view pathIn(const Topology& topology, std::string_view address) {
  while (!address.empty()) {
    std::string_view path = takeField(address, ",");
    if (takeField(path, ":") == topology.name) return path;
  }
  return {};
}

class Mover {
 public:
  explicit Mover(Topology& topology) : switches_(topology.switches), grows_(topology.blockSizes.empty()) {
    for (const Switch& each : switches_) indexOf_.emplace(each.name, indexOf_.size());
  }

  // Slurm has refused any path that leads to no leaf, so such a node stays out.
  void attach(std::string_view node, std::string_view path) {
    std::optional<std::size_t> at;
    while (!path.empty()) {
      const std::string name(takeField(path, ":"));
      if (!indexOf_.contains(name)) {
        if (!at || !grows_ || !switches_[*at].nodes.empty()) return;
        switches_[*at].switches.push_back(name);
        indexOf_.emplace(name, switches_.size());
        switches_.push_back({name});
      }
      at = indexOf_.at(name);
    }
    if (at && switches_[*at].switches.empty()) switches_[*at].nodes.emplace_back(node);
  }

 private:
  std::vector<Switch>& switches_;
  bool grows_;
  std::map<std::string, std::size_t> indexOf_;
};

}  // namespace

Topology withNodes(Topology topology, std::span<const NodeAddress> nodes) {
  resolveHostnames(topology, nodes);
  if (topology.sizesFollowFirstBlock) deriveBlockSizes(topology, nodes);
  NameSet moved;
  for (const NodeAddress& each : nodes) {
    if (!each.address.empty()) moved.insert(each.node);
  }
  if (moved.empty()) return topology;
  for (Switch& each : topology.switches) {
    std::erase_if(each.nodes, [&](const std::string& node) { return moved.contains(node); });
  }
  Mover mover(topology);
  for (const NodeAddress& each : nodes) mover.attach(each.node, pathIn(topology, each.address));
  return topology;
}

}  // namespace cohort
