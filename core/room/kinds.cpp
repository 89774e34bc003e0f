#include "core/room/kinds.hpp"

#include <algorithm>
#include <numeric>

namespace cohort::core {
namespace {

void describe(Key& key, const Resources& resources) {
  key << resources.size();
  for (const auto& [resource, amount] : resources) key << resource << amount;
}

void describeNodes(Key& key, const Job& job, const Variant& variant) {
  key << variant.allowedNodes.get() << job.requiredNodes.size();
  for (const NodeId node : job.requiredNodes) key << node;
}

bool needsSeveralNodes(const Job& job, const Variant& variant) {
  const Shape& shape = variant.shape;
  return shape.minNodes > 1 || job.requiredNodes.size() > 1 ||
         (shape.maxTasksPerNode > 0 && shape.tasks > shape.maxTasksPerNode);
}

// A bound that cannot be reached would only hide how full the nodes are.
bool isBoundPerNode(const Shape& shape) {
  return shape.maxTasksPerNode > 0 && shape.maxTasksPerNode < std::max(shape.tasks, shape.maxTasks);
}

// The job gets the nodes that it names and no others.
bool namesAllItsNodes(const Job& job, const Variant& variant) {
  return variant.shape.maxNodes > 0 && std::ssize(job.requiredNodes) >= variant.shape.maxNodes;
}

// Repeats the last filter for those of its nodes that are in no block, or replaces it if that is all of them.
void offerOutsideBlocks(const Mask& unlisted, std::vector<Filter>& filters) {
  Filter outside = filters.back();
  outside.nodes.members &= unlisted;
  outside.outsideBlocks = true;
  if (outside.nodes.members.visit([](DomainId /*leaf*/) { return false; })) return;
  if (std::ranges::equal(outside.nodes.members.words(), filters.back().nodes.members.words()))
    filters.pop_back();
  filters.push_back(std::move(outside));
}

}  // namespace

Kind Kind::spreadOver(Count nodes) const {
  Kind wider = *this;
  wider.minNodes = nodes;
  for (Alternative& alternative : wider.alternatives) alternative.runsWhenEmpty.clear();
  return wider;
}

Kind Kind::resized(std::span<const Need> needs) const {
  Kind other = spreadOver(minNodes);
  for (const Need& need : needs) {
    const auto resize = [&](Need& own) { own = own.resource == need.resource ? need : own; };
    std::ranges::for_each(other.piece.needs, resize);
    std::ranges::for_each(other.wants, resize);
  }
  for (Alternative& alternative : other.alternatives) alternative.gauges.clear();
  return other;
}

PassingGauges::PassingGauges(const Kind& kind) {
  for (const Alternative& alternative : kind.alternatives) {
    if (alternative.gauges.empty()) bare_.push_back(&alternative);
  }
}

PassingGauges::~PassingGauges() {
  for (const Alternative* alternative : bare_) {
    alternative->gauges = {};
    alternative->runsWhenEmpty.clear();
  }
}

Kinds::Kinds(const Policy& policy, const NodeTable& nodeTable, const Levels& levels, Gauges& gauges,
             Names& resources)
    : policy_(policy),
      nodeTable_(nodeTable),
      levels_(levels),
      gauges_(gauges),
      resources_(resources),
      blendNodes_(policy.flavors.size(), Mask(nodeTable.size(), false)) {
  for (DomainId leaf = 0; leaf < nodeTable.size(); ++leaf) {
    const Node& node = nodeTable.node(leaf);
    coreMultiple_ = std::min(std::lcm(coreMultiple_, node.cpusPerCore), kMostAmount);
    for (const std::string& feature : node.features) leavesByFeature_[feature].push_back(leaf);
    for (std::size_t flavor = 0; flavor < policy.flavors.size(); ++flavor) {
      if (matches(policy.flavors[flavor], node.features)) blendNodes_[flavor].add(leaf);
    }
  }
}

std::shared_ptr<const Kind> Kinds::of(const Job& job, const Variant& variant) {
  const Shape& shape = variant.shape;
  Key key;
  for (const Resources* resources : {&shape.perTask, &shape.perNode, &variant.leastDemand})
    describe(key, *resources);
  key << shape.maxTasksPerNode << shape.minNodes << shape.maxNodes << shape.exclusive << shape.allMemory;
  describeNetworkRequest(key << variant.slurmTopology.exclusive, variant);
  key << job.constraint << job.prefer << needsSeveralNodes(job, variant) << maySpanUnlistedNodes(variant)

      << isBoundPerNode(shape);
  key << variant.awaitsReservedNodes << variant.reservation.empty() << variant.preemptableClasses.size();
  for (const std::string& name : variant.preemptableClasses) key << name;
  describeNodes(key, job, variant);
  return kinds_.get(key, [&] { return make(job, variant); });
}

const Tree& Kinds::treeOf(const Variant& variant) const {
  return nodeTable_.tree(nodeTable_.treeNamed(variant.slurmTopology.name));
}

bool Kinds::maySpanUnlistedNodes(const Variant& variant) const {
  const Tree& tree = treeOf(variant);
  return tree.hasBlocks() && tree.unlisted() > 0 && std::max(variant.shape.tasks, variant.shape.maxTasks) > 1;
}

Mask Kinds::unlistedIn(const Tree& tree) const {
  Mask leaves(nodeTable_.size(), false);
  for (DomainId leaf = 0; leaf < tree.unlisted(); ++leaf) leaves.add(nodeTable_.leafFrom(tree, leaf));
  return leaves;
}

Piece Kinds::pieceOf(const Variant& variant) {
  const Shape& shape = variant.shape;
  std::map<ResourceId, Need> needs;
  for (const auto& [resource, amount] : shape.perTask) {
    if (amount > 0) needs[resources_.add(resource)].perTask = amount;
  }
  for (const auto& [resource, amount] : shape.perNode) {
    if (amount > 0) needs[resources_.add(resource)].perNode = amount;
  }
  Piece piece{.exclusive = shape.exclusive, .allMemory = shape.allMemory};
  if (isBoundPerNode(shape)) piece.mostPerNode = shape.maxTasksPerNode;
  // Slurm ignores --exclusive=topo unless some topology has blocks.
  if (variant.slurmTopology.exclusive && nodeTable_.hasBlocks())
    piece.fences = nodeTable_.treeNamed(variant.slurmTopology.name);
  for (const auto& [resource, need] : needs) {
    piece.needs.push_back({resource, need.perTask, need.perNode});
    piece.wantsDevices =
        piece.wantsDevices || (resources_[resource] != kCpu && resources_[resource] != kMemory);
  }
  return piece;
}

bool Kinds::excluded(ResourceId resource) const {
  return std::ranges::any_of(policy_.excludedResourcePrefixes, [&](const std::string& prefix) {
    return resources_[resource].starts_with(prefix);
  });
}

Kind Kinds::make(const Job& job, const Variant& variant) {
  Kind kind{networkRequestOf(variant, treeOf(variant), levels_), pieceOf(variant)};
  if (kind.blockSegments.nodes > 1) kind.piece.mostPerNode = 1;
  kind.minNodes = variant.shape.minNodes;
  kind.maxNodes = variant.shape.maxNodes;
  kind.allowedNodes = variant.allowedNodes;
  kind.awaitsReservedNodes = variant.awaitsReservedNodes;
  kind.inReservation = !variant.reservation.empty();
  kind.preemptableClasses = variant.preemptableClasses;
  addWants(variant, kind);
  if (kind.flaw.empty()) addAlternatives(job, variant, kind);
  if (kind.maxNodes == 1 && kind.segment.level == 0) {
    kind.mode = Mode::Required;
    kind.level = 0;
  }
  kind.level = std::max(kind.level, 0);
  kind.unfiltered = job.constraint.empty() && job.requiredNodes.empty();
  kind.plain = kind.alternatives.size() == 1 && kind.alternatives[0].cellLevel == 0 &&
               variant.leastDemand.empty() && kind.alternatives[0].filter->nodes.quorums.empty() &&
               !kind.segmented && kind.piece.fences == kNoTree;
  kind.smallest = smallestLike(job, variant);
  return kind;
}

std::shared_ptr<const Kind> Kinds::smallestLike(const Job& job, Variant variant) {
  bool shrinks = false;
  for (Resources* resources : {&variant.shape.perTask, &variant.shape.perNode}) {
    for (auto& [name, amount] : *resources) {
      if ((name == kCpu || name == kMemory) && amount > 1) shrinks = (amount = 1) > 0;
    }
  }
  return shrinks ? of(job, variant) : nullptr;
}

void Kinds::addWants(const Variant& variant, Kind& kind) {
  std::map<ResourceId, Want> wants;
  for (const Need& need : kind.piece.needs) wants[need.resource] = {need};
  for (const auto& [resource, amount] : variant.leastDemand) {
    if (amount > 0) wants[resources_.add(resource)].least = amount;
  }
  if (variant.shape.allMemory) wants.try_emplace(resources_.add(kMemory));
  kind.exactDemand = !variant.shape.exclusive && !variant.shape.allMemory &&
                     amountOf(variant.shape.perTask, kCpu) % coreMultiple_ == 0;
  for (auto& [resource, want] : wants) {
    want.resource = resource;
    want.optional = isOptional(resources_[resource]) || want.perTask + want.perNode == 0;
    kind.exactDemand = kind.exactDemand && want.perNode == 0;
    if (!excluded(resource)) kind.wants.push_back(want);
  }
}

// Below the node, a job of several nodes can only mean its part on each node.
void Kinds::addAlternatives(const Job& job, const Variant& variant, Kind& kind) {
  const int cellLevel = std::min(kind.level, 0);
  const bool prefersCells = cellLevel < 0 && kind.mode == Mode::Preferred;
  const auto add = [&](const std::string& constraint, int confinement, bool merelyPreferred) {
    const std::shared_ptr<Filters> matching = filters(job, variant, constraint);
    for (Filter& filter : *matching)
      kind.alternatives.push_back({{matching, &filter}, confinement, merelyPreferred});
    return !matching->empty();
  };
  if (!job.prefer.empty()) add(job.prefer, prefersCells ? 0 : cellLevel, true);
  for (int level = cellLevel; prefersCells && level < 0; ++level) add(job.constraint, level, true);
  if (!add(job.constraint, prefersCells ? 0 : cellLevel, false)) {
    kind.alternatives.clear();
    kind.flawReason = Reason::Flavor;
    kind.flaw = "its constraint is malformed";
  }
  if (cellLevel < 0 && needsSeveralNodes(job, variant)) {
    kind.mode = Mode::Preferred;
    kind.level = kind.segment.level;
  }
}

std::shared_ptr<Kinds::Filters> Kinds::filters(const Job& job, const Variant& variant,
                                               const std::string& constraint) {
  const Tree& tree = treeOf(variant);
  Key key;
  key << constraint << namesAllItsNodes(job, variant) << &tree << maySpanUnlistedNodes(variant);
  describeNodes(key, job, variant);
  return filters_.get(key, [&] {
    Mask allowed(nodeTable_.size(), true);
    Quorum required{Mask(nodeTable_.size(), false), std::ssize(job.requiredNodes)};
    for (DomainId leaf = 0; variant.allowedNodes && leaf < nodeTable_.size(); ++leaf) {
      const auto node = static_cast<std::size_t>(nodeTable_.tree().nodeAt(leaf));
      if (node >= variant.allowedNodes->size() || !(*variant.allowedNodes)[node]) allowed.remove(leaf);
    }
    for (const NodeId node : job.requiredNodes) required.members.add(nodeTable_.tree().leafOf(node));
    if (namesAllItsNodes(job, variant)) allowed &= required.members;
    for (DomainId leaf = 0; tree.shunsUnlisted() && leaf < tree.unlisted(); ++leaf)
      allowed.remove(nodeTable_.leafFrom(tree, leaf));

    auto nodes =
        evaluateConstraint(constraint, nodeTable_.size(), [&](auto name) { return nodesHaving(name); });
    auto flavors = evaluateConstraint(constraint, static_cast<int>(policy_.flavors.size()),
                                      [&](auto name) { return flavorsAllowing(name); });
    Filters made;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      nodes[i].members &= allowed;
      if (required.count > 0) nodes[i].quorums.insert(nodes[i].quorums.begin(), required);
      made.push_back({std::move(nodes[i]), std::move(flavors[i].members)});
      if (maySpanUnlistedNodes(variant)) offerOutsideBlocks(unlistedIn(tree), made);
    }
    return made;
  });
}

Mask Kinds::nodesHaving(std::string_view feature) const {
  Mask leaves(nodeTable_.size(), false);
  if (const auto found = leavesByFeature_.find(feature); found != leavesByFeature_.end()) {
    for (const DomainId leaf : found->second) leaves.add(leaf);
  }
  return leaves;
}

// A feature rules a flavor out only if it is another value of one of the flavor's label keys.
Mask Kinds::flavorsAllowing(std::string_view feature) const {
  const auto count = static_cast<FlavorId>(policy_.flavors.size());
  Names keys;
  for (const Flavor& flavor : policy_.flavors) {
    for (const auto& [key, value] : flavor.nodeLabels) {
      if (value == feature) keys.add(key);
    }
  }
  Mask allowed(count, true);
  for (FlavorId flavor = 0; flavor < count; ++flavor) {
    for (const auto& [key, value] : policy_.flavors[flavor].nodeLabels) {
      if (value != feature && keys.find(key)) allowed.remove(flavor);
    }
  }
  return allowed;
}

BlendId Kinds::blend(std::vector<FlavorId> flavors) {
  if (flavors.size() == 1) return flavors[0];
  const auto [entry, isNew] =
      blends_.try_emplace(std::move(flavors), static_cast<BlendId>(blendNodes_.size()));
  if (isNew) {
    Mask leaves(nodeTable_.size(), true);
    for (const FlavorId flavor : entry->first) leaves &= blendNodes_[flavor];
    blendNodes_.push_back(std::move(leaves));
  }
  return entry->second;
}

Gauge& Kinds::newGauge(const Kind& kind, const Alternative& alternative, BlendId blend) {
  std::shared_ptr<const Pool>& pool = alternative.filter->pools[blend];
  if (!pool) pool = gauges_.pool(Mask(alternative.filter->nodes.members) &= blendNodes_[blend], *kind.tree);
  Piece piece = kind.piece;
  piece.cellLevel = alternative.cellLevel;
  if (blend >= std::ssize(alternative.gauges)) alternative.gauges.resize(blend + 1);
  Gauge& made = *(alternative.gauges[blend] = gauges_.gauge(pool, piece, kind.segment));
  const auto index = static_cast<std::size_t>(&alternative - kind.alternatives.data());
  if (kind.smallest == nullptr || index >= kind.smallest->alternatives.size()) return made;
  if (Gauge& smaller = gauge(*kind.smallest, kind.smallest->alternatives[index], blend); &smaller != &made)
    made.smaller = smaller.shared_from_this();
  return made;
}

}  // namespace cohort::core
