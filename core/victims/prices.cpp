#include "core/victims/prices.hpp"

namespace cohort::core {
namespace {

// Under LeastDisruption, each victim also counts as this long a run of the average job. Otherwise a team's
// many small jobs would be preempted again and again, where one larger job would have done.
constexpr double kRestartSeconds = 3600;
// Tells jobs that have only just started apart by size.
constexpr double kMoment = 1e-6;
// A huge cluster saves little more by looking at all of its jobs, or by keeping more than the cheapest.
constexpr std::int64_t kMostLooks = 1024;
constexpr std::size_t kMostCandidates = 512;

}  // namespace

Prices::Prices(const Cluster& cluster, Time now)
    : now_(now),
      restart_(cluster.policy.settings.victimOrder == VictimOrder::LeastDisruption
                   ? kRestartSeconds * cluster.meanJobSize()
                   : 0) {}

double Prices::of(const Running& job) const {
  return job.size * (static_cast<double>(std::max<Time>(0, now_ - job.startTime)) + kMoment) + restart_;
}

double Prices::of(const Victims& victims) const {
  double price = 0;
  for (const Target& victim : victims) price += of(*victim.job);
  return price;
}

double costOf(std::span<const Priced> bundle) {
  double cost = 0;
  for (const Priced& each : bundle) cost += each.cost;
  return cost;
}

bool isCheaper(const Priced& a, const Priced& b) {
  return a.cost != b.cost ? a.cost < b.cost : VictimFirst()(a.job, b.job);
}

// A job's own queue gives no victim that the usual search did not need, and nobody one of higher priority.
Bundle cheapestCandidates(Cluster& cluster, const Claim& claim, const Victims& usual,
                          const std::function<bool(const Queue&)>& mayGo) {
  std::optional<std::int64_t> highestOwn;
  std::optional<std::int64_t> highest;
  std::set<int> usualQueues;
  for (const Target& victim : usual) {
    highest = std::max(highest, std::optional(victim.job->priority));
    if (victim.cause == Cause::InClusterQueue)
      highestOwn = std::max(highestOwn, std::optional(victim.job->priority));
    usualQueues.insert(victim.job->queue->index);
  }

  const Prices prices(cluster, claim.now);
  const double bound = prices.of(usual);
  const WithDemand withJob(claim.demand);
  Bundle candidates;
  const auto gather = [&](const Queue& queue) {
    if (!mayGo(queue)) return;
    for (Running* job : queue.running) {
      ++cluster.effort;
      if (std::optional(job->priority) > (&queue == claim.workload->queue ? highestOwn : highest)) break;
      const double cost = prices.of(*job);
      if (cost < bound && isCandidate(claim, *job)) candidates.push_back({job, cost});
    }
  };
  const std::int64_t limit = cluster.effort + kMostLooks;
  for (const int index : usualQueues) gather(cluster.queues[index]);
  for (std::size_t i = 0; i < cluster.queues.size() && cluster.effort < limit; ++i) {
    const Queue& queue = cluster.queues[(*usualQueues.begin() + i) % cluster.queues.size()];
    if (!usualQueues.contains(queue.index)) gather(queue);
  }
  std::ranges::sort(candidates, isCheaper);
  candidates.resize(std::min(candidates.size(), kMostCandidates + usual.size()));
  return candidates;
}

}  // namespace cohort::core
