#include "topology/cover.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

namespace cohort {
namespace {

constexpr int kPricingRounds = 10;
constexpr Count kPerTask = 16;  // Worths and prices are in fractions of a task.

// Adds up the room of some domains, in whole segments of the layers above them.
class Tally {
 public:
  Tally(const Room& room, int level, int top) : room_(room), level_(level), sums_(top + 1) {}

  Count total() const { return total_; }
  void add(DomainId domain, int sign) {
    Count more = sign * room_.slots(level_)[domain] * room_.grain(level_);
    for (int level = level_ + 1; level < std::ssize(sums_) && more != 0; ++level) {
      domain = room_.tree().parent(level - 1, domain);
      if (!room_.rounds(level)) continue;
      Count& sum = sums_[level][domain];
      const Count before = room_.usable(level, sum);
      more = room_.usable(level, sum += more) - before;
    }
    total_ += more;
  }

 private:
  const Room& room_;
  int level_;
  std::vector<std::map<DomainId, Count>> sums_;
  Count total_ = 0;
};

// Drops the domains, last first, that the tasks can do without. Returns whether the rest holds them.
bool keepWholeSegments(Tally tally, Count tasks, std::vector<DomainId>& domains) {
  std::size_t taken = 0;
  while (taken < domains.size() && tally.total() < tasks) tally.add(domains[taken++], 1);
  domains.resize(taken);
  const Count kept = std::min(tally.total(), tasks);
  while (taken-- > 0) {
    tally.add(domains[taken], -1);
    if (tally.total() < kept) {
      tally.add(domains[taken], 1);
    } else {
      domains[taken] = -1;
    }
  }
  std::erase(domains, -1);
  return kept == tasks;
}

}  // namespace

Cover::Cover(const Room& room, int level, int top, Count tasks)
    : room_(room),
      tree_(room.tree()),
      level_(level),
      top_(top),
      need_(tasks * kPerTask),
      slots_(room.slots(level)),
      worthOfSlot_(kPerTask * room.grain(level)),
      prices_(top + 1),
      worths_(top + 1) {
  for (int above = level + 1; above <= top; ++above) {
    worths_[above].resize(tree_.size(above));
    rounds_ = rounds_ || room.rounds(above);
  }
}

Count Cover::worth(int level, DomainId domain) const {
  return level == level_ ? slots_[domain] * worthOfSlot_ : worths_[level][domain];
}

// Among equals, the children of earlier parents come first, so that those fill up.
std::vector<DomainId> Cover::childrenByWorth(int level, std::span<const DomainId> parents) const {
  std::vector<DomainId> children;
  for (const DomainId parent : parents) {
    const std::span<const Count> slots = room_.slots(level - 1);
    const DomainRange range = tree_.children(level, parent);
    for (DomainId child = range.begin; child < range.end; ++child) {
      if (slots[child] > 0) children.push_back(child);
    }
  }
  const std::span<const Count> worths = level - 1 == level_ ? slots_ : worths_[level - 1];
  const auto worthier = [&](DomainId a, DomainId b) { return worths[a] > worths[b]; };
  if (!std::ranges::is_sorted(children, worthier)) std::ranges::stable_sort(children, worthier);
  return children;
}

// Takes the largest domains under the chosen parents. Returns whether they hold the tasks.
bool Cover::fill(Choice& choice) const {
  std::vector<DomainId>& domains = choice[level_] = childrenByWorth(level_ + 1, choice[level_ + 1]);
  if (rounds_) return keepWholeSegments({room_, level_, top_}, need_ / kPerTask, domains);
  Count left = need_;
  std::size_t taken = 0;
  while (taken < domains.size() && left > 0) left -= worth(level_, domains[taken++]);
  domains.resize(taken);
  return left <= 0;
}

void Cover::appraise(int level, DomainId root) {
  const std::span<const Count> below = level - 1 == level_ ? slots_ : worths_[level - 1];
  const Count scale = level - 1 == level_ ? worthOfSlot_ : 1;
  const Count price = prices_[level - 1];
  const DomainRange domains = tree_.descendants(top_, root, level);
  for (DomainId domain = domains.begin; domain < domains.end; ++domain) {
    const DomainRange range = tree_.children(level, domain);
    Count sum = 0;
    for (DomainId child = range.begin; child < range.end; ++child)
      sum += std::max<Count>(below[child] * scale - price, 0);
    worths_[level][domain] = sum;
  }
}

void Cover::appraiseAll(DomainId root) {
  for (int level = level_ + 1; level <= top_; ++level) appraise(level, root);
}

// The best price equals the worth of the last domain bought. Where that jumps to and fro, this bisects.
void Cover::haggle(int level, Count marginalWorth, std::vector<Bracket>& brackets) {
  auto& [low, price, high] = brackets[level];
  if (marginalWorth != price) {
    (marginalWorth > price ? low : high) = price;
    price = marginalWorth > low && marginalWorth < high ? marginalWorth : std::midpoint(low, high);
    std::fill(brackets.begin() + level + 1, brackets.end(), Bracket{});
  }
  prices_[level] = price;
}

// Prices each higher level at the worth of the last domain that one would buy under the choice's parents.
void Cover::priceAtMargin(const Choice& choice, std::vector<Bracket>& brackets) {
  for (int level = level_ + 1; level <= top_; ++level) {
    appraise(level, choice[top_].front());
    if (level == top_) break;
    const std::vector<DomainId> offered = childrenByWorth(level + 1, choice[level + 1]);
    const std::size_t bought = choice[level].size();
    haggle(level, offered.size() < bought ? 0 : worth(level, offered[bought - 1]), brackets);
  }
}

// By how much the bound for `most` domains exceeds the tasks. If it is negative, so few cannot hold them.
Count Cover::slack(const Choice& settled, std::size_t most) const {
  Count bound = worth(top_, settled[top_].front()) + prices_[level_] * static_cast<Count>(most);
  for (int level = level_ + 1; level < top_; ++level) bound += prices_[level] * std::ssize(settled[level]);
  return bound - need_;
}

std::optional<Choice> Cover::extend(Choice above, std::size_t most) {
  const DomainId root = above[top_].front();
  if (prices_[level_] > 0) {  // The prices of an earlier root often rule this one out.
    appraiseAll(root);
    if (slack(above, most) < 0) return std::nullopt;
  }
  std::optional<Choice> best;
  Choice choice = above;
  std::vector<Count> bestPrices;
  Count leastSlack = std::numeric_limits<Count>::max();
  std::vector<Bracket> brackets(top_);
  for (int round = 0; round < kPricingRounds; ++round) {
    const bool holds = fill(choice);
    if (holds && choice[level_].size() <= most) {
      best = choice;
      if (round > 0) leastSlack -= bestPrices[level_] * static_cast<Count>(most - choice[level_].size() + 1);
      most = choice[level_].size() - 1;
    }
    if (most == 0 || leastSlack < 0 || (top_ == level_ + 1 && !rounds_)) return best;
    haggle(level_, holds ? worth(level_, choice[level_].back()) : 0, brackets);
    priceAtMargin(choice, brackets);
    if (const Count left = slack(above, most); left < leastSlack) {
      leastSlack = left;
      bestPrices = prices_;
    }
    if (leastSlack < 0) return best;
    for (int level = top_ - 1; level > level_; --level) {
      choice[level] = childrenByWorth(level + 1, choice[level + 1]);
      choice[level].resize(std::min(choice[level].size(), above[level].size()));
    }
  }
  prices_ = bestPrices;
  std::optional<Choice> better = search(above, most);
  return better ? better : best;
}

// A search costs the more, the more slack it has. So it begins with the fewest domains that the bound allows.
std::optional<Choice> Cover::search(const Choice& settled, std::size_t most) {
  appraiseAll(settled[top_].front());
  const Count spare = prices_[level_] > 0 ? slack(settled, most) / prices_[level_] : 0;
  std::size_t tried = most - std::min(most - 1, static_cast<std::size_t>(spare));
  for (std::size_t step = 1;; tried = std::min(most, tried + step), step *= 2) {
    std::optional<Choice> found = searchWithin(settled, tried);
    if (found || tried == most) return found;
  }
}

std::optional<Choice> Cover::searchWithin(const Choice& settled, std::size_t most) {
  const DomainId root = settled[top_].front();
  for (int level = top_; level > level_; --level)
    allowed_.at(top_ - level) = static_cast<int>(settled[level].size());
  allowed_.at(top_ - level_) = static_cast<int>(most);
  trails_.clear();
  for (const Option& option : optionsOf(top_, root, slack(settled, most))) {
    if (option.room >= need_) return follow(option.trail);
  }
  return std::nullopt;
}

// The ways to use a domain, or to leave it out, that lose at most `slack`, from the cheapest to the roomiest.
std::vector<Cover::Option> Cover::optionsOf(int level, DomainId domain, Count slack) {
  const Count gain = worth(level, domain) - prices_[level];
  const Count entry = std::max<Count>(-gain, 0);
  std::vector<Option> options;
  if (gain <= slack) options.push_back({.loss = std::max<Count>(gain, 0)});
  if (entry > slack || room_.slots(level)[domain] == 0) return options;

  std::vector<Option> inside{Option{}};
  if (level == level_ + 1) {
    inside = prefixesOf(domain, slack - entry);
  } else {
    const DomainRange range = tree_.children(level, domain);
    for (DomainId child = range.begin; child < range.end; ++child) {
      inside = combine(inside, optionsOf(level - 1, child, slack - entry), slack - entry);
    }
  }
  for (Option& option : inside) {
    const Count remainder =
        room_.rounds(level) ? option.room - room_.usable(level, option.room / kPerTask) * kPerTask : 0;
    option.counts[top_ - level] = 1;
    option.room -= remainder;
    option.loss += entry + remainder;
    if (option.loss <= slack && option.room > (options.empty() ? 0 : options.back().room))
      options.push_back(option);
  }
  return options;
}

// On the lowest level only the largest few children of a domain are worth taking.
std::vector<Cover::Option> Cover::prefixesOf(DomainId domain, Count slack) {
  std::vector<Option> options;
  Option option{.loss = worth(level_ + 1, domain)};
  int& taken = option.counts[top_ - level_];
  for (const DomainId child : childrenByWorth(level_ + 1, {&domain, 1})) {
    if (++taken > allowed_[top_ - level_]) break;
    option.room += worth(level_, child);
    option.loss -= worth(level_, child) - prices_[level_];
    if (option.loss > slack) continue;
    option.trail = static_cast<int>(trails_.size());
    trails_.push_back({.domain = domain, .taken = static_cast<std::size_t>(taken)});
    options.push_back(option);
  }
  return options;
}

// Every sum of two options, but for those that a cheaper one matches in room.
std::vector<Cover::Option> Cover::combine(const std::vector<Option>& a, const std::vector<Option>& b,
                                          Count slack) {
  if (b.size() == 1 && b.front().room == 0 && b.front().loss == 0) return a;
  const int depth = top_ - level_ + 1;
  std::vector<Option> sums;
  std::vector<Option> merged;
  for (const Option& second : b) {
    merged.clear();
    const auto keep = [&](const Option& option) {
      if (!merged.empty() && merged.back().room >= option.room) return false;
      if (!merged.empty() && merged.back().counts == option.counts) merged.pop_back();
      merged.push_back(option);
      return true;
    };
    auto earlier = sums.begin();
    for (const Option& first : a) {
      if (first.loss + second.loss > slack) continue;
      Option sum{first.counts, first.room + second.room, first.loss + second.loss,
                 static_cast<int>(trails_.size())};
      bool allowed = true;
      for (int at = 0; at < depth; ++at) allowed &= (sum.counts[at] += second.counts[at]) <= allowed_[at];
      const bool deadEnd = sum.counts[1] == allowed_[1] && sum.room < need_;
      if (!allowed || deadEnd) continue;
      for (; earlier != sums.end() && earlier->counts <= sum.counts; ++earlier) keep(*earlier);
      if (keep(sum)) trails_.push_back({first.trail, second.trail});
    }
    std::for_each(earlier, sums.end(), keep);
    sums.swap(merged);
  }
  return sums;
}

Choice Cover::follow(int trail) const {
  Choice choice(top_ + 1);
  for (std::vector<int> open{trail}; !open.empty();) {
    const int next = open.back();
    open.pop_back();
    if (next < 0) continue;
    const Trail& step = trails_[next];
    open.insert(open.end(), {step.first, step.second});
    if (step.taken == 0) continue;
    std::ranges::copy_n(childrenByWorth(level_ + 1, {&step.domain, 1}).begin(), static_cast<long>(step.taken),
                        std::back_inserter(choice[level_]));
  }
  std::ranges::sort(choice[level_]);
  for (int level = level_ + 1; level <= top_; ++level) {
    for (const DomainId child : choice[level - 1]) choice[level].push_back(tree_.parent(level - 1, child));
    choice[level].erase(std::unique(choice[level].begin(), choice[level].end()), choice[level].end());
  }
  std::ranges::stable_sort(choice[level_], std::greater(), [&](DomainId domain) { return slots_[domain]; });
  return choice;
}

}  // namespace cohort
