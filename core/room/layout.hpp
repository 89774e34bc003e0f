// All that a job's placement has to satisfy.
#pragma once

#include <optional>

#include "core/room/spread.hpp"
#include "topology/blocks.hpp"

namespace cohort::core {

struct Layout {
  Extent extent;
  // These two are left out if every placement of the extent would comply.
  std::optional<Spread> spread;
  std::optional<BlockRule> blocks;

  // Counting slots tells whether there is a placement.
  bool isSimple() const { return !spread && !blocks; }
  bool fitsIn(const Room& room) const;
  // Empty if it does not fit. For `vacancy`, see cohort::place().
  Placement placeIn(const Room& room, Strategy strategy, const Room* vacancy) const;
};

}  // namespace cohort::core
