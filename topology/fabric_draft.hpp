// Collects the switches or blocks of a topology file, in either format, and checks them as a whole.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "topology/conf_lines.hpp"
#include "topology/fabric_reader.hpp"

namespace cohort {

// Every member throws InputError.
class FabricDraft {
 public:
  // `nodes` and `switches` are host lists, and may be empty.
  void addSwitch(const Origin& origin, const std::string& name, std::string_view nodes,
                 std::string_view switches);
  void addBlock(const Origin& origin, const std::string& name, std::string_view nodes);
  void addBlockSize(const Origin& origin, std::string_view size);
  void clearBlockSizes() { loaded_.fabric.blockSizes.clear(); }
  // Which powers of two of the first block's size are sizes, unless those are given.
  void setBlockLevels(const Origin& origin, std::span<const std::string> levels);
  void addRing(const Origin& origin, std::string_view nodes);
  void warn(const Origin& origin, const std::string& text) {
    loaded_.warnings.push_back(origin.warning(text));
  }

  LoadedFabric finish() &&;

 private:
  enum class Kind { Unknown, Switches, Blocks, Rings };

  void expect(Kind kind, const Origin& origin);
  void add(const Origin& origin, const std::string& name, std::string_view nodes, std::string_view switches);
  int heightOf(std::size_t index, std::vector<std::size_t>& path, std::vector<int>& heights) const;
  void warnOfSharedNodes();
  void aggregateBlocks();

  Kind kind_ = Kind::Unknown;
  LoadedFabric loaded_;
  std::vector<Origin> origins_;  // Of each switch or block.
  std::map<std::string, std::size_t> indexOf_;
  std::size_t members_ = 0;
  std::set<int> blockLevels_{0, 1, 2, 3, 4};
};

// Puts one switch above all that have no parent, if there are several.
void joinRoots(Fabric& fabric);

LoadedFabric parseTopologyYaml(const InputFile& file);

}  // namespace cohort
