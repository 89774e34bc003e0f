#include "topology/fabric_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <slurm/slurm.h>
#include <slurm/slurm_version.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <span>
#include <sstream>
#include <utility>

#include "base/fields.hpp"
#include "topology/fabric_draft.hpp"

namespace cohort {
namespace {

constexpr bool kSlurmReadsYaml = SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0);

// From then on, a job of one node bypasses the topology plugin.
constexpr bool kSlurmUsesUnlistedNodes = SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0);

void allowOnly(const ConfLine& line, std::initializer_list<std::string_view> keys,
               std::initializer_list<std::string_view> printedKeys = {}) {
  for (const ConfPair& pair : std::span(line.pairs).subspan(1)) {
    const auto isIt = [&](std::string_view key) { return pair.is(key); };
    if (std::ranges::any_of(keys, isIt) || std::ranges::any_of(printedKeys, isIt)) continue;
    line.origin.refuse(fmt::format("unknown key {} after {}{}{}", pair.key, line.pairs.front().key,
                                   keys.size() > 0 ? "; expected " : "", fmt::join(keys, ", ")));
  }
}

std::string_view valueOf(const ConfLine& line, std::string_view key) {
  const std::string* value = line.find(key);
  return value != nullptr ? std::string_view(*value) : "";
}

// scontrol adds Level, and lists the nodes under every switch.
void addSwitch(const ConfLine& line, FabricDraft& draft) {
  allowOnly(line, {"Nodes", "Switches", "LinkSpeed"}, {"Level"});
  const std::string_view switches = valueOf(line, "Switches");
  const bool isPrintedParent = line.find("Level") != nullptr && !switches.empty();
  draft.addSwitch(line.origin, line.pairs.front().value, isPrintedParent ? "" : valueOf(line, "Nodes"),
                  switches);
}

void addBlock(const ConfLine& line, FabricDraft& draft) {
  const ConfPair& first = line.pairs.front();
  allowOnly(line, {"Nodes"}, {"BlockIndex", "BlockSize"});
  if (first.is("BlockName")) draft.addBlock(line.origin, first.value, valueOf(line, "Nodes"));
  if (const std::string* size = line.find("BlockSize")) draft.addBlockSize(line.origin, *size);
}

void setBlockSizes(const ConfLine& line, FabricDraft& draft) {
  allowOnly(line, {});
  draft.clearBlockSizes();
  for (std::string_view sizes = line.pairs.front().value; !sizes.empty();) {
    if (const std::string_view size = takeField(sizes, ","); !size.empty())
      draft.addBlockSize(line.origin, size);
  }
}

// Release 23.11 takes the powers of two in place of the sizes.
void setBlockLevels(const ConfLine& line, FabricDraft& draft) {
  allowOnly(line, {});
  draft.setBlockLevels(line.origin, expandHostlistAt(line.origin, "[" + line.pairs.front().value + "]"));
}

void addRing(const ConfLine& line, FabricDraft& draft) {
  allowOnly(line, {"Nodes"}, {"RingSize"});
  draft.addRing(line.origin, valueOf(line, "Nodes"));
}

using Record = std::pair<std::string_view, void (*)(const ConfLine&, FabricDraft&)>;
constexpr auto kRecords = std::to_array<Record>({{"SwitchName", addSwitch},
                                                 {"BlockName", addBlock},
                                                 {"AggregatedBlock", addBlock},
                                                 {"BlockSizes", setBlockSizes},
                                                 {"BlockLevels", setBlockLevels},
                                                 {"RingName", addRing}});

const Record* recordBegunBy(const ConfPair& pair) {
  const auto found = std::ranges::find_if(kRecords, [&](const Record& each) { return pair.is(each.first); });
  return found == kRecords.end() ? nullptr : &*found;
}

// A line may hold several records.
void addLine(const ConfLine& line, FabricDraft& draft) {
  for (auto first = line.pairs.begin(); first != line.pairs.end();) {
    const Record* record = recordBegunBy(*first);
    if (record == nullptr) {
      line.origin.refuse("a line begins with SwitchName, BlockName, BlockSizes or RingName, not " +
                         first->key);
    }
    const auto end = std::find_if(first + 1, line.pairs.end(), recordBegunBy);
    record->second({line.origin, {std::exchange(first, end), end}}, draft);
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

bool hasPlugin(TopologySettings settings) {
  return settings.plugin.ends_with("tree") || settings.plugin.ends_with("block");
}

// TopoOptional spares a job the tree unless it asks for switches. It has no effect on blocks.
void applyParameters(std::string_view parameters, Topology& topology) {
  if (!topology.blockSizes.empty()) return;
  topology.binds = strcasestr(std::string(parameters).c_str(), "TopoOptional") == nullptr;
  topology.shunsUnlistedNodes = topology.binds && !kSlurmUsesUnlistedNodes;
}

}  // namespace

LoadedFabric parseFabric(const InputFile& file) {
  return isYaml(file) ? parseTopologyYaml(file) : parseTopologyConf(file);
}

LoadedFabric readFabric(const std::filesystem::path& path) {
  return parseFabric(readInput(path, kMostConfBytes));
}

LoadedFabric siteFabricFrom(const std::filesystem::path& file, TopologySettings settings) {
  const InputFile input = readInput(file, kMostConfBytes);
  LoadedFabric loaded = parseFabric(input);
  Fabric& fabric = loaded.fabric;
  if (isYaml(input) || hasPlugin(settings)) {
    applyParameters(settings.parameters, fabric);
    for (Topology& other : fabric.others) applyParameters(settings.parameters, other);
    return loaded;
  }
  fabric.blockSizes.clear();
  fabric.binds = fabric.sizesFollowFirstBlock = false;
  joinRoots(fabric);
  return loaded;
}

LoadedFabric siteFabric(const std::filesystem::path& confFolder, TopologySettings settings) {
  const std::filesystem::path yaml = confFolder / "topology.yaml";
  const std::filesystem::path conf = confFolder / "topology.conf";
  std::error_code ignored;
  const bool hasYaml = std::filesystem::exists(yaml, ignored);
  if (hasYaml && kSlurmReadsYaml) return siteFabricFrom(yaml, settings);

  const bool hasConf = hasPlugin(settings) || std::filesystem::exists(conf, ignored);
  LoadedFabric loaded = hasConf ? siteFabricFrom(conf, settings) : LoadedFabric{};
  if (hasYaml)
    loaded.warnings.push_back(Origin{yaml}.warning("ignored: Slurm reads this file from release 25.05"));
  return loaded;
}

}  // namespace cohort
