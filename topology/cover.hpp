// One step of the Compact strategy: the fewest domains of a level that hold a job, when the number of domains
// on every higher level is already settled.
//
// That is a knapsack over a tree, but it rarely needs searching. Give the domains of each level a price, and
// let a domain's worth be what its children are worth beyond their price. Whatever the prices, the root's
// worth plus the price of all that may be bought bounds the room of any choice (Lagrangian relaxation). With
// the marginal prices of a good choice, the bound usually proves that choice the best. Where it does not, the
// little slack that it leaves rules out nearly everything else, and dynamic programming goes through the
// rest.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "topology/room.hpp"

namespace cohort {

// The chosen domains of each level, up to a single root.
using Choice = std::vector<std::vector<DomainId>>;

class Cover {
 public:
  // Chooses on `level`, under roots of level `top`. Layers of segments above `top` do not count.
  Cover(const Room& room, int level, int top, Count tasks);

  // `above` is optimal on the levels above. The answer has as many domains there, and as few as possible on
  // this level; there is none if that would be more than `most`.
  std::optional<Choice> extend(Choice above, std::size_t most);

 private:
  static constexpr int kMostLevels = 20;

  // A level's price, between others that proved too low and too high.
  struct Bracket {
    Count low = 0;
    Count price = 0;
    Count high = INT64_MAX;
  };
  // A way to use part of the tree.
  struct Option {
    std::array<int, kMostLevels> counts{};  // Domains used, from the top down.
    Count room = 0;
    Count loss = 0;  // How far it falls short of what the bound assumed.
    int trail = -1;
  };
  // How an option came about: from two others, or as the `taken` largest children of a domain.
  struct Trail {
    int first = -1;
    int second = -1;
    DomainId domain = 0;
    std::size_t taken = 0;
  };

  Count worth(int level, DomainId domain) const;
  std::vector<DomainId> childrenByWorth(int level, std::span<const DomainId> parents) const;
  bool fill(Choice& choice) const;
  void appraise(int level, DomainId root);
  void appraiseAll(DomainId root);
  void haggle(int level, Count marginalWorth, std::vector<Bracket>& brackets);
  void priceAtMargin(const Choice& choice, std::vector<Bracket>& brackets);
  Count slack(const Choice& settled, std::size_t most) const;

  std::optional<Choice> search(const Choice& settled, std::size_t most);
  std::optional<Choice> searchWithin(const Choice& settled, std::size_t most);
  std::vector<Option> optionsOf(int level, DomainId domain, Count slack);
  std::vector<Option> prefixesOf(DomainId domain, Count slack);
  std::vector<Option> combine(const std::vector<Option>& a, const std::vector<Option>& b, Count slack);
  Choice follow(int trail) const;

  const Room& room_;
  const Tree& tree_;
  int level_;
  int top_;
  Count need_;
  std::span<const Count> slots_;
  Count worthOfSlot_;
  bool rounds_ = false;  // A layer of segments lies above this level, and only whole segments count there.

  std::vector<Count> prices_;
  std::vector<std::vector<Count>> worths_;
  std::array<int, kMostLevels> allowed_{};
  std::vector<Trail> trails_;
};

}  // namespace cohort
