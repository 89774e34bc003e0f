#include "core/victims/prices.hpp"

namespace cohort::core {
namespace {

// The terms that LeastDisruption adds, in runs of the average job. Each victim costs so many seconds, or a
// team's many small jobs would be preempted again and again where one larger job would have done.
constexpr double kRestartSeconds = 3600;
// It also costs this part of the time that it has run, which its user waits for again however small it is.
constexpr double kPartOfRunTime = 0.2;
// A small job on another team's node costs this much, since whoever next needs that node whole has to clear
// both.
constexpr double kSpreadingSeconds = 8 * kRestartSeconds;
// Tells jobs that have only just started apart by size.
constexpr double kMoment = 1e-6;

}  // namespace

Prices::Prices(Cluster& cluster, Time now, Reach reach)
    : cluster_(cluster),
      now_(now),
      onlyWaits_(reach == Reach::Anyone),
      averageJob_(cluster.policy.settings.victimOrder == VictimOrder::LeastDisruption && !onlyWaits_
                      ? cluster.meanJobSize()
                      : 0) {}

Price Prices::of(Running* job, Ground ground) const {
  Price price{.resort = static_cast<int>(std::max(ground, Ground::PreemptClass))};
  for (const Running* part : cluster_.partsOf(job)) {
    const auto ran = static_cast<double>(std::max<Time>(0, now_ - part->startTime));
    const double loss = part->size * (ran + kMoment) + averageJob_ * (kRestartSeconds + kPartOfRunTime * ran);
    price = price + (onlyWaits_ ? Price{.loss = 1 + part->size}
                                : Price{0, part->turn.priority, part->requeueable ? 0 : 1,
                                        part->turn.heavierUsers, loss});
  }
  return price;
}

Price Prices::ofSpreading(const Claim& claim, DomainId leaf) const {
  const OwnedDomains* home = cluster_.domainOwners.of(claim.demand);
  const bool spreads =
      home != nullptr
          ? leadingCharge(claim.demand)->amount < home->domainSize && !home->isInUse(leaf)
          : claim.fit->tasks < claim.fit->gauge->mostPerNode &&
                std::ranges::count(cluster_.jobsOn(leaf), claim.workload->queue, &Running::queue) == 0;
  return {.loss = spreads ? averageJob_ * kSpreadingSeconds : 0};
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
