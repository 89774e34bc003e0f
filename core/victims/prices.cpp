#include "core/victims/prices.hpp"

namespace cohort::core {
namespace {

// Under LeastDisruption, each victim also counts as this long a run of the average job. Otherwise a team's
// many small jobs would be preempted again and again, where one larger job would have done.
constexpr double kRestartSeconds = 3600;
constexpr double kRestartsForSpreading = 1;
// Tells jobs that have only just started apart by size.
constexpr double kMoment = 1e-6;

}  // namespace

Prices::Prices(Cluster& cluster, Time now, Reach reach)
    : cluster_(cluster),
      now_(now),
      onlyWaits_(reach == Reach::Anyone),
      restart_(cluster.policy.settings.victimOrder == VictimOrder::LeastDisruption
                   ? kRestartSeconds * cluster.meanJobSize()
                   : 0) {}

Price Prices::of(Running* job, Ground ground) const {
  Price price{.resort = static_cast<int>(std::max(ground, Ground::PreemptClass))};
  for (const Running* part : cluster_.partsOf(job)) {
    const auto ran = static_cast<double>(std::max<Time>(0, now_ - part->startTime));
    // What a wait costs must not change with time, or a hold would wander from node to node.
    price = price + (onlyWaits_ ? Price{.loss = 1 + part->size}
                                : Price{0, part->turn.priority, part->requeueable ? 0 : 1,
                                        part->turn.heavierUsers, part->size * (ran + kMoment) + restart_});
  }
  return price;
}

// Sooner or later some job of a spread queue has to move.
Price Prices::ofSpreading(const Claim& claim, DomainId leaf) const {
  const OwnedDomains* home = onlyWaits_ ? nullptr : cluster_.domainOwners.of(claim.demand);
  const bool spreads =
      home != nullptr && leadingCharge(claim.demand)->amount < home->domainSize && !home->isInUse(leaf);
  return {.loss = spreads ? kRestartsForSpreading * restart_ : 0};
}

Price Prices::ofSpreading(const Claim& claim, const Victims& victims) const {
  std::optional<Price> least;
  for (const Target& victim : victims) {
    for (const Allocation& each : victim.job->footprint) {
      const Price price = ofSpreading(claim, each.leaf);
      least = std::min(least.value_or(price), price);
    }
  }
  return least.value_or(Price());
}

}  // namespace cohort::core
