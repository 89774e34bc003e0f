// The Balanced strategy: a job that prefers a level gets even shares of the domains below it.
#pragma once

#include <optional>

#include "topology/placement.hpp"
#include "topology/ranking.hpp"

namespace cohort {

// The shares, which lie within one domain of the level above the preferred one. Nothing if no such domain
// holds the job, or if there is nothing to even out. For `vacancy`, see place().
std::optional<Chosen> balance(const Room& room, const Extent& extent, const Room* vacancy);

}  // namespace cohort
