// The largest amounts are the fewest. What they have beyond the need is then traded away by swapping some for
// smaller ones. Measured from the last amount taken, giving one up and taking another in both lose something,
// so this is a knapsack whose capacity is the surplus. A swap or two usually fill it exactly.
#include "topology/fewest.hpp"

#include <algorithm>
#include <numeric>

namespace cohort {
namespace {

// Only amounts in the hundreds of thousands get this far. The sum may then be a little above the least.
constexpr std::size_t kMostTrades = std::size_t{1} << 17;

class Trader {
 public:
  // Losses and the surplus are in multiples of `unit`.
  Trader(std::span<const Count> amounts, std::size_t taken, Count unit, Count surplus, int swaps)
      : amounts_(amounts),
        pivot_(amounts[taken - 1]),
        unit_(unit),
        surplus_(surplus),
        swaps_(swaps),
        seen_((swaps + 1) * (surplus + 1)) {
    seen_[0] = true;
    for (std::size_t at = taken; at-- > 0;) {
      if (at + swaps >= taken || amounts[at + swaps] != amounts[at]) extend(at, 1);
    }
    for (std::size_t at = taken; at < amounts.size() && !isExact(); ++at) {
      if (at < taken + swaps || amounts[at - swaps] != amounts[at]) extend(at, -1);
    }
  }

  Count loss() const { return trades_[best_].loss; }
  bool isExact() const { return loss() == surplus_; }
  bool gaveUp() const { return trades_.size() >= kMostTrades; }

  // The positions that change sides.
  std::vector<std::size_t> swapped() const {
    std::vector<std::size_t> positions;
    for (std::size_t at = best_; at != 0; at = trades_[at].before) positions.push_back(trades_[at].position);
    return positions;
  }

 private:
  struct Trade {
    int open = 0;  // Given up, and not yet replaced.
    Count loss = 0;
    std::size_t position = 0;
    std::size_t before = 0;
  };

  void extend(std::size_t position, int opens) {
    const Count cost = opens * (amounts_[position] - pivot_) / unit_;
    if (cost > surplus_) return;
    for (std::size_t before = 0, end = trades_.size(); before < end && !gaveUp(); ++before) {
      const Trade next{trades_[before].open + opens, trades_[before].loss + cost, position, before};
      if (next.open < 0 || next.open > swaps_ || next.loss > surplus_) continue;
      auto seen = seen_[next.open * (surplus_ + 1) + next.loss];
      if (seen) continue;
      seen = true;
      if (next.open == 0 && next.loss > loss()) best_ = trades_.size();
      trades_.push_back(next);
    }
  }

  std::span<const Count> amounts_;
  Count pivot_;
  Count unit_;
  Count surplus_;
  int swaps_;
  std::vector<bool> seen_;
  std::vector<Trade> trades_{1};
  std::size_t best_ = 0;
};

std::vector<std::size_t> bestSwaps(std::span<const Count> amounts, std::size_t taken, Count surplus) {
  Count unit = 0;
  for (std::size_t at = 1; at < amounts.size() && unit != 1; ++at) {
    if (amounts[at - 1] != amounts[at]) unit = std::gcd(unit, amounts[at - 1] - amounts[at]);
  }
  if (unit == 0) return {};
  surplus /= unit;
  const Count mostSwaps =
      std::min<Count>(surplus, static_cast<Count>(std::min(taken, amounts.size() - taken)));
  std::vector<std::size_t> best;
  Count bestLoss = 0;
  for (int swaps = 1; swaps / 2 < mostSwaps; swaps *= 2) {
    const Trader trader(amounts, taken, unit, surplus, swaps);
    if (trader.loss() > bestLoss) {
      best = trader.swapped();
      bestLoss = trader.loss();
    }
    if (trader.isExact() || trader.gaveUp()) break;
  }
  return best;
}

}  // namespace

std::vector<std::size_t> fewestAndLeast(std::span<const Count> amounts, Count need) {
  if (amounts.front() >= need) {
    const Count least = *(std::ranges::upper_bound(amounts, need, std::greater()) - 1);
    return {static_cast<std::size_t>(std::ranges::find(amounts, least) - amounts.begin())};
  }
  std::vector<std::size_t> positions;
  for (; need > 0; need -= amounts[positions.back()]) positions.push_back(positions.size());
  for (const std::size_t position : bestSwaps(amounts, positions.size(), -need)) {
    const auto place = std::ranges::lower_bound(positions, position);
    if (place != positions.end() && *place == position) {
      positions.erase(place);
    } else {
      positions.insert(place, position);
    }
  }
  return positions;
}

}  // namespace cohort
