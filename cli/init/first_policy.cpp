#include "cli/init/first_policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.hpp"
#include "cli/holdings.hpp"
#include "cli/live/cluster.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr std::string_view kTyped = "gres/gpu:";
constexpr std::string_view kKueue = "apiVersion: kueue.x-k8s.io/v1beta2";

constexpr std::string_view kOpening =
    R"(# A first policy, written by `scohort init`. cohort.yaml(5) explains each field.
# Edit the quotas, try the result with `scohort check FILE` and
# `scohort plan --policy FILE`, and save it as cohort.yaml beside slurm.conf.
apiVersion: slurm-cohort/v1
kind: Settings
spec:
  mode: Enforce  # Observe only logs what the policy would do.
  guaranteeLevel: node  # A quota also owns whole nodes, so scattered jobs may be restarted.
  # metricsFile: /var/lib/prometheus/node-exporter/cohort.prom
---
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
# Idle quota is shared by weight, and not by who came first.
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
)";

// As a YAML scalar that reads back as the same text.
std::string scalar(std::string_view text) {
  std::string doubled;
  for (const char letter : printable(text)) doubled.append(letter == '\'' ? 2 : 1, letter);
  const bool plain = !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
                     lowercase(text) != "null" && std::ranges::all_of(text, [](unsigned char c) {
                       return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
                     });
  return plain ? doubled : "'" + doubled + "'";
}

struct GpuType {
  std::string name;
  std::string feature;  // Empty for a flavor of all nodes.
  std::vector<NodeId> nodes;
  std::vector<Amount> quotas;  // By partition; negative for one without such nodes.
};

class PolicyWriter {
 public:
  explicit PolicyWriter(const SlurmConfig& config) : config_(config) {
    const auto hasGpus = [](const Node& node) { return amountOf(node.resources, kGpu) > 0; };
    resource_ = std::ranges::any_of(config.nodes, hasGpus) ? kGpu : kCpu;
    for (const Partition& partition : config.partitions) ++partitionsOfQos_[partition.qos];
    findKinds();
    for (std::size_t i = 0; i < config.partitions.size(); ++i) limits_.push_back(limitsOf(i));
    for (std::size_t k = 0; k < kinds_.size(); ++k) divide(k);
  }

  std::string text() const {
    if (kinds_.empty()) throw std::runtime_error("no partition has a node");
    std::string text = std::string(kOpening) + exclusions();
    for (const GpuType& kind : kinds_) text += flavorText(kind);
    for (std::size_t i = 0; i < config_.partitions.size(); ++i) text += queueText(i);
    return text;
  }

 private:
  bool has(std::size_t partition, NodeId node) const {
    const NodeSet& nodes = config_.partitions[partition].nodes;
    return node < std::ssize(nodes) && nodes[node];
  }

  Amount amountIn(std::size_t partition, const GpuType& kind) const {
    Amount amount = 0;
    for (const NodeId node : kind.nodes)
      amount += has(partition, node) ? amountOf(config_.nodes[node].resources, resource_) : 0;
    return amount;
  }

  // "a100", "a100-v100" for a node with both, or "default".
  static std::string typeOf(const Node& node) {
    std::string type;
    for (const auto& entry : node.resources) {
      if (entry.first.starts_with(kTyped))
        type += (type.empty() ? "" : "-") + entry.first.substr(kTyped.size());
    }
    return type.empty() ? "default" : type;
  }

  // A feature of all these nodes and of no other kind's. One that is named like the kind comes first.
  std::string featureOf(const GpuType& kind) const {
    std::vector<std::string> features = config_.nodes[kind.nodes[0]].features;
    std::stable_partition(features.begin(), features.end(),
                          [&](const std::string& each) { return lowercase(each) == lowercase(kind.name); });
    for (const std::string& feature : features) {
      const auto agrees = [&](const GpuType& other) {
        return std::ranges::all_of(other.nodes, [&](NodeId node) {
          return (std::ranges::count(config_.nodes[node].features, feature) > 0) == (&other == &kind);
        });
      };
      if (std::ranges::all_of(kinds_, agrees)) return feature;
    }
    return "";
  }

  void findKinds() {
    std::map<std::string, std::vector<NodeId>> nodesOfType;
    std::vector<NodeId> all;
    for (NodeId node = 0; node < std::ssize(config_.nodes); ++node) {
      const auto hasNode = [&](const Partition& each) {
        return has(&each - config_.partitions.data(), node);
      };
      if (amountOf(config_.nodes[node].resources, resource_) == 0 ||
          std::ranges::none_of(config_.partitions, hasNode))
        continue;
      nodesOfType[typeOf(config_.nodes[node])].push_back(node);
      all.push_back(node);
    }
    for (const auto& [type, nodes] : nodesOfType) kinds_.push_back({type, "", nodes});
    if (kinds_.size() < 2) return;
    for (GpuType& kind : kinds_) kind.feature = featureOf(kind);
    for (const GpuType& kind : kinds_) {
      if (kind.feature.empty()) unnamedTypes_.push_back(kind.name);
    }
    if (!unnamedTypes_.empty()) kinds_ = {{"default", "", all}};
  }

  bool hasOwnQos(const Partition& partition) const {
    return partition.qos.empty() || partitionsOfQos_.at(partition.qos) == 1;
  }

  // What the GrpTRES of a partition's own QOS allows it of each kind. Empty without such a limit.
  std::vector<Amount> limitsOf(std::size_t index) const {
    const Partition& partition = config_.partitions[index];
    const Resources limits = live::parseTres(hasOwnQos(partition) ? partition.qosGrpTres : "");
    std::vector<Amount> present;
    std::vector<Amount> typed;
    for (const GpuType& kind : kinds_) {
      const auto limit = limits.find(std::string(kTyped) + kind.name);
      present.push_back(limit != limits.end() ? 0 : amountIn(index, kind));
      typed.push_back(limit != limits.end() ? limit->second : 0);
    }
    const Amount sum = std::reduce(typed.begin(), typed.end());
    if (!limits.contains(resource_)) return sum > 0 ? typed : std::vector<Amount>();
    std::vector<Amount> parts = apportion(std::max<Amount>(amountOf(limits, resource_) - sum, 0), present);
    std::ranges::transform(parts, typed, parts.begin(), std::plus());
    return parts;
  }

  // Limits come first. The rest goes to the other partitions, each node in equal parts to those that have it.
  void divide(std::size_t k) {
    GpuType& kind = kinds_[k];
    const std::size_t count = config_.partitions.size();
    constexpr Amount kParts = 720;
    std::vector<Amount> limits(count);
    std::vector<Amount> claims(count);
    Amount total = 0;
    for (const NodeId node : kind.nodes) {
      const Amount amount = amountOf(config_.nodes[node].resources, resource_);
      std::vector<std::size_t> claimants;
      for (std::size_t i = 0; i < count; ++i) {
        if (limits_[i].empty() && has(i, node)) claimants.push_back(i);
      }
      for (const std::size_t i : claimants)
        claims[i] += std::max<Amount>(amount * kParts / std::ssize(claimants), 1);
      total += amount;
    }
    for (std::size_t i = 0; i < count; ++i)
      limits[i] = limits_[i].empty() ? 0 : std::min(limits_[i][k], amountIn(i, kind));
    const Amount limited = std::min(std::reduce(limits.begin(), limits.end()), total);
    limits = apportion(limited, limits);
    claims = apportion(std::reduce(claims.begin(), claims.end()) > 0 ? total - limited : 0, claims);
    for (std::size_t i = 0; i < count; ++i) {
      const Amount present = amountIn(i, kind);
      kind.quotas.push_back(present == 0 ? -1 : std::min(limits[i] + claims[i], present));
    }
  }

  // A job that asks for a GRES which its queue does not cover would wait for ever.
  std::string exclusions() const {
    std::set<std::string> others;
    for (const Node& node : config_.nodes) {
      for (const auto& entry : node.resources) {
        const std::string name = entry.first.substr(0, entry.first.find(':'));
        if (name.starts_with("gres/") && !kGpu.starts_with(name)) others.insert(scalar(name));
      }
    }
    if (others.empty()) return "";
    return fmt::format("# These need no quota.\nresources:\n  excludeResourcePrefixes: [{}]\n",
                       fmt::join(others, ", "));
  }

  std::string flavorText(const GpuType& kind) const {
    std::vector<std::string> names;
    Amount total = 0;
    for (const NodeId node : kind.nodes) {
      names.push_back(config_.nodes[node].name);
      total += amountOf(config_.nodes[node].resources, resource_);
    }
    std::string text = fmt::format("---\n# {} {} on {}\n", total, resource_, compressHostlist(names));
    if (!unnamedTypes_.empty()) {
      text += fmt::format(
          "# For a flavor of each GPU type, first give its nodes a feature in slurm.conf.\n# These have none "
          "of their own: {}\n",
          printable(fmt::to_string(fmt::join(unnamedTypes_, ", "))));
    }
    text += fmt::format("{}\nkind: ResourceFlavor\nmetadata: {{name: {}}}\n", kKueue, scalar(kind.name));
    if (kind.feature.empty()) return text;
    return text + fmt::format("spec:\n  nodeLabels: {{gpu: {}}}  # The nodes with this feature.\n",
                              scalar(kind.feature));
  }

  std::string queueText(std::size_t index) const {
    const Partition& partition = config_.partitions[index];
    std::string flavors;
    for (const GpuType& kind : kinds_) {
      if (kind.quotas[index] < 0) continue;
      flavors += fmt::format("    - name: {}\n      resources:\n      - {{name: {}, nominalQuota: {}}}\n",
                             scalar(kind.name), resource_, kind.quotas[index]);
    }
    if (flavors.empty())
      return fmt::format("# The partition {} has no {}, and so gets no queue.\n", printable(partition.name),
                         resource_);
    const std::string origin =
        limits_[index].empty()
            ? "# Its quota is an equal part of the nodes that it shares with others.\n"
            : fmt::format(
                  "# Its quota follows GrpTRES={0} of the QOS {1}. To let it borrow, lift that:\n"
                  "#   sacctmgr modify qos {1} set GrpTRES={2}=-1\n",
                  printable(partition.qosGrpTres), printable(partition.qos), resource_);
    const std::string cohort =
        hasOwnQos(partition)
            ? "  cohortName: all  # Queues of one cohort lend each other their idle quota.\n"
            : fmt::format("  # Its cohort is {}, the partition's QOS.\n", printable(partition.qos));
    return fmt::format(
        "---\n{}{}\nkind: ClusterQueue\nmetadata: {{name: {}}}\nspec:\n{}"
        "  preemption:\n    reclaimWithinCohort: Any  # Or Never, to wait until borrowers end.\n"
        "  resourceGroups:\n  - coveredResources: [{}]\n    flavors:\n{}",
        origin, kKueue, scalar(partition.name), cohort, resource_, flavors);
  }

  const SlurmConfig& config_;
  std::string resource_;
  std::map<std::string, int> partitionsOfQos_;
  std::vector<GpuType> kinds_;
  std::vector<std::string> unnamedTypes_;    // GPU types that no feature tells apart.
  std::vector<std::vector<Amount>> limits_;  // By partition and kind.
};

}  // namespace

std::string firstPolicy(const SlurmConfig& config) { return PolicyWriter(config).text(); }

}  // namespace cohort
