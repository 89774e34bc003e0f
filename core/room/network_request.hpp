// What a job asks of the network, by our options and by Slurm's, in the levels of its partition's tree.
#pragma once

#include <string>

#include "base/interner.hpp"
#include "core/room/levels.hpp"
#include "topology/blocks.hpp"

namespace cohort::core {

struct NetworkRequest {
  const Tree* tree = nullptr;
  Mode mode = Mode::Unconstrained;
  int level = 0;
  Segment segment;
  bool segmented = false;
  bool implicit = false;
  BlockSegments blockSegments;  // Those that Slurm insists on. They are a layer of `segment` too.
  std::string flaw;             // What is wrong with the request itself, if anything.
};

NetworkRequest networkRequestOf(const Variant& variant, const Tree& tree, const Levels& levels);

// Adds all of the variant that networkRequestOf() depends on.
void describeNetworkRequest(Key& key, const Variant& variant);

}  // namespace cohort::core
