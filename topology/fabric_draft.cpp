#include "topology/fabric_draft.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <set>
#include <unordered_set>

#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr int kMostSwitchLevels = 16;

// Gives each run of `blocksEach` blocks a switch, named as Slurm names it. `tops` has each block's highest
// switch.
void aggregate(std::size_t blocksEach, std::vector<std::string>& tops, Fabric& fabric) {
  for (std::size_t first = 0; first < tops.size(); first += blocksEach) {
    const std::size_t end = std::min(first + blocksEach, tops.size());
    Switch group;
    std::vector<std::string> blocks;
    for (std::size_t block = first; block < end; ++block) {
      blocks.push_back(fabric.switches[block].name);
      if (block == first || tops[block] != tops[block - 1]) group.switches.push_back(tops[block]);
    }
    if (group.switches.size() == 1) continue;
    group.name = compressHostlist(blocks);
    for (std::size_t block = first; block < end; ++block) tops[block] = group.name;
    fabric.switches.push_back(std::move(group));
  }
}

}  // namespace

void FabricDraft::expect(Kind kind, const Origin& origin) {
  if (kind_ != Kind::Unknown && kind_ != kind)
    origin.refuse("a topology has either switches, blocks or rings");
  kind_ = kind;
}

void FabricDraft::add(const Origin& origin, const std::string& name, std::string_view nodes,
                      std::string_view switches) {
  if (expandHostlistAt(origin, name) != std::vector{name}) {
    origin.refuse(fmt::format("a switch or block needs a single name, not \"{}\"", name));
  }
  const auto [known, isNew] = indexOf_.emplace(name, origins_.size());
  if (!isNew) {
    const Origin& first = origins_[known->second];
    origin.refuse(fmt::format("{} is already defined at {}:{}", name, first.file, first.line));
  }
  Switch added{name, expandHostlistAt(origin, nodes), expandHostlistAt(origin, switches)};
  members_ += added.nodes.size() + added.switches.size();
  if (members_ > kMostHosts)
    origin.refuse(fmt::format("the topology lists more than the limit of {} names", kMostHosts));
  if (added.nodes.empty() && added.switches.empty()) warn(origin, name + " has no nodes");
  loaded_.fabric.switches.push_back(std::move(added));
  origins_.push_back(origin);
}

void FabricDraft::addSwitch(const Origin& origin, const std::string& name, std::string_view nodes,
                            std::string_view switches) {
  expect(Kind::Switches, origin);
  if (!nodes.empty() && !switches.empty())
    origin.refuse("switch " + name + " has both nodes and switches below it");
  add(origin, name, nodes, switches);
}

void FabricDraft::addBlock(const Origin& origin, const std::string& name, std::string_view nodes) {
  expect(Kind::Blocks, origin);
  add(origin, name, nodes, "");
}

void FabricDraft::addBlockSize(const Origin& origin, std::string_view size) {
  expect(Kind::Blocks, origin);
  int nodes = 0;
  const auto [end, error] = std::from_chars(size.begin(), size.end(), nodes);
  if (error != std::errc() || end != size.end() || nodes < 1) {
    origin.refuse(fmt::format("a block size is a positive number of nodes, not \"{}\"", size));
  }
  std::vector<int>& sizes = loaded_.fabric.blockSizes;
  const int base = sizes.empty() ? nodes : sizes.front();
  const auto blocks = static_cast<unsigned>(nodes / base);
  if (nodes % base != 0 || !std::has_single_bit(blocks) || blocks >= 1U << kMostSwitchLevels) {
    origin.refuse(fmt::format("block size {} is not the first size, {}, times a power of two below 65536",
                              nodes, base));
  }
  const auto place = std::ranges::lower_bound(sizes, nodes);
  if (place == sizes.end() || *place != nodes) sizes.insert(place, nodes);
}

void FabricDraft::setBlockLevels(const Origin& origin, std::span<const std::string> levels) {
  expect(Kind::Blocks, origin);
  blockLevels_ = {0};
  for (const std::string& text : levels) {
    int level = kMostSwitchLevels;
    std::from_chars(text.data(), text.data() + text.size(), level);
    if (level >= kMostSwitchLevels) origin.refuse("a block level is a number from 0 to 15, not " + text);
    blockLevels_.insert(level);
  }
}

void FabricDraft::addRing(const Origin& origin, std::string_view nodes) {
  expect(Kind::Rings, origin);
  expandHostlistAt(origin, nodes);
}

// The levels of switches from this one down. `path` leads to it from above.
int FabricDraft::heightOf(std::size_t index, std::vector<std::size_t>& path,
                          std::vector<int>& heights) const {
  if (heights[index] > 0) return heights[index];
  const std::vector<Switch>& switches = loaded_.fabric.switches;
  if (auto step = std::ranges::find(path, index); step != path.end()) {
    std::string cycle;
    for (; step != path.end(); ++step) cycle += switches[*step].name + " -> ";
    origins_[path.back()].refuse("the switches form a cycle: " + cycle + switches[index].name);
  }
  path.push_back(index);
  int height = 1;
  for (const std::string& child : switches[index].switches) {
    const auto found = indexOf_.find(child);
    if (found == indexOf_.end()) {
      origins_[index].refuse(
          fmt::format("switch {} lists {}, which is not defined", switches[index].name, child));
    }
    const bool tooDeep = path.size() >= kMostSwitchLevels;
    if (!tooDeep) height = std::max(height, 1 + heightOf(found->second, path, heights));
    if (tooDeep || height > kMostSwitchLevels) {
      origins_[index].refuse(
          fmt::format("the switches form a cycle, or more than {} levels", kMostSwitchLevels));
    }
  }
  path.pop_back();
  return heights[index] = height;
}

void FabricDraft::warnOfSharedNodes() {
  std::unordered_set<std::string_view> seen;
  for (std::size_t index = 0; index < origins_.size(); ++index) {
    const std::vector<std::string>& nodes = loaded_.fabric.switches[index].nodes;
    std::vector<std::string> shared;
    std::ranges::copy_if(nodes, std::back_inserter(shared),
                         [&](const auto& node) { return seen.contains(node); });
    seen.insert(nodes.begin(), nodes.end());
    if (shared.empty()) continue;
    warn(origins_[index],
         compressHostlist(shared) + ": listed before; a node counts only where it is listed first");
  }
}

void FabricDraft::aggregateBlocks() {
  Fabric& fabric = loaded_.fabric;
  std::vector<int>& sizes = fabric.blockSizes;
  if (sizes.empty()) {
    const auto first =
        std::ranges::find_if(fabric.switches, [](const Switch& block) { return !block.nodes.empty(); });
    if (first == fabric.switches.end()) origins_.front().refuse("the blocks have neither nodes nor sizes");
    fabric.sizesFollowFirstBlock = true;
    for (const int level : blockLevels_) {
      // A size that no int holds takes in all nodes, as the one before does.
      if (first->nodes.size() << level <= INT_MAX)
        sizes.push_back(static_cast<int>(first->nodes.size() << level));
    }
  }
  std::vector<std::string> tops;
  for (const Switch& block : fabric.switches) tops.push_back(block.name);
  // Sizes beyond the first that takes in all blocks add no level.
  std::size_t levels = 1;
  for (; levels < sizes.size() && tops.front() != tops.back(); ++levels) {
    aggregate(static_cast<std::size_t>(sizes[levels] / sizes.front()), tops, fabric);
  }
  sizes.resize(levels);
  // A job larger than the last size may go anywhere.
  joinRoots(fabric);
}

LoadedFabric FabricDraft::finish() && {
  std::vector<int> heights(origins_.size());
  std::vector<std::size_t> path;
  for (std::size_t index = 0; index < origins_.size(); ++index) heightOf(index, path, heights);
  warnOfSharedNodes();
  if (origins_.empty()) {
    loaded_.fabric = {};
  } else if (kind_ == Kind::Blocks) {
    aggregateBlocks();
  }
  return std::move(loaded_);
}

void joinRoots(Fabric& fabric) {
  std::set<std::string_view> children;
  for (const Switch& parent : fabric.switches)
    children.insert(parent.switches.begin(), parent.switches.end());
  Switch root{"(all)", {}, {}};
  for (const Switch& candidate : fabric.switches) {
    if (!children.contains(candidate.name)) root.switches.push_back(candidate.name);
  }
  if (root.switches.size() > 1) fabric.switches.push_back(std::move(root));
}

}  // namespace cohort
