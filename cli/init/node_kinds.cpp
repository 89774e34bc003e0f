#include "cli/init/node_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"

namespace cohort {
namespace {

constexpr std::string_view kTypedGpu = "gres/gpu:";

// Named "a100", "a100-v100" for a node with both, or "default".
NodeKind kindOf(const Node& node) {
  NodeKind kind;
  for (const auto& entry : node.resources) {
    if (!entry.first.starts_with(kTypedGpu)) continue;
    kind.name += (kind.name.empty() ? "" : "-") + entry.first.substr(kTypedGpu.size());
    kind.types.insert(entry.first);
  }
  return kind.types.empty() ? NodeKind{.name = "default", .types = {""}} : kind;
}

}  // namespace

NodeKinds::NodeKinds(const SlurmConfig& config) : config_(config) {
  const auto hasGpus = [](const Node& node) { return amountOf(node.resources, kGpu) > 0; };
  resource_ = std::ranges::any_of(config.nodes, hasGpus) ? kGpu : kCpu;
  std::map<std::string, NodeKind> byName;
  for (NodeId node = 0; node < std::ssize(config.nodes); ++node) {
    const auto hasSome = [&](const Partition& partition) { return amountOn(node, &partition) > 0; };
    if (std::ranges::none_of(config.partitions, hasSome)) continue;
    const NodeKind kind = kindOf(config.nodes[node]);
    byName.try_emplace(kind.name, kind).first->second.nodes.push_back(node);
  }
  for (auto& entry : byName) kinds_.push_back(std::move(entry.second));
  if (kinds_.empty()) throw std::runtime_error("no partition has a node");
  if (kinds_.size() == 1) return;

  std::vector<std::string> unnamed;
  for (NodeKind& kind : kinds_) {
    kind.feature = featureOf(kind);
    if (kind.feature.empty()) unnamed.push_back(printable(kind.name));
  }
  if (unnamed.empty()) return;
  merge(
      fmt::format("For a flavor of each GPU type, first give these a feature of their own in slurm.conf: {}",
                  fmt::join(unnamed, ", ")));
}

Amount NodeKinds::amountOn(NodeId node, const Partition* partition) const {
  const bool hasNode =
      partition == nullptr || (node < std::ssize(partition->nodes) && partition->nodes[node]);
  return hasNode ? amountOf(config_.nodes[node].resources, resource_) : 0;
}

Amount NodeKinds::amountIn(const NodeKind& kind, const Partition* partition) const {
  Amount amount = 0;
  for (const NodeId node : kind.nodes) amount += amountOn(node, partition);
  return amount;
}

bool NodeKinds::serves(const Partition& partition) const {
  return std::ranges::any_of(kinds_, [&](const NodeKind& kind) { return amountIn(kind, &partition) > 0; });
}

void NodeKinds::merge(std::string why) {
  NodeKind merged{"default"};
  for (const NodeKind& kind : kinds_) {
    merged.nodes.insert(merged.nodes.end(), kind.nodes.begin(), kind.nodes.end());
    merged.types.insert(kind.types.begin(), kind.types.end());
  }
  std::ranges::sort(merged.nodes);
  kinds_ = {merged};
  whyMerged_ = std::move(why);
}

// A feature of all these nodes and of no other kind's. One that is named like the kind comes first.
std::string NodeKinds::featureOf(const NodeKind& kind) const {
  std::vector<std::string> features = config_.nodes[kind.nodes[0]].features;
  std::stable_partition(features.begin(), features.end(),
                        [&](const std::string& each) { return lowercase(each) == lowercase(kind.name); });
  for (const std::string& feature : features) {
    const auto agrees = [&](const NodeKind& other) {
      return std::ranges::all_of(other.nodes, [&](NodeId node) {
        return (std::ranges::count(config_.nodes[node].features, feature) > 0) == (&other == &kind);
      });
    };
    if (std::ranges::all_of(kinds_, agrees)) return feature;
  }
  return "";
}

}  // namespace cohort
