// Whom the reference planner preempts: Kueue's searches of quota.md 6, and the lawful sets of guarantee.md.
#pragma once

#include "tests/unit/reference/world.hpp"

namespace cohort::reference {

using Runs = std::vector<const Run*>;

struct Claim {
  const Job& job;
  const Member& queue;
  Demand demand;
  Pairs shortPairs;
  std::optional<int> roomIn;  // A flavor, if the job needs room as well as quota.

  // In all of these, the world has the demand charged.
  bool isMet(const World& world) const;
  bool isAllowedByPolicy(const Run& run) const;
  bool isSoft(const Run& run) const;
  bool isExposed(const World& world, const Member& other) const;
  bool isOwnerToward(const World& world, const Member& other) const;
  bool isAccepted(const World& world, const Run& run, FairStrategy strategy) const;
};

// In these, the world is without the demand.
// Empty if there are none.
Runs searchAsKueue(const World& world, const Claim& claim);
// Whether the victims can be taken in some order such that the claimant has a ground for each.
bool isLawful(const World& world, const Claim& claim, const Runs& victims);
// Tries every set that an owner may take of other queues, and `withOwn` of its own too. Of those that meet
// the claim, the least priority that the most important victim can have.
std::optional<std::int64_t> lowestLawfulPriority(const World& world, const Claim& claim, bool withOwn);

}  // namespace cohort::reference
