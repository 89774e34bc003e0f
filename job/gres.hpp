// Slurm's texts for generic resources, such as "gres:gpu:a100:2,gres/shard=1". A typed GRES counts under both
// names: that is 2 of gres/gpu and 2 of gres/gpu:a100.
#pragma once

#include <string_view>

#include "base/resources.hpp"

namespace cohort {

// What a node has or a job holds: entries add up.
Resources parseGres(std::string_view tres);

// What a job asks for: of two entries for one name and type, the later counts.
Resources parseGresRequest(std::string_view tres);

}  // namespace cohort
