// Slurm's --constraint: features joined by & and |, read from left to right, with parentheses, counts such
// as "gpu*4", and alternatives such as "[rack1|rack2]" of which all nodes have to match the same one.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/mask.hpp"
#include "topology/room.hpp"

namespace cohort::core {

// At least so many of a job's nodes are among these.
struct Quorum {
  Mask members;
  Count count = 0;
};

struct Match {
  Mask members;
  std::vector<Quorum> quorums;
};

// What each alternative selects among `size` things, given those that have a feature. A constraint without
// brackets has one alternative, and a malformed one has none.
std::vector<Match> evaluateConstraint(std::string_view constraint, int size,
                                      const std::function<Mask(std::string_view)>& having);

}  // namespace cohort::core
