// What jobs hold, and where.
#pragma once

#include <optional>
#include <string>

#include "core/planner.hpp"

namespace cohort {

Resources heldOn(const Job& job, const Holding& holding);
// What a running job holds in all, or the least that a pending one needs.
Resources totalOf(const Job& job);

// Whole parts of the total, in proportion to the weights, or even ones if those are all 0.
std::vector<Amount> apportion(Amount total, std::vector<Amount> weights);

struct Domain {
  std::string level;
  std::string name;
};

// The lowest switch or block over all of these nodes. Without any, a lone node is its own domain.
std::optional<Domain> domainOf(const std::vector<Holding>& holdings, const Planner& planner);

}  // namespace cohort
