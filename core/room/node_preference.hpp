// Which nodes a job would rather have. It is placed among the best that suffice.
#pragma once

#include "core/room/owned_domains.hpp"

namespace cohort::core {

class NodePreference {
 public:
  NodePreference(const Policy& policy, const NodeTable& nodeTable, const Kinds& kinds);

  // Lower is better: a node that is up, then one without GPUs for a job that wants no device, then one that
  // fewer flavors have, and then a lower Weight.
  std::uint64_t rank(const Piece& piece, DomainId leaf) const;

  using Suffices = std::function<bool(const Room&)>;
  // Both give the room without the nodes that the job can do without, or nothing if there are none.
  // With `sparingly`, it gets as few of the worst nodes as will do.
  std::optional<Room> best(const Room& room, const Piece& piece, bool sparingly,
                           const Suffices& suffices) const;
  std::optional<Room> inUse(const Room& room, const OwnedDomains& domains, const Suffices& suffices) const;

 private:
  const NodeTable& nodeTable_;
  std::vector<std::uint64_t> ranks_;  // By leaf, for a job that wants no device and with all nodes up.
};

}  // namespace cohort::core
