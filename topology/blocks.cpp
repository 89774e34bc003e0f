#include "topology/blocks.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "topology/fewest.hpp"
#include "topology/ranking.hpp"

namespace cohort {
namespace {

// Of the `most` largest counts, which it moves to the front.
Count sumOfLargest(std::span<Count> counts, Count most) {
  const auto end = counts.begin() + std::min(most, std::ssize(counts));
  std::ranges::nth_element(counts, end, std::greater());
  return std::accumulate(counts.begin(), end, Count{0});
}

// The tightest that holds the need, or else the largest.
std::size_t bestFit(std::span<const Count> counts, Count need) {
  const auto misfit = [&](Count count) { return count >= need ? std::pair(0, count) : std::pair(1, -count); };
  return std::ranges::min_element(counts, {}, misfit) - counts.begin();
}

// Slurm takes segments one by one and never goes back, and so does this.
class SegmentTaker {
 public:
  SegmentTaker(const Tree& tree, std::vector<Count> offered, Count segment, bool spread)
      : tree_(tree),
        offered_(std::move(offered)),
        taken_(offered_.size()),
        segment_(segment),
        spread_(spread),
        span_(blockSpan(tree, segment)) {
    std::fill_n(offered_.begin(), tree.unlisted(), 0);
    if (span_.parts == 0) span_ = {span_.level, span_.level, 1};
  }

  bool takeOne() {
    const std::optional<DomainId> block = tightestBlock();
    if (!block) return false;
    const DomainRange parts = tree_.descendants(span_.level, *block, span_.partLevel);
    std::vector<Count> counts = offeredIn(parts);
    for (Count left = segment_; left > 0;) {
      const std::size_t part = bestFit(counts, left);
      const Count share = std::min(std::exchange(counts[part], 0), left);
      takeFrom(tree_.descendants(span_.partLevel, parts.begin + static_cast<DomainId>(part), 1), share);
      left -= share;
    }
    return true;
  }

  std::vector<Count> taken() && { return std::move(taken_); }

 private:
  std::vector<Count> offeredIn(DomainRange parts) const {
    std::vector<Count> counts;
    for (DomainId part = parts.begin; part < parts.end; ++part) {
      const auto [begin, end] = tree_.descendants(span_.partLevel, part, 1);
      counts.push_back(std::accumulate(offered_.begin() + begin, offered_.begin() + end, Count{0}));
    }
    return counts;
  }

  std::optional<DomainId> tightestBlock() const {
    std::optional<DomainId> best;
    Count least = INT64_MAX;
    for (DomainId block = 0; block < tree_.size(span_.level); ++block) {
      std::vector<Count> counts = offeredIn(tree_.descendants(span_.level, block, span_.partLevel));
      const Count total = std::accumulate(counts.begin(), counts.end(), Count{0});
      if (total >= least || sumOfLargest(counts, span_.parts) < segment_) continue;
      best = block;
      least = total;
    }
    return best;
  }

  void takeFrom(DomainRange bases, Count nodes) {
    const std::span<Count> counts = std::span(offered_).subspan(bases.begin, bases.end - bases.begin);
    while (nodes > 0) {
      const std::size_t base = bestFit(counts, nodes);
      const Count share = std::min(counts[base], nodes);
      counts[base] = spread_ ? 0 : counts[base] - share;
      taken_[bases.begin + base] += share;
      nodes -= share;
    }
  }

  const Tree& tree_;
  std::vector<Count> offered_;
  std::vector<Count> taken_;
  Count segment_;
  bool spread_;
  BlockSpan span_;
};

// Given the nodes on offer in each base block, how many Slurm takes of each. Empty if it fails.
std::vector<Count> takeSegments(const Tree& tree, std::vector<Count> offered, Count nodes,
                                BlockSegments segments) {
  SegmentTaker taker(tree, std::move(offered), segments.nodes, segments.spread);
  for (; nodes > 0; nodes -= segments.nodes) {
    if (!taker.takeOne()) return {};
  }
  return std::move(taker).taken();
}

// Just as many nodes as the job needs. Slurm will be offered only those, and has to take them again.
std::optional<Room> nodesForSegments(const Room& room, DomainRange bases, Count nodes,
                                     BlockSegments segments) {
  const Tree& tree = room.tree();
  std::vector<Count> offered(tree.size(1));
  std::copy(room.tasks(1).begin() + bases.begin, room.tasks(1).begin() + bases.end,
            offered.begin() + bases.begin);
  std::vector<Count> taken = takeSegments(tree, std::move(offered), nodes, segments);
  if (taken.empty() || takeSegments(tree, taken, nodes, segments).empty()) return std::nullopt;
  return room.narrowed([&](DomainId leaf) { return taken[tree.parent(0, leaf)]-- > 0; });
}

Room narrowedTo(const Room& room, int level, std::span<const DomainId> domains) {
  std::vector<bool> kept(room.tree().size(0));
  for (const DomainId domain : domains) {
    const auto [begin, end] = room.tree().descendants(level, domain, 0);
    std::fill(kept.begin() + begin, kept.begin() + end, true);
  }
  return room.narrowed([&](DomainId leaf) { return kept[leaf]; });
}

// The fewest and tightest of the parts that hold the tasks, or else the largest, with the named nodes first.
std::optional<Room> chooseParts(const Room& room, const BlockSpan& span, DomainRange range, Count tasks,
                                const BlockRule::Wishes& wishes) {
  const int level = span.partLevel;
  const Count need = tasks / room.grain(level);
  std::vector<Count> slots(room.slots(level).begin() + range.begin, room.slots(level).begin() + range.end);
  if (sumOfLargest(slots, span.parts) < need) return std::nullopt;

  const Ranking ranking(room, level, wishes.vacancy);
  std::vector<DomainId> parts(slots.size());
  std::iota(parts.begin(), parts.end(), range.begin);
  std::ranges::sort(parts, [&](DomainId a, DomainId b) { return ranking.larger(a, b); });
  std::ranges::sort(slots, std::greater());
  std::vector<DomainId> fewest;
  for (const std::size_t position : fewestAndLeast(slots, need)) fewest.push_back(parts[position]);
  if (Room tight = narrowedTo(room, level, fewest); wishes.suffices(tight)) return tight;

  std::stable_partition(parts.begin(), parts.end(), [&](DomainId part) {
    auto [leaf, end] = room.tree().descendants(level, part, 0);
    while (leaf < end && !wishes.isNamed(leaf)) ++leaf;
    return leaf < end;
  });
  parts.resize(std::min(span.parts, std::ssize(parts)));
  return narrowedTo(room, level, parts);
}

Count domainsUsed(const Tree& tree, const Placement& placement, int level) {
  Count count = 0;
  DomainId last = -1;
  for (const NodeTasks& each : placement) {
    const DomainId domain = tree.ancestor(0, tree.leafOf(each.node), level);
    if (std::exchange(last, domain) != domain) ++count;
  }
  return count;
}

}  // namespace

BlockSpan blockSpan(const Tree& tree, Count nodes) {
  const std::span<const int> sizes = tree.blockSizes();
  const auto holds = std::ranges::lower_bound(sizes, nodes);
  const auto smaller = static_cast<int>(holds - sizes.begin());
  BlockSpan span{holds == sizes.end() ? tree.islands() : smaller + 1};
  if (smaller == 0) return span;
  const Count partSize = sizes[smaller - 1];
  const Count parts = (nodes + partSize - 1) / partSize;
  if (holds == sizes.end() || parts * partSize < *holds) span = {span.level, smaller, parts};
  return span;
}

Segment layerOf(const Tree& tree, BlockSegments segments) {
  const int level = std::min(blockSpan(tree, segments.nodes).level, tree.top());
  return {segments.nodes, level, segments.spread && segments.nodes <= tree.blockSizes().front()};
}

BlockRule::BlockRule(const Tree& tree, Count nodes, BlockSegments segments) : span_(blockSpan(tree, nodes)) {
  if (segments.nodes == 0 || segments.nodes >= nodes) return;
  const Count base = tree.blockSizes().front();
  const Count covered = segments.spread ? (segments.nodes + base - 1) / base * base : segments.nodes;
  span_ = {segments.consolidated ? blockSpan(tree, nodes / segments.nodes * covered).level : tree.islands()};
  if (segments.nodes > base && (segments.spread || blockSpan(tree, segments.nodes).parts > 0))
    wide_ = segments;
}

bool BlockRule::isImpliedBy(const Extent& extent) const {
  return wide_.nodes == 0 && boundingLevel(extent) <= (span_.parts > 0 ? span_.partLevel : span_.level);
}

bool BlockRule::isSureOf(const Tree& tree, const Placement& placement) const {
  return wide_.nodes == 0 && domainsUsed(tree, placement, span_.level) == 1 &&
         (span_.parts == 0 || domainsUsed(tree, placement, span_.partLevel) <= span_.parts);
}

std::optional<Room> BlockRule::confineTo(const Room& room, int level, DomainId enclosure, Count tasks,
                                         const Wishes& wishes) const {
  const Tree& tree = room.tree();
  if (wide_.nodes > 0) return nodesForSegments(room, tree.descendants(level, enclosure, 1), tasks, wide_);
  if (span_.parts == 0 || level <= span_.partLevel) return narrowedTo(room, level, {&enclosure, 1});
  return chooseParts(room, span_, tree.descendants(level, enclosure, span_.partLevel), tasks, wishes);
}

std::optional<Room> BlockRule::confine(const Room& room, const Extent& extent, const Wishes& wishes) const {
  const int highest = std::min(span_.level, boundingLevel(extent));
  const int lowest = extent.mode == Mode::Preferred ? std::max(extent.level, span_.partLevel + 1) : highest;
  for (int level = std::min(lowest, highest); level <= highest; ++level) {
    std::vector<DomainId> holders;
    for (DomainId domain = 0; domain < room.tree().size(level); ++domain) {
      if (room.slots(level)[domain] * room.grain(level) >= extent.tasks) holders.push_back(domain);
    }
    const Ranking ranking(room, level, wishes.vacancy);
    std::ranges::sort(holders, [&](DomainId a, DomainId b) { return ranking.tighter(a, b); });
    for (const DomainId holder : holders) {
      std::optional<Room> part = confineTo(room, level, holder, extent.tasks, wishes);
      if (part && wishes.suffices(*part)) return part;
    }
  }
  return std::nullopt;
}

}  // namespace cohort
