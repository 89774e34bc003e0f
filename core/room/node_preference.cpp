#include "core/room/node_preference.hpp"

#include <set>

namespace cohort::core {
namespace {

constexpr std::uint64_t kPoweredDown = std::uint64_t{1} << 63;
constexpr std::uint64_t kHasGpus = std::uint64_t{1} << 62;
constexpr std::uint64_t kPerFlavor = std::uint64_t{1} << 32;  // Above any Weight.

}  // namespace

NodePreference::NodePreference(const Policy& policy, const NodeTable& nodeTable, const Kinds& kinds)
    : nodeTable_(nodeTable) {
  for (DomainId leaf = 0; leaf < nodeTable.size(); ++leaf) {
    const Node& node = nodeTable.node(leaf);
    ranks_.push_back((amountOf(node.resources, kGpu) > 0 ? kHasGpus : 0) +
                     static_cast<std::uint32_t>(node.weight));
  }
  std::set<std::string_view> inUse;
  for (const ClusterQueue& queue : policy.queues) {
    for (const ResourceGroup& group : queue.resourceGroups) {
      for (const FlavorQuotas& quotas : group.flavors) inUse.insert(quotas.flavor);
    }
  }
  for (FlavorId flavor = 0; flavor < std::ssize(policy.flavors); ++flavor) {
    if (!inUse.contains(policy.flavors[flavor].name)) continue;
    kinds.nodesOf(flavor).visit([&](DomainId leaf) {
      ranks_[leaf] += kPerFlavor;
      return true;
    });
  }
}

std::uint64_t NodePreference::rank(const Piece& piece, DomainId leaf) const {
  return (piece.wantsDevices ? ranks_[leaf] & ~kHasGpus : ranks_[leaf]) +
         (nodeTable_.state(leaf) == NodeState::PoweredDown ? kPoweredDown : 0);
}

std::optional<Room> NodePreference::best(const Room& room, const Piece& piece, bool sparingly,
                                         const Suffices& suffices) const {
  using Key = std::pair<std::uint64_t, DomainId>;
  const auto keyOf = [&](DomainId leaf) {
    return Key(rank(piece, nodeTable_.leafFrom(room.tree(), leaf)), sparingly ? leaf : 0);
  };
  std::vector<Key> keys;
  for (DomainId leaf = 0; leaf < nodeTable_.size(); ++leaf) {
    if (room.tasks(0)[leaf] > 0 && (keys.empty() || keys.back() != keyOf(leaf))) keys.push_back(keyOf(leaf));
  }
  if (std::ranges::all_of(keys, [&](const Key& key) { return key.first == keys.front().first; }))
    return std::nullopt;

  std::ranges::sort(keys);
  const auto upTo = [&](const Key& last) {
    return room.narrowed([&](DomainId leaf) { return keyOf(leaf) <= last; });
  };
  if (Room first = upTo({keys.front().first, INT32_MAX}); suffices(first)) return first;
  return upTo(*std::partition_point(keys.begin(), keys.end() - 1,
                                    [&](const Key& key) { return !suffices(upTo(key)); }));
}

std::optional<Room> NodePreference::inUse(const Room& room, const OwnedDomains& domains,
                                          const Suffices& suffices) const {
  Room own =
      room.narrowed([&](DomainId leaf) { return domains.isInUse(nodeTable_.leafFrom(room.tree(), leaf)); });
  return suffices(own) ? std::optional(std::move(own)) : std::nullopt;
}

}  // namespace cohort::core
