// topology.yaml: a list of named topologies.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <utility>

#include "topology/fabric_draft.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostTopologies = 256;
constexpr std::size_t kMostMembers = 2 * kMostHosts;

std::size_t membersOf(const Topology& topology) {
  std::size_t members = 0;
  for (const Switch& each : topology.switches) members += each.nodes.size() + each.switches.size();
  return members;
}

// Slurm takes more words for a truth value than YAML does.
std::optional<bool> truthOf(const YAML::Node& node) {
  if (bool truth = false; YAML::convert<bool>::decode(node, truth)) return truth;
  if (long number = 0; YAML::convert<long>::decode(node, number)) return number != 0;
  if (node.IsNull()) return false;
  for (const auto& [word, truth] : {std::pair("t", true), {"true", true}, {"f", false}, {"false", false}}) {
    if (node.IsScalar() && strcasecmp(node.Scalar().c_str(), word) == 0) return truth;
  }
  return std::nullopt;
}

class Reader {
 public:
  explicit Reader(std::string path) : path_(std::move(path)) {}

  LoadedFabric read(const YAML::Node& topologies) && {
    if (!topologies.IsSequence() || topologies.size() == 0) {
      at(topologies).refuse("expected a list of topologies, each beginning with \"- topology: NAME\"");
    }
    std::vector<Topology> all;
    std::optional<std::size_t> marked;
    for (const YAML::Node& topology : topologies) {
      if (isDefault(topology) && !marked) marked = all.size();
      all.push_back(readTopology(topology));
      if ((members_ += membersOf(all.back())) > kMostMembers || all.size() > kMostTopologies) {
        at(topology).refuse(
            fmt::format("more than the limit of {} topologies or {} names", kMostTopologies, kMostMembers));
      }
    }
    // As in Slurm, the default is the first that is marked, or else the first.
    const auto chosen = all.begin() + static_cast<std::ptrdiff_t>(marked.value_or(0));
    Fabric fabric{std::move(*chosen)};
    all.erase(chosen);
    fabric.others = std::move(all);
    return {std::move(fabric), std::move(warnings_)};
  }

 private:
  Origin at(const YAML::Node& node) const { return {path_, std::max(node.Mark().line, 0) + 1}; }

  void expectFields(const YAML::Node& node, std::initializer_list<std::string_view> fields) {
    if (!node.IsMap()) at(node).refuse(fmt::format("expected the fields {}", fmt::join(fields, ", ")));
    for (const auto& field : node) {
      if (std::ranges::count(fields, field.first.Scalar()) > 0) continue;
      draft_.warn(at(field.first), fmt::format("unknown field {} is ignored; expected {}",
                                               field.first.Scalar(), fmt::join(fields, ", ")));
    }
  }

  std::string text(const YAML::Node& map, const char* field) const {
    const YAML::Node value = map[field];
    if (!value || value.IsNull()) return "";
    if (!value.IsScalar())
      at(value).refuse(fmt::format("{} is one name or host list, such as n[01-04]", field));
    return value.Scalar();
  }

  YAML::Node list(const YAML::Node& map, const char* field) const {
    const YAML::Node value = map[field];
    if (!value || !value.IsSequence() || value.size() == 0)
      at(map).refuse(fmt::format("expected a list of {}", field));
    return value;
  }

  bool isDefault(const YAML::Node& topology) const {
    if (!topology.IsMap() || text(topology, "topology").empty())
      at(topology).refuse("expected \"topology: NAME\"");
    const YAML::Node flag = topology["cluster_default"];
    if (flag && !truthOf(flag)) at(flag).refuse("cluster_default is true or false");
    return flag && *truthOf(flag);
  }

  // `scontrol show topoconf` prints the kinds that a topology is not of as empty or false.
  std::string_view kindOf(const YAML::Node& topology) const {
    std::vector<std::string_view> kinds;
    for (const char* kind : {"tree", "block", "flat", "ring", "torus3d"}) {
      const YAML::Node value = topology[kind];
      if (value && (value.IsMap() ? value.size() > 0 : truthOf(value).value_or(true)))
        kinds.emplace_back(kind);
    }
    if (kinds.empty() && topology["flat"] && topology["flat"].IsMap()) return "flat";
    if (kinds.size() != 1)
      at(topology).refuse("a topology has exactly one of tree, block, flat, ring and torus3d");
    return kinds.front();
  }

  Topology readTopology(const YAML::Node& entry) {
    expectFields(entry, {"topology", "cluster_default", "tree", "block", "flat", "ring", "torus3d"});
    const std::string_view kind = kindOf(entry);
    if (kind == "tree") readTree(entry["tree"]);
    if (kind == "block") readBlocks(entry["block"]);
    LoadedFabric loaded = std::exchange(draft_, {}).finish();
    std::ranges::move(loaded.warnings, std::back_inserter(warnings_));
    loaded.fabric.name = text(entry, "topology");
    return std::move(loaded.fabric);
  }

  void readTree(const YAML::Node& tree) {
    expectFields(tree, {"switches"});
    for (const YAML::Node& item : list(tree, "switches")) {
      expectFields(item, {"switch", "nodes", "children"});
      const std::string nodes = text(item, "nodes");
      std::string children = text(item, "children");
      if (!nodes.empty() && !std::exchange(children, "").empty())
        draft_.warn(at(item), "the switch has nodes, so its children are ignored");
      draft_.addSwitch(at(item), text(item, "switch"), nodes, children);
    }
  }

  void readBlocks(const YAML::Node& blocks) {
    expectFields(blocks, {"block_sizes", "blocks"});
    const YAML::Node sizes = blocks["block_sizes"];
    if (sizes && !sizes.IsNull() && !sizes.IsSequence()) at(sizes).refuse("expected a list of block_sizes");
    for (const YAML::Node& size : sizes) draft_.addBlockSize(at(size), size.Scalar());
    for (const YAML::Node& item : list(blocks, "blocks")) {
      expectFields(item, {"block", "nodes"});
      draft_.addBlock(at(item), text(item, "block"), text(item, "nodes"));
    }
  }

  std::string path_;
  FabricDraft draft_;  // Of the topology that is being read.
  std::vector<std::string> warnings_;
  std::size_t members_ = 0;
};

}  // namespace

LoadedFabric parseTopologyYaml(const InputFile& file) {
  try {
    return Reader(file.path).read(YAML::Load(file.text));
  } catch (const YAML::Exception& error) {
    throw InputError(file.path, std::max(error.mark.line, 0) + 1, error.msg);
  }
}

}  // namespace cohort
