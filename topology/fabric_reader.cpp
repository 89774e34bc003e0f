#include "topology/fabric_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slurm/slurm.h>
#include <slurm/slurm_version.h>

#include <algorithm>
#include <initializer_list>
#include <span>
#include <sstream>

#include "topology/fabric_draft.hpp"

namespace cohort {
namespace {

constexpr bool kSlurmReadsYaml = SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0);

void allowOnly(const ConfLine& line, std::initializer_list<std::string_view> keys) {
  for (const ConfPair& pair : std::span(line.pairs).subspan(1)) {
    if (std::ranges::any_of(keys, [&](std::string_view key) { return pair.is(key); })) continue;
    line.origin.refuse(fmt::format("unknown key {} after {}{}{}", pair.key, line.pairs.front().key,
                                   keys.size() > 0 ? "; expected " : "", fmt::join(keys, ", ")));
  }
}

std::string_view valueOf(const ConfLine& line, std::string_view key) {
  const std::string* value = line.find(key);
  return value != nullptr ? std::string_view(*value) : "";
}

void addLine(const ConfLine& line, FabricDraft& draft) {
  const ConfPair& first = line.pairs.front();
  if (first.is("SwitchName")) {
    allowOnly(line, {"Nodes", "Switches", "LinkSpeed"});
    draft.addSwitch(line.origin, first.value, valueOf(line, "Nodes"), valueOf(line, "Switches"));
  } else if (first.is("BlockName")) {
    allowOnly(line, {"Nodes"});
    draft.addBlock(line.origin, first.value, valueOf(line, "Nodes"));
  } else if (first.is("BlockSizes")) {
    allowOnly(line, {});
    std::istringstream sizes(first.value);
    for (std::string size; std::getline(sizes, size, ',');) draft.addBlockSize(line.origin, size);
  } else if (first.is("RingName")) {
    line.origin.refuse("ring topologies are not supported, only trees and blocks");
  } else {
    line.origin.refuse("a line begins with SwitchName, BlockName or BlockSizes, not " + first.key);
  }
}

LoadedFabric parseTopologyConf(const InputFile& file) {
  FabricDraft draft;
  const std::vector<ConfLine> lines = parseConfLines(file);
  for (const ConfLine& line : lines) addLine(line, draft);
  if (lines.empty()) draft.warn({file.path, 1}, "the file defines no switch or block");
  return std::move(draft).finish();
}

// A topology.yaml is a list, and a line of topology.conf begins with a letter.
bool isYaml(const InputFile& file) {
  if (file.path.ends_with(".yaml") || file.path.ends_with(".yml")) return true;
  std::istringstream stream(file.text);
  for (std::string line; std::getline(stream >> std::ws, line);) {
    if (!line.starts_with('#')) return line.find_first_of("-[%") == 0;
  }
  return false;
}

}  // namespace

LoadedFabric parseFabric(const InputFile& file) {
  return isYaml(file) ? parseTopologyYaml(file) : parseTopologyConf(file);
}

LoadedFabric readFabric(const std::filesystem::path& path) {
  return parseFabric(readInput(path, kMostConfBytes));
}

LoadedFabric siteFabric(const std::filesystem::path& confFolder, std::string_view topologyPlugin) {
  const std::filesystem::path yaml = confFolder / "topology.yaml";
  const std::filesystem::path conf = confFolder / "topology.conf";
  std::error_code ignored;
  const bool hasYaml = std::filesystem::exists(yaml, ignored);
  if (hasYaml && kSlurmReadsYaml) return readFabric(yaml);

  const bool enforced = topologyPlugin.ends_with("tree") || topologyPlugin.ends_with("block");
  LoadedFabric loaded =
      enforced || std::filesystem::exists(conf, ignored) ? readFabric(conf) : LoadedFabric{};
  if (hasYaml)
    loaded.warnings.push_back(Origin{yaml}.warning("ignored: Slurm reads this file from release 25.05"));
  if (!enforced) {
    loaded.fabric.blockSizes.clear();
    joinRoots(loaded.fabric);
  }
  return loaded;
}

}  // namespace cohort
