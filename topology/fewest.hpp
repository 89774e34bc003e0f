// Subset sum with the fewest terms.
#pragma once

#include "topology/room.hpp"

namespace cohort {

// The positions, ascending, of the fewest amounts that add up to at least `need`, and among those of the ones
// with the least sum. Of equal amounts it takes the first. `amounts` descend, and together are enough.
std::vector<std::size_t> fewestAndLeast(std::span<const Count> amounts, Count need);

}  // namespace cohort
