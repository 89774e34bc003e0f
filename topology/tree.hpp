// The cluster as levels of domains. Level 0 is the nodes, level 1 the leaf switches, and so on up to top().
// One more level, islands(), has a domain for each separate network; no job spans two of them.
//
// The domains of a level are numbered in tree order, so the children of a domain are a range. Where one
// branch of the fabric is shorter than another, its switch stands in for the levels that it lacks.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "topology/fabric.hpp"

namespace cohort {

using NodeId = std::int32_t;        // A node's index in the cluster's list of nodes.
using NodeSet = std::vector<bool>;  // Indexed by NodeId.
using DomainId = std::int32_t;      // A domain's position within its level.

struct DomainRange {
  DomainId begin = 0;
  DomainId end = 0;
};

class Tree {
 public:
  // Keeps `switchLevels` levels above the nodes, or as many as the topology has if that is negative.
  // Blocks keep all of theirs. A node with several switches belongs to the first. A switch with several
  // parents belongs to the lowest, and among those to the widest.
  Tree(std::span<const std::string> nodeNames, const Topology& topology, int switchLevels = -1);

  int top() const { return islands() - 1; }
  int islands() const { return static_cast<int>(levels_.size()) - 1; }
  DomainId size(int level) const { return static_cast<DomainId>(levels_[level].names.size()); }

  const std::string& name(int level, DomainId domain) const { return levels_[level].names[domain]; }
  DomainId parent(int level, DomainId domain) const { return levels_[level].parents[domain]; }
  DomainRange children(int level, DomainId domain) const {
    return {levels_[level].firstChild[domain], levels_[level].firstChild[domain + 1]};
  }
  // The domains of level `below` that lie under a domain, and the domain of level `above` that holds it.
  DomainRange descendants(int level, DomainId domain, int below) const;
  DomainId ancestor(int level, DomainId domain, int above) const;

  NodeId nodeAt(DomainId leaf) const { return nodeAt_[leaf]; }
  DomainId leafOf(NodeId node) const { return leafOf_[node]; }

  // The nodes that a binding topology leaves out are its first leaves. Each is a domain of its own on every
  // level. Beside blocks they form one island, and beside switches each forms one.
  DomainId unlisted() const { return unlisted_; }
  // Of levels 1, 2 and so on. Empty unless the topology has blocks.
  std::span<const int> blockSizes() const { return blockSizes_; }
  bool hasBlocks() const { return !blockSizes_.empty(); }
  bool isFlat() const { return isFlat_; }
  bool shunsUnlisted() const { return shunsUnlisted_; }
  // Its name in topology.yaml.
  const std::string& topology() const { return topology_; }

 private:
  struct Level {
    std::vector<std::string> names;
    std::vector<DomainId> parents;
    std::vector<DomainId> firstChild;  // With one more entry, which ends the last range.
  };

  std::vector<Level> levels_;
  std::vector<NodeId> nodeAt_;
  std::vector<DomainId> leafOf_;
  std::vector<int> blockSizes_;
  DomainId unlisted_ = 0;
  bool isFlat_;
  bool shunsUnlisted_;
  std::string topology_;
};

}  // namespace cohort
