// Packing inside a node, whose NUMA nodes are its cells.
#pragma once

#include <span>
#include <vector>

#include "core/state.hpp"

namespace cohort::core {

// What the free cells offer in each domain of kNumaLevel or kSocketLevel.
std::vector<Cell> domainsOf(std::span<const Cell> free, int level);

// What to take from each cell: all from the tightest cell that has it, else from the tightest socket, else
// from anywhere. That leaves the emptier cells whole.
std::vector<Cell> takeFromCells(std::span<const Cell> free, Amount cpus, Amount gpus);

}  // namespace cohort::core
