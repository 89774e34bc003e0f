// The nodes and what is free on each. Nodes are leaves of the default tree here, and so come in its order.
// Every change goes into a journal, from which the gauges catch up when they are next read.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/names.hpp"
#include "core/state.hpp"

namespace cohort::core {

struct Need {
  ResourceId resource = 0;
  Amount perTask = 0;
  Amount perNode = 0;
};

using TreeId = int;  // Which topology. The cluster's default is 0.
constexpr TreeId kNoTree = -1;

// All that decides how many of a job's tasks a node can take.
struct Piece {
  std::vector<Need> needs;
  Count mostPerNode = INT32_MAX;
  bool exclusive = false;
  bool allMemory = false;
  bool wantsDevices = false;
  int cellLevel = 0;  // If negative, the job stays within one such domain on each of its nodes.
  // Under --exclusive=topo, nobody else starts in the job's leaf domains of this tree. Blocks also have to be
  // idle before it starts.
  TreeId fences = kNoTree;
};

// What a job has on one node.
struct Allocation {
  DomainId leaf = 0;
  Count tasks = 0;
  std::vector<Amount> amounts;  // By resource, of those that nodes have.
  std::vector<Cell> cells;
  std::vector<int> sharedGpus;
  TreeId fences = kNoTree;  // See Piece.

  bool operator==(const Allocation&) const = default;
};

using Footprint = std::vector<Allocation>;
inline Amount totalOf(const Footprint& footprint, ResourceId resource) {
  Amount total = 0;
  for (const Allocation& each : footprint) {
    if (resource < std::ssize(each.amounts)) total = std::min(total + each.amounts[resource], kMostAmount);
  }
  return total;
}

using Moment = std::int64_t;  // A position in the journal.

class NodeTable {
 public:
  NodeTable(std::vector<Node> nodes, std::vector<Tree> trees);

  const std::vector<Node>& nodes() const { return nodes_; }
  const Tree& tree(TreeId id = 0) const { return trees_[id]; }
  std::span<const Tree> trees() const { return trees_; }
  // The default, if there is none of that name.
  TreeId treeNamed(std::string_view topology) const;
  bool hasBlocks() const { return !blockUses_.empty(); }
  // Between the leaves of any of the trees and those of the table.
  DomainId leafFrom(const Tree& other, DomainId leaf) const {
    return &other == &tree() ? leaf : tree().leafOf(other.nodeAt(leaf));
  }
  DomainId leafIn(const Tree& other, DomainId leaf) const {
    return &other == &tree() ? leaf : other.leafOf(tree().nodeAt(leaf));
  }
  DomainId size() const { return tree().size(0); }
  const Node& node(DomainId leaf) const { return nodes_[tree().nodeAt(leaf)]; }
  // The resources that nodes have. Their indices are the first of the ledger's.
  const Names& resources() const { return resources_; }
  ResourceId gpu() const { return gpu_; }
  ResourceId cpu() const { return cpu_; }
  ResourceId memory() const { return memory_; }
  // Nodes of one model have the same resources and cells.
  int model(DomainId leaf) const { return leaves_[leaf].model; }
  // Of the whole cluster.
  Amount capacity(ResourceId resource) const { return resource < columns_ ? totals_[resource] : 0; }
  Amount capacity(DomainId leaf, ResourceId resource) const {
    return resource < columns_ ? row(capacity_, leaf)[resource] : 0;
  }
  NodeState state(DomainId leaf) const { return leaves_[leaf].state; }
  int outOfService() const { return outOfService_; }
  // Counts the nodes that have left service or returned to it.
  std::int64_t serviceChanges() const { return serviceChanges_; }
  std::span<const Amount> free(DomainId leaf) const { return row(free_, leaf); }

  Count tasksAt(const Piece& piece, DomainId leaf) const;
  // The same as tasksAt() > 0, without dividing.
  bool hasRoom(const Piece& piece, DomainId leaf) const;
  // With no job on it, and whether or not it is drained.
  Count tasksWhenEmpty(const Piece& piece, DomainId leaf) const;

  // The other nodes whose jobs may keep the piece off this one.
  std::vector<DomainId> neighboursInTheWay(const Piece& piece, DomainId leaf) const;
  // The whole of every node that the footprint keeps others from, if it fences any.
  std::optional<Footprint> fencedBy(const Footprint& footprint) const;

  // What Slurm would allocate for that many tasks.
  Amount amountFor(const Piece& piece, DomainId leaf, Count tasks, ResourceId resource) const;
  Allocation allocationFor(const Piece& piece, DomainId leaf, Count tasks) const;
  Allocation allocationOf(const Holding& holding, const Piece& piece) const;
  Holding holdingOf(const Allocation& allocation) const;

  void occupy(const Footprint& footprint) { add(footprint, -1); }
  void vacate(const Footprint& footprint) { add(footprint, 1); }
  // Changes nodes for one scope, unknown to the journal, so no gauge may be read meanwhile.
  class WhatIf {
   public:
    explicit WhatIf(NodeTable& table) : table_(table) {}
    WhatIf(const WhatIf&) = delete;
    WhatIf& operator=(const WhatIf&) = delete;
    ~WhatIf() {
      for (const auto& [allocation, sign] : changes_) table_.add(*allocation, -sign);
    }

    void occupy(const Allocation& allocation) {
      table_.add(allocation, changes_.emplace_back(&allocation, -1).second);
    }
    void vacate(const Allocation& allocation) {
      table_.add(allocation, changes_.emplace_back(&allocation, 1).second);
    }

   private:
    NodeTable& table_;
    std::vector<std::pair<const Allocation*, int>> changes_;
  };

  void setState(NodeId node, NodeState state);
  // Enters it in the journal, since jobs may use more of it than before.
  void touch(DomainId leaf) { journal_.push_back(leaf); }

  // Lets no more than these amounts count as free on the node, until the caps go back to an earlier count.
  void cap(DomainId leaf, std::span<const Amount> most);
  std::size_t caps() const { return capped_.size(); }
  void liftCaps(std::size_t count);

  Moment moment() const { return forgotten_ + std::ssize(journal_); }
  // The nodes that have changed, unless the journal no longer reaches back that far.
  std::optional<std::span<const DomainId>> changesSince(Moment moment) const;
  // Strikes out the entries after that moment, whose changes have all been undone.
  void rewind(Moment moment) { journal_.resize(moment - forgotten_); }
  void trimJournal();

 private:
  struct Leaf {
    int jobs = 0;
    int model = 0;
    int fences = 0;
    int caps = 0;
    NodeState state = NodeState::Up;

    bool sharesGpus = false;  // It has shards or MPS.
  };
  struct BlockUse {
    TreeId tree = 0;
    std::vector<int> users;  // Allocations and caps, by base block.
  };

  std::span<const Amount> row(const std::vector<Amount>& matrix, DomainId leaf) const {
    return {matrix.data() + static_cast<std::ptrdiff_t>(leaf) * columns_, static_cast<std::size_t>(columns_)};
  }
  Amount usable(DomainId leaf, ResourceId resource) const;
  bool admits(const Piece& piece, DomainId leaf) const;
  Count tasksInCells(const Piece& piece, std::span<const Cell> cells) const;
  void takeCells(Allocation& allocation) const;
  Amount lostToSharing(DomainId leaf, ResourceId resource) const;
  void add(const Footprint& footprint, int sign);
  void add(const Allocation& allocation, int sign);
  template <typename Visit>
  void visitLeafDomain(TreeId id, DomainId leaf, Visit visit) const;
  int usersOfBlock(const BlockUse& use, DomainId leaf) const;
  void useBlocks(DomainId leaf, int sign);
  void noteChange(DomainId leaf, TreeId fences = kNoTree);

  std::vector<Node> nodes_;
  std::vector<Tree> trees_;
  std::vector<BlockUse> blockUses_;
  Names resources_;
  ResourceId cpu_;
  ResourceId memory_;
  ResourceId gpu_;
  std::vector<ResourceId> gpuShares_;
  int columns_ = 0;
  int outOfService_ = 0;
  std::int64_t serviceChanges_ = 0;
  std::vector<Amount> totals_;
  std::vector<Amount> capacity_;  // A row for each leaf, a column for each resource.
  std::vector<Amount> free_;
  std::vector<Leaf> leaves_;
  std::vector<std::vector<Cell>> freeCells_;
  std::map<std::pair<DomainId, int>, int> sharers_;  // The jobs on each shared GPU of each leaf.
  std::vector<Amount> caps_;
  std::vector<DomainId> capped_;    // In the order of the calls,
  std::vector<Amount> capsBefore_;  // with a row for each.
  std::vector<DomainId> journal_;
  Moment forgotten_ = 0;
};

}  // namespace cohort::core
