// A cluster's nodes by their type of GPU: what becomes the flavors of a first policy.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "conf/audit/audit.hpp"

namespace cohort {

struct NodeKind {
  std::string name;
  std::string feature;  // Empty for a flavor of all nodes.
  std::vector<NodeId> nodes;
  std::set<std::string> types;  // Such as "gres/gpu:a100". An empty one stands for GPUs without a type.
};

class NodeKinds {
 public:
  // Keeps a reference. Throws std::runtime_error if no partition has a node.
  explicit NodeKinds(const SlurmConfig& config);

  // What is rationed: GPUs, or CPUs where there are none.
  const std::string& resource() const { return resource_; }
  const std::vector<NodeKind>& all() const { return kinds_; }
  // Why several types of GPU are one kind, or nothing.
  const std::string& whyMerged() const { return whyMerged_; }

  // Of the resource. A null partition stands for all of them.
  Amount amountOn(NodeId node, const Partition* partition = nullptr) const;
  Amount amountIn(const NodeKind& kind, const Partition* partition = nullptr) const;
  bool serves(const Partition& partition) const;

  void merge(std::string why);

 private:
  std::string featureOf(const NodeKind& kind) const;

  const SlurmConfig& config_;
  std::string resource_;
  std::vector<NodeKind> kinds_;
  std::string whyMerged_;
};

}  // namespace cohort
