// A job begins at the domains that can hold it, and is dealt downwards from there, one level at a time.
#include "topology/placement.hpp"

#include <algorithm>
#include <optional>

#include "topology/balanced.hpp"
#include "topology/compact.hpp"

namespace cohort {
namespace {

// Hands an amount out among the domains of one level.
class Dealer : Ranking {
 public:
  Dealer(const Room& room, int level, Strategy strategy, const Room* vacancy)
      : Ranking(room, level, vacancy), slots_(room.slots(level)), strategy_(strategy) {}

  // The one domain for the whole amount. Some domain has to hold it.
  DomainId holder(Count amount) const {
    return strategy_ == Strategy::LeastAllocated ? largest() : tightest(amount);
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
  std::span<const Count> slots_;
  Strategy strategy_;
};

class Descent {
 public:
  Descent(const Room& room, const Extent& extent, Strategy strategy, const Room* vacancy)
      : room_(room),
        extent_(extent),
        need_(extent.tasks / room.segment().size),
        strategy_(strategy),
        vacancy_(vacancy) {}

  Chosen whereToBegin() const {
    const int bound = boundingLevel(extent_);
    const int highest = std::min(bound, room_.tree().top());
    const bool unconstrained = extent_.mode == Mode::Unconstrained;

    int level = unconstrained ? (extent_.segmented ? highest : 0) : std::min(extent_.level, highest);
    for (;; ++level) {
      if (room_.someHolds(level, need_)) return {level, {{dealer(level).holder(need_), need_}}};
      if (unconstrained || level == highest) break;
    }
    const DomainRange pool = room_.tree().descendants(bound, dealer(bound).holder(need_), level);
    Chosen chosen{level, {}};
    dealer(level).deal({&pool, 1}, need_, chosen.portions);
    return chosen;
  }

  // With `pools`, and as far as the segment level, what each parent was given is forgotten.
  Placement finish(Chosen chosen, bool pools) const {
    while (chosen.level > 0) chosen = goDown(chosen, pools && chosen.level > room_.segment().level);
    std::ranges::sort(chosen.portions, {}, &Portion::domain);
    Placement placement;
    placement.reserve(chosen.portions.size());
    for (const auto& [leaf, amount] : chosen.portions) {
      placement.push_back({room_.tree().nodeAt(leaf), amount * room_.grain(0)});
    }
    return placement;
  }

 private:
  Dealer dealer(int level) const { return {room_, level, strategy_, vacancy_}; }

  Chosen goDown(const Chosen& parents, bool pools) const {
    Chosen children{parents.level - 1, {}};
    const Dealer below = dealer(children.level);
    const Count slotsPerSlot = room_.grain(parents.level) / room_.grain(children.level);
    std::vector<DomainRange> pool;
    for (const auto& [domain, amount] : parents.portions) {
      pool.push_back(room_.tree().children(parents.level, domain));
      if (!pools) below.deal({&pool.back(), 1}, amount * slotsPerSlot, children.portions);
    }
    if (pools) below.deal(pool, need_, children.portions);
    return children;
  }

  const Room& room_;
  const Extent& extent_;
  Count need_;
  Strategy strategy_;
  const Room* vacancy_;
};

}  // namespace

bool hasPlacement(const Room& room, const Extent& extent) {
  const int bound = boundingLevel(extent);
  return bound >= room.segment().level && room.someHolds(bound, extent.tasks / room.segment().size);
}

Placement place(const Room& room, const Extent& extent, Strategy strategy, const Room* vacancy) {
  if (!hasPlacement(room, extent)) return {};
  if (strategy == Strategy::Compact) return placeCompact(room, extent, vacancy != nullptr ? *vacancy : room);
  const bool fillsGaps = strategy == Strategy::LeastFreeCapacity && extent.mode == Mode::Unconstrained;
  const bool keeps = fillsGaps || strategy == Strategy::LeastAllocated;
  const Descent descent(room, extent, keeps ? strategy : Strategy::MostAllocated, vacancy);
  if (strategy == Strategy::Balanced && extent.mode == Mode::Preferred) {
    if (std::optional<Chosen> even = balance(room, extent, vacancy)) {
      return descent.finish(std::move(*even), false);
    }
  }
  return descent.finish(descent.whereToBegin(), true);
}

}  // namespace cohort
