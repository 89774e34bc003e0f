// A job begins at the domains that can hold it, and is dealt downwards from there, one level at a time.
#include "topology/placement.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "topology/compact.hpp"

namespace cohort {
namespace {

struct Portion {
  DomainId domain = 0;
  Count amount = 0;
};

// Compares the domains of one level, and hands an amount out among them.
class Dealer {
 public:
  Dealer(const Room& room, int level, Strategy strategy)
      : slots_(room.slots(level)), tasks_(room.tasks(level)), strategy_(strategy) {}

  // The one domain for the whole amount, if any holds it.
  std::optional<DomainId> holder(DomainRange range, Count amount) const {
    std::optional<DomainId> best;
    for (DomainId domain = range.begin; domain < range.end; ++domain) {
      if (slots_[domain] < amount) continue;
      if (!best || (strategy_ == Strategy::LeastAllocated ? larger(domain, *best) : tighter(domain, *best))) {
        best = domain;
      }
    }
    return best;
  }

  // The pool's slots have to be enough.
  void deal(std::span<const DomainRange> pool, Count amount, std::vector<Portion>& portions) const {
    std::vector<DomainId> left;
    for (const auto [begin, end] : pool) {
      for (DomainId domain = begin; domain < end; ++domain) {
        if (slots_[domain] > 0) left.push_back(domain);
      }
    }
    const auto later = [&](DomainId a, DomainId b) {
      return strategy_ == Strategy::LeastFreeCapacity ? tighter(b, a) : larger(b, a);
    };
    std::make_heap(left.begin(), left.end(), later);
    while (amount > 0 && !left.empty()) {
      DomainId next = left.front();
      if (strategy_ == Strategy::MostAllocated && slots_[next] >= amount) {
        for (const DomainId domain : left) {
          if (slots_[domain] >= amount && tighter(domain, next)) next = domain;
        }
      }
      portions.push_back({next, std::min(amount, slots_[next])});
      amount -= portions.back().amount;
      std::pop_heap(left.begin(), left.end(), later);
      left.pop_back();
    }
  }

 private:
  bool tighter(DomainId a, DomainId b) const {
    return std::tie(slots_[a], tasks_[a], a) < std::tie(slots_[b], tasks_[b], b);
  }
  bool larger(DomainId a, DomainId b) const {
    return std::tie(slots_[b], tasks_[a], a) < std::tie(slots_[a], tasks_[b], b);
  }

  std::span<const Count> slots_;
  std::span<const Count> tasks_;
  Strategy strategy_;
};

struct Chosen {
  int level = 0;
  std::vector<Portion> portions;
};

Chosen whereToBegin(const Room& room, const Extent& extent, Strategy strategy) {
  const Tree& tree = room.tree();
  const Count need = extent.tasks / room.segment().size;
  const int bound = boundingLevel(extent);
  const int highest = std::min(bound, tree.top());
  const bool unconstrained = extent.mode == Mode::Unconstrained;

  int level = unconstrained ? (extent.segmented ? highest : 0) : std::min(extent.level, highest);
  for (;; ++level) {
    if (room.someHolds(level, need)) {
      return {level, {{*Dealer(room, level, strategy).holder({0, tree.size(level)}, need), need}}};
    }
    if (unconstrained || level == highest) break;
  }
  const DomainId enclosure = *Dealer(room, bound, strategy).holder({0, tree.size(bound)}, need);
  const DomainRange pool = tree.descendants(bound, enclosure, level);
  Chosen chosen{level, {}};
  Dealer(room, level, strategy).deal({&pool, 1}, need, chosen.portions);
  return chosen;
}

Chosen goDown(const Room& room, const Chosen& parents, Count need, Strategy strategy) {
  Chosen children{parents.level - 1, {}};
  const Dealer dealer(room, children.level, strategy);
  std::vector<DomainRange> pool;
  for (const auto& [domain, amount] : parents.portions)
    pool.push_back(room.tree().children(parents.level, domain));

  if (children.level >= room.segment().level) {
    dealer.deal(pool, need, children.portions);
    return children;
  }
  const Count tasksPerSlot = parents.level == room.segment().level ? room.segment().size : 1;
  for (std::size_t i = 0; i < pool.size(); ++i) {
    dealer.deal({&pool[i], 1}, parents.portions[i].amount * tasksPerSlot, children.portions);
  }
  return children;
}

}  // namespace

bool hasPlacement(const Room& room, const Extent& extent) {
  const int bound = boundingLevel(extent);
  return bound >= room.segment().level && room.someHolds(bound, extent.tasks / room.segment().size);
}

Placement place(const Room& room, const Extent& extent, Strategy strategy) {
  if (!hasPlacement(room, extent)) return {};
  if (strategy == Strategy::Compact) return placeCompact(room, extent);
  if (strategy == Strategy::LeastFreeCapacity && extent.mode != Mode::Unconstrained) {
    strategy = Strategy::MostAllocated;
  }
  Chosen chosen = whereToBegin(room, extent, strategy);
  while (chosen.level > 0) chosen = goDown(room, chosen, extent.tasks / room.segment().size, strategy);

  std::sort(chosen.portions.begin(), chosen.portions.end(),
            [](const Portion& a, const Portion& b) { return a.domain < b.domain; });
  const Count tasksPerSlot = room.segment().level == 0 ? room.segment().size : 1;
  Placement placement;
  for (const auto& [leaf, amount] : chosen.portions) {
    placement.push_back({room.tree().nodeAt(leaf), amount * tasksPerSlot});
  }
  return placement;
}

}  // namespace cohort
