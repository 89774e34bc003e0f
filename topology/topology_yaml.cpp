// topology.yaml: a list of named topologies, of which the cluster's default is read.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <initializer_list>

#include "topology/fabric_draft.hpp"

namespace cohort {
namespace {

class Reader {
 public:
  explicit Reader(std::string path) : path_(std::move(path)) {}

  LoadedFabric read(const YAML::Node& topologies) && {
    if (!topologies.IsSequence() || topologies.size() == 0) {
      at(topologies).refuse("expected a list of topologies, each beginning with \"- topology: NAME\"");
    }
    const YAML::Node chosen = defaultOf(topologies);
    for (const YAML::Node& topology : topologies) {
      if (topology.is(chosen)) continue;
      draft_.warn(at(topology),
                  fmt::format("topology {} is not used: jobs are planned on the cluster's default, {}",
                              text(topology, "topology"), text(chosen, "topology")));
    }
    readTopology(chosen);
    return std::move(draft_).finish();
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
    bool value = false;
    if (flag && !YAML::convert<bool>::decode(flag, value))
      at(flag).refuse("cluster_default is true or false");
    return value;
  }

  // As in Slurm: the first that is marked, or else the first.
  YAML::Node defaultOf(const YAML::Node& topologies) const {
    std::vector<YAML::Node> marked;
    for (const YAML::Node& topology : topologies) {
      if (isDefault(topology)) marked.push_back(topology);
    }
    return marked.empty() ? topologies[0] : marked.front();
  }

  void readTopology(const YAML::Node& topology) {
    expectFields(topology, {"topology", "cluster_default", "tree", "block", "flat", "ring", "torus3d"});
    std::vector<std::string_view> kinds;
    for (const char* kind : {"tree", "block", "flat", "ring", "torus3d"}) {
      if (topology[kind] && topology[kind].as<bool>(true)) kinds.emplace_back(kind);
    }
    if (kinds.size() != 1) at(topology).refuse("a topology has exactly one of tree, block and flat");
    if (kinds[0] == "tree") {
      readTree(topology["tree"]);
    } else if (kinds[0] == "block") {
      readBlocks(topology["block"]);
    } else if (kinds[0] != "flat") {
      at(topology).refuse(fmt::format("{} topologies are not supported, only trees and blocks", kinds[0]));
    }
  }

  void readTree(const YAML::Node& tree) {
    expectFields(tree, {"switches"});
    for (const YAML::Node& item : list(tree, "switches")) {
      expectFields(item, {"switch", "nodes", "children"});
      draft_.addSwitch(at(item), text(item, "switch"), text(item, "nodes"), text(item, "children"));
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
  FabricDraft draft_;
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
