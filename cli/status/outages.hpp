// Idle quota that nobody can use, because its nodes are drained or down.
#pragma once

#include <map>

#include "cli/inputs.hpp"
#include "core/decisions.hpp"

namespace cohort {

struct Outage {
  std::vector<NodeId> nodes;
  Amount amount = 0;      // What they have, beyond what still runs there.
  double partOfIdle = 0;  // Of the idle quota, for which the other nodes have no room.
};

class Outages {
 public:
  using Pair = std::pair<std::string, std::string>;  // A flavor and a resource.

  Outages() = default;
  Outages(const std::vector<MemberReport>& members, const Inputs& inputs);

  // The member's part, pro rata.
  Amount drainedIn(const Usage& usage) const;
  const std::map<Pair, Outage>& all() const { return outages_; }

 private:
  std::map<Pair, Outage> outages_;
};

}  // namespace cohort
