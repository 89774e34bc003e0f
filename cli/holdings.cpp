#include "cli/holdings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cohort {
namespace {

void add(Resources& to, const Resources& resources, Count repeats) {
  for (const auto& [name, amount] : resources)
    to[name] = std::min(to[name] + times(amount, repeats), kMostAmount);
}

}  // namespace

Resources heldOn(const Job& job, const Holding& holding) {
  if (!holding.resources.empty()) return holding.resources;
  Resources held = job.variant().shape.perNode;
  add(held, job.variant().shape.perTask, holding.tasks);
  return held;
}

Resources totalOf(const Job& job) {
  Resources total;
  for (const Holding& holding : job.holdings) add(total, heldOn(job, holding), 1);
  if (job.holdings.empty()) {
    add(total, job.variant().shape.perTask, job.variant().shape.tasks);
    add(total, job.variant().shape.perNode, std::max<Count>(job.variant().shape.minNodes, 1));
  }
  return total;
}

std::vector<Amount> apportion(Amount total, std::vector<Amount> weights) {
  if (std::reduce(weights.begin(), weights.end()) == 0) std::ranges::fill(weights, 1);
  auto rest = static_cast<double>(std::reduce(weights.begin(), weights.end()));
  for (Amount& weight : weights) {
    const auto own = static_cast<double>(weight);
    weight = own == 0 ? 0 : std::llround(static_cast<double>(total) * own / rest);
    total -= weight;
    rest -= own;
  }
  return weights;
}

std::optional<Domain> domainOf(const std::vector<Holding>& holdings, const Planner& planner) {
  if (holdings.empty()) return std::nullopt;
  const Tree& tree = planner.tree();
  for (int level = std::min(tree.top(), 1); level <= tree.islands(); ++level) {
    const auto over = [&](const Holding& holding) {
      return tree.ancestor(0, tree.leafOf(holding.node), level);
    };
    const DomainId domain = over(holdings[0]);
    const bool holdsAll =
        std::ranges::all_of(holdings, [&](const Holding& each) { return over(each) == domain; });
    if (!holdsAll || tree.name(level, domain).empty()) continue;
    return Domain{level <= tree.top() ? planner.levels().name(level) : "cluster", tree.name(level, domain)};
  }
  return std::nullopt;
}

}  // namespace cohort
