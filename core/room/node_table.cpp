#include "core/room/node_table.hpp"

#include <algorithm>
#include <map>

#include "base/interner.hpp"
#include "core/room/cells.hpp"

namespace cohort::core {
namespace {

constexpr std::size_t kShortestJournal = 1024;

Count tasksIn(Amount amount, const Need& need) {
  if (amount < need.perNode + need.perTask) return 0;
  return need.perTask == 0 ? INT32_MAX : (amount - need.perNode) / need.perTask;
}

Key hardwareOf(const Node& node) {
  Key key;
  for (const auto& [resource, amount] : node.resources) key << resource << amount;
  for (const Cell& cell : node.cells) key << cell.socket << cell.cpus << cell.gpus;
  return key << node.cpusPerCore;
}

}  // namespace

// GPUs come first because they are the likeliest to rule a node out.
NodeTable::NodeTable(std::vector<Node> nodes, std::vector<Tree> trees)
    : nodes_(std::move(nodes)), trees_(std::move(trees)), leaves_(size()), freeCells_(size()) {
  gpu_ = resources_.add(kGpu);
  cpu_ = resources_.add(kCpu);
  memory_ = resources_.add(kMemory);
  for (const Node& each : nodes_) {
    for (const auto& entry : each.resources) resources_.add(entry.first);
  }
  columns_ = resources_.size();
  totals_.resize(columns_);
  for (const std::string_view share : kGpuShares) {
    if (const auto resource = resources_.find(share)) gpuShares_.push_back(*resource);
  }
  Names models;
  for (DomainId leaf = 0; leaf < size(); ++leaf) {
    leaves_[leaf] = {.model = models.add(hardwareOf(node(leaf)).bytes()), .state = node(leaf).state};
    freeCells_[leaf] = node(leaf).cells;
    for (ResourceId resource = 0; resource < columns_; ++resource) {
      totals_[resource] += capacity_.emplace_back(amountOf(node(leaf).resources, resources_[resource]));
    }
    leaves_[leaf].sharesGpus =
        capacity(leaf, gpu_) > 0 &&
        std::ranges::any_of(gpuShares_, [&](ResourceId share) { return capacity(leaf, share) > 0; });
    if (!isInService(node(leaf).state)) ++outOfService_;
  }
  free_ = capacity_;
  caps_.assign(free_.size(), INT64_MAX);
  for (TreeId id = 0; id < std::ssize(trees_); ++id) {
    if (tree(id).hasBlocks()) blockUses_.push_back({id, std::vector<int>(tree(id).size(1))});
  }
}

TreeId NodeTable::treeNamed(std::string_view topology) const {
  const auto found = std::ranges::find(trees_, topology, &Tree::topology);
  return found == trees_.end() ? 0 : static_cast<TreeId>(found - trees_.begin());
}

// The nodes of the leaf's base block or leaf switch. In a flat topology, only the leaf.
template <typename Visit>
void NodeTable::visitLeafDomain(TreeId id, DomainId leaf, Visit visit) const {
  const Tree& in = tree(id);
  if (in.isFlat()) return visit(leaf);
  for (auto [each, end] = in.children(1, in.parent(0, leafIn(in, leaf))); each < end; ++each)
    visit(leafFrom(in, each));
}

int NodeTable::usersOfBlock(const BlockUse& use, DomainId leaf) const {
  return use.users[tree(use.tree).parent(0, leafIn(tree(use.tree), leaf))];
}

void NodeTable::useBlocks(DomainId leaf, int sign) {
  for (auto& [id, users] : blockUses_) users[tree(id).parent(0, leafIn(tree(id), leaf))] += sign;
}

// A block's first and last job change the room on all of its nodes.
void NodeTable::noteChange(DomainId leaf, TreeId fences) {
  const auto note = [&](DomainId each) { journal_.push_back(each); };
  fences == kNoTree ? note(leaf) : visitLeafDomain(fences, leaf, note);
  for (const BlockUse& use : blockUses_) {
    if (use.tree != fences && usersOfBlock(use, leaf) <= 1) visitLeafDomain(use.tree, leaf, note);
  }
}

std::vector<DomainId> NodeTable::neighboursInTheWay(const Piece& piece, DomainId leaf) const {
  std::vector<DomainId> neighbours;
  if (piece.fences == kNoTree && leaves_[leaf].fences == 0) return neighbours;
  for (TreeId id = 0; id < std::ssize(trees_); ++id) {
    const bool mustBeIdle = id == piece.fences && tree(id).hasBlocks();
    visitLeafDomain(id, leaf, [&](DomainId each) {
      const bool mayFence = leaves_[leaf].fences > 0 && leaves_[each].fences > 0;
      if (each != leaf && (mustBeIdle || mayFence) && std::ranges::count(neighbours, each) == 0)
        neighbours.push_back(each);
    });
  }
  return neighbours;
}

std::optional<Footprint> NodeTable::fencedBy(const Footprint& footprint) const {
  if (footprint.empty() || footprint.front().fences == kNoTree) return std::nullopt;
  std::map<DomainId, Count> tasksOn;
  for (const Allocation& each : footprint) {
    visitLeafDomain(each.fences, each.leaf, [&](DomainId leaf) { tasksOn.try_emplace(leaf); });
    tasksOn[each.leaf] = each.tasks;
  }
  Footprint fenced;
  for (const auto& [leaf, tasks] : tasksOn)
    fenced.push_back({leaf, tasks, {row(capacity_, leaf).begin(), row(capacity_, leaf).end()}});
  return fenced;
}

Amount NodeTable::usable(DomainId leaf, ResourceId resource) const {
  if (resource >= columns_) return 0;
  const Amount amount = free(leaf)[resource] - (leaves_[leaf].sharesGpus ? lostToSharing(leaf, resource) : 0);
  return leaves_[leaf].caps > 0 ? std::min(amount, row(caps_, leaf)[resource]) : amount;
}

// A GPU with a share in use is not free, and neither are the shares of a GPU that is in use whole.
Amount NodeTable::lostToSharing(DomainId leaf, ResourceId resource) const {
  const auto used = [&](ResourceId each) { return capacity(leaf, each) - free(leaf)[each]; };
  const Amount gpus = capacity(leaf, gpu_);
  if (resource != gpu_)
    return std::ranges::count(gpuShares_, resource) * used(gpu_) * capacity(leaf, resource) / gpus;
  Amount filled = 0;
  for (const ResourceId share : gpuShares_) {
    if (used(share) > 0)
      filled += (times(used(share), gpus) - 1) / std::max<Amount>(capacity(leaf, share), 1) + 1;
  }
  return std::max<Amount>(
      filled, std::distance(sharers_.lower_bound({leaf, 0}), sharers_.lower_bound({leaf + 1, 0})));
}

bool NodeTable::admits(const Piece& piece, DomainId leaf) const {
  const Leaf& state = leaves_[leaf];
  if (!takesJobs(state.state) || state.fences > 0) return false;
  if (piece.exclusive && (state.jobs > 0 || state.caps > 0)) return false;
  if (piece.fences != kNoTree) {
    const auto use = std::ranges::find(blockUses_, piece.fences, &BlockUse::tree);
    if (use != blockUses_.end() && usersOfBlock(*use, leaf) > 0) return false;
  }
  return !piece.allMemory || usable(leaf, memory_) == row(capacity_, leaf)[memory_];
}

Count NodeTable::tasksInCells(const Piece& piece, std::span<const Cell> cells) const {
  Count most = 0;
  for (const Cell& domain : domainsOf(cells, piece.cellLevel)) {
    Count tasks = INT32_MAX;
    for (const Need& need : piece.needs) {
      if (need.resource == cpu_) tasks = std::min(tasks, tasksIn(domain.cpus, need));
      if (need.resource == gpu_) tasks = std::min(tasks, tasksIn(domain.gpus, need));
    }
    most = std::max(most, tasks);
  }
  return most;
}

bool NodeTable::hasRoom(const Piece& piece, DomainId leaf) const {
  for (const Need& need : piece.needs) {
    if (usable(leaf, need.resource) < need.perNode + need.perTask) return false;
  }
  return admits(piece, leaf) && (piece.cellLevel == 0 || tasksInCells(piece, freeCells_[leaf]) > 0);
}

Count NodeTable::tasksAt(const Piece& piece, DomainId leaf) const {
  Count tasks = piece.mostPerNode;
  for (const Need& need : piece.needs) {
    tasks = std::min(tasks, tasksIn(usable(leaf, need.resource), need));
    if (tasks == 0) return 0;
  }
  if (!admits(piece, leaf)) return 0;
  return piece.cellLevel == 0 ? tasks : std::min(tasks, tasksInCells(piece, freeCells_[leaf]));
}

Count NodeTable::tasksWhenEmpty(const Piece& piece, DomainId leaf) const {
  Count tasks = piece.mostPerNode;
  for (const Need& need : piece.needs) {
    tasks = std::min(tasks, tasksIn(capacity(leaf, need.resource), need));
  }
  return piece.cellLevel == 0 ? tasks : std::min(tasks, tasksInCells(piece, node(leaf).cells));
}

void NodeTable::takeCells(Allocation& allocation) const {
  if (freeCells_[allocation.leaf].empty()) return;
  allocation.cells =
      takeFromCells(freeCells_[allocation.leaf], allocation.amounts[cpu_], allocation.amounts[gpu_]);
}

Amount NodeTable::amountFor(const Piece& piece, DomainId leaf, Count tasks, ResourceId resource) const {
  if (resource == memory_ ? piece.allMemory : piece.exclusive) return row(capacity_, leaf)[resource];
  const auto need = std::ranges::find(piece.needs, resource, &Need::resource);
  if (need == piece.needs.end()) return 0;
  const Amount unit = resource == cpu_ ? node(leaf).cpusPerCore : 1;
  return (times(tasks, need->perTask) + need->perNode + unit - 1) / unit * unit;
}

Allocation NodeTable::allocationFor(const Piece& piece, DomainId leaf, Count tasks) const {
  Allocation allocation{
      .leaf = leaf, .tasks = tasks, .amounts = std::vector<Amount>(columns_), .fences = piece.fences};
  for (ResourceId resource = 0; resource < columns_; ++resource) {
    allocation.amounts[resource] = amountFor(piece, leaf, tasks, resource);
  }
  takeCells(allocation);
  return allocation;
}

Allocation NodeTable::allocationOf(const Holding& holding, const Piece& piece) const {
  Allocation allocation = allocationFor(piece, tree().leafOf(holding.node), holding.tasks);
  if (!holding.resources.empty()) {
    for (ResourceId resource = 0; resource < columns_; ++resource) {
      allocation.amounts[resource] = amountOf(holding.resources, resources_[resource]);
    }
    takeCells(allocation);
  }
  allocation.sharedGpus = holding.sharedGpus;
  if (holding.cells.size() == allocation.cells.size()) allocation.cells = holding.cells;
  return allocation;
}

Holding NodeTable::holdingOf(const Allocation& allocation) const {
  Holding holding{tree().nodeAt(allocation.leaf), allocation.tasks, {}, allocation.cells};
  for (ResourceId resource = 0; resource < columns_; ++resource) {
    if (allocation.amounts[resource] > 0)
      holding.resources[resources_[resource]] = allocation.amounts[resource];
  }
  return holding;
}

void NodeTable::add(const Footprint& footprint, int sign) {
  for (const Allocation& allocation : footprint) {
    add(allocation, sign);
    noteChange(allocation.leaf, allocation.fences);
  }
}

void NodeTable::add(const Allocation& allocation, int sign) {
  Amount* amounts = free_.data() + static_cast<std::ptrdiff_t>(allocation.leaf) * columns_;
  for (ResourceId resource = 0; resource < columns_; ++resource) {
    amounts[resource] += sign * allocation.amounts[resource];
  }
  for (std::size_t i = 0; i < allocation.cells.size(); ++i) {
    freeCells_[allocation.leaf][i].cpus += sign * allocation.cells[i].cpus;
    freeCells_[allocation.leaf][i].gpus += sign * allocation.cells[i].gpus;
  }
  for (const int gpu : allocation.sharedGpus) {
    if ((sharers_[{allocation.leaf, gpu}] -= sign) == 0) sharers_.erase({allocation.leaf, gpu});
  }
  leaves_[allocation.leaf].jobs -= sign;
  useBlocks(allocation.leaf, -sign);
  if (allocation.fences == kNoTree) return;
  visitLeafDomain(allocation.fences, allocation.leaf, [&](DomainId leaf) { leaves_[leaf].fences -= sign; });
}

void NodeTable::setState(NodeId node, NodeState state) {
  if (isInService(state) != isInService(nodes_[node].state)) {
    outOfService_ += isInService(state) ? -1 : 1;
    ++serviceChanges_;
  }
  nodes_[node].state = leaves_[tree().leafOf(node)].state = state;
  journal_.push_back(tree().leafOf(node));
}

void NodeTable::cap(DomainId leaf, std::span<const Amount> most) {
  Amount* caps = caps_.data() + static_cast<std::ptrdiff_t>(leaf) * columns_;
  for (ResourceId resource = 0; resource < columns_; ++resource) {
    capsBefore_.push_back(caps[resource]);
    caps[resource] = std::min(caps[resource], most[resource]);
  }
  capped_.push_back(leaf);
  ++leaves_[leaf].caps;
  useBlocks(leaf, 1);
  noteChange(leaf);
}

void NodeTable::liftCaps(std::size_t count) {
  for (; capped_.size() > count; capped_.pop_back()) {
    const DomainId leaf = capped_.back();
    const auto before = capsBefore_.end() - columns_;
    std::copy(before, capsBefore_.end(), caps_.begin() + static_cast<std::ptrdiff_t>(leaf) * columns_);
    capsBefore_.erase(before, capsBefore_.end());
    --leaves_[leaf].caps;
    useBlocks(leaf, -1);
    noteChange(leaf);
  }
}

std::optional<std::span<const DomainId>> NodeTable::changesSince(Moment moment) const {
  if (moment < forgotten_) return std::nullopt;
  return std::span(journal_).subspan(moment - forgotten_);
}

void NodeTable::trimJournal() {
  const std::size_t keep = std::max(kShortestJournal, nodes_.size());
  if (journal_.size() < 2 * keep) return;
  const auto excess = static_cast<std::ptrdiff_t>(journal_.size() - keep);
  journal_.erase(journal_.begin(), journal_.begin() + excess);
  forgotten_ += excess;
}

}  // namespace cohort::core
