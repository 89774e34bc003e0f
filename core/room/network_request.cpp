#include "core/room/network_request.hpp"

#include <algorithm>
#include <tuple>

namespace cohort::core {
namespace {

// Slurm ignores a --segment that is larger than the job.
Count slurmSegmentOf(const Variant& variant) {
  return variant.slurmTopology.segment <= variant.shape.tasks ? variant.slurmTopology.segment : 0;
}

bool divides(Count size, Count tasks) { return size <= 0 || tasks % size == 0; }

class NetworkReader {
 public:
  NetworkReader(const Variant& variant, const Tree& tree, const Levels& levels)
      : variant_(variant), asked_(variant.topology), levels_(levels), request_{.tree = &tree} {}

  NetworkRequest read() && {
    request_.mode = asked_.mode;
    request_.implicit = asked_.implicit;
    if (asked_.mode != Mode::Unconstrained) request_.level = levelNamed(asked_.level);
    if (asked_.segmentSize > 0) addLayer(asked_.segmentSize, asked_.segmentLevel);
    for (const InnerSegment& each : asked_.innerSegments) addLayer(each.size, each.level);
    addSlurmsLayer();
    if (!layers_.empty() && request_.flaw.empty()) nestLayers();
    return std::move(request_);
  }

 private:
  void refuse(const std::string& flaw) {
    if (request_.flaw.empty()) request_.flaw = flaw;
  }

  int levelNamed(const std::string& name) {
    const std::optional<int> level = levels_.find(name, request_.tree->topology());
    if (!level) refuse("there is no level '" + name + "'; the levels are " + levels_.list());
    return level.value_or(0);
  }

  void addLayer(Count size, const std::string& levelName) {
    const int level = levelName.empty() ? 0 : levelNamed(levelName);
    if (level < 0) refuse("a segment cannot lie below the node");
    if (!layers_.empty() && level >= layers_.back().level)
      refuse("each layer of its segments must lie on a lower level than the one before");
    layers_.push_back({std::max<Count>(size, 1), level});
  }

  // Slurm enforces --segment on blocks. On a tree it stands for a segment in one leaf switch, unless the job
  // asks for something else. Either way it replaces the default request.
  void addSlurmsLayer() {
    const Tree& tree = *request_.tree;
    const SlurmTopology& slurms = variant_.slurmTopology;
    const Count nodes = slurmSegmentOf(variant_);
    const bool asksNothingElse = layers_.empty() && (asked_.implicit || asked_.mode == Mode::Unconstrained);
    if (nodes == 0 || tree.isFlat() || tree.top() == 0 || !(tree.hasBlocks() || asksNothingElse)) return;
    if (asksNothingElse) request_ = {.tree = &tree, .implicit = asked_.implicit};
    if (tree.hasBlocks()) request_.blockSegments = {nodes, slurms.spreadSegments, slurms.consolidateSegments};
    layers_.push_back(tree.hasBlocks() ? layerOf(tree, request_.blockSegments) : Segment{nodes, 1});
    std::ranges::sort(layers_, std::greater(),
                      [](const Segment& each) { return std::tuple(each.level, each.size, each.spread); });
  }

  void nestLayers() {
    Segment& outer = request_.segment = layers_.front();
    request_.segmented = true;
    for (std::size_t i = 1; i < layers_.size(); ++i) {
      const Segment& before = layers_[i - 1];
      const Segment& layer = layers_[i];
      if (!divides(layer.size, before.size) || (layer.spread && layer.level == before.level)) {
        return refuse("its segments of " + std::to_string(before.size) + " cannot be cut into segments of " +
                      std::to_string(layer.size));
      }
      if (layer.level < before.level) outer.inner.push_back(layer);
    }
    if (!divides(outer.size, variant_.shape.tasks)) {
      refuse("its size is no multiple of the segment size " + std::to_string(outer.size));
    } else if (request_.mode == Mode::Required && outer.level > std::max(request_.level, 0)) {
      refuse("the segment level " + levels_.name(outer.level, request_.tree->topology()) +
             " is above the level " + asked_.level);
    } else if (request_.level >= 0) {
      request_.level = std::max(request_.level, outer.level);
    }
  }

  const Variant& variant_;
  const TopologyRequest& asked_;
  const Levels& levels_;
  NetworkRequest request_;
  std::vector<Segment> layers_;  // Coarsest first.
};

}  // namespace

NetworkRequest networkRequestOf(const Variant& variant, const Tree& tree, const Levels& levels) {
  return NetworkReader(variant, tree, levels).read();
}

void describeNetworkRequest(Key& key, const Variant& variant) {
  const TopologyRequest& ours = variant.topology;
  const SlurmTopology& slurms = variant.slurmTopology;
  key << ours.mode << ours.level << ours.implicit << ours.segmentSize << ours.segmentLevel;
  key << ours.innerSegments.size();
  for (const InnerSegment& each : ours.innerSegments) key << each.size << each.level;
  key << slurms.name << slurmSegmentOf(variant) << slurms.spreadSegments << slurms.consolidateSegments;
  key << divides(ours.segmentSize, variant.shape.tasks)
      << divides(slurmSegmentOf(variant), variant.shape.tasks);
}

}  // namespace cohort::core
