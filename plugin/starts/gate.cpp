// The gate's answers to Slurm. start.cpp has the starts that the engine makes itself.
#include "plugin/starts/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plugin/jobs/second_opinion.hpp"
#include "plugin/starts/wider_placements.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;
using slurm::Selection;
using Purpose = Selection::Purpose;

// What Slurm itself answers when jobs without a time limit are in the way.
constexpr Time kYear = Time{365} * 24 * 60 * 60;

std::string queueOf(const Selection& selection, const LiveCluster& cluster) {
  const slurm::Choice choice = selection.choice();
  return std::string(cluster.chooser().queueOf(choice.partition, selection.job().account(), choice.qos));
}

// In the NUMA nodes that the planner chose, or else anywhere on these nodes, or else on some of them.
bool placeInSlots(Selection& selection, const Promise& promise, std::span<const NodeId> nodes,
                  const LiveCluster& cluster) {
  if (const std::vector<slurm::Slots> slots = slotsOf(cluster, promise.start); !slots.empty()) {
    if (selection.tryOn(nodes, true, slots)) return true;
    if (!mayLeaveSlots(cluster, promise.topology)) return false;
  }
  // Where cons_tres takes all the nodes unasked, it also lays out the tasks as it does by itself.
  if (nodes.size() > 1 && selection.tryOn(nodes, false) && selection.job().nodes().size() == nodes.size())
    return true;
  return selection.tryOn(nodes, true) || (promise.topology.segmentSize == 0 && selection.tryOn(nodes, false));
}

}  // namespace

void Gate::select(Selection& selection, bool mayPlan, Time now) {
  const JobRecord record = selection.job();
  const bool isEstimate = selection.purpose() == Purpose::Estimate;
  if (!cluster_.enforces()) return observe(selection, now);
  if (!queueOf(selection, cluster_).empty())
    return isEstimate ? estimate(selection, now) : admit(selection, mayPlan, now);
  if (isEstimate || launching_ != nullptr) return static_cast<void>(selection.passThrough());
  // In another of its partitions, others may have made way for it.
  if (const Promise* promise = promises_.find(record.id()); promise != nullptr && promise->hasPreempted)
    return selection.refuse();
  if (selection.purpose() == Purpose::Start && promises_.wouldForestall(record, selection.choice()))
    return selection.refuse();
  selection.passThrough(promises_.withheldFrom(record, now));
}

// Of the starts that Slurm attempts by itself, only those of srun and salloc cannot wait for the engine.
void Gate::admit(Selection& selection, bool mayPlan, Time now) {
  const JobRecord record = selection.job();
  const bool isOurs = launching_ != nullptr && launching_->job == record.id();
  if (!isOurs && (selection.purpose() != Purpose::Start || !record.isInteractive() || record.leader() != 0))
    return selection.refuse();
  Promise* promise = promises_.find(record.id());
  // The nodes of a constraint's counts are only gathered, for a last call about the whole job.
  if (promise == nullptr && selection.isPartial())
    return static_cast<void>(selection.passThrough(promises_.withheldFrom(record, now)));
  if (promise == nullptr && mayPlan) promise = planOnTheSpot(record, now);
  if (promise == nullptr) return selection.refuse();

  const slurm::Choice choice = selection.choice();
  const bool isAsPromised = promise->start.victims.empty() && promise->stage != Stage::Planned &&
                            promise->choice.timeLimit == 0 && choice.partition == promise->choice.partition &&
                            choice.qos == promise->choice.qos &&
                            choice.reservation == promise->choice.reservation;
  if (!isOurs && !isAsPromised) return selection.refuse();

  const std::vector<NodeId>& nodes = isOurs ? launching_->nodes : promise->nodes;
  if (selection.isPartial()) return static_cast<void>(selection.tryOn(nodes, false));

  const auto isStillToCome = [&](NodeId node) {
    return !selection.offers(node) && takesJobs(cluster_.stateOf(node));
  };
  const bool fits =
      std::ranges::none_of(nodes, isStillToCome) &&
      (isOurs ? place(selection, *promise, nodes) : placeAnywhere(selection, *promise, {}, now));
  if (!fits || !isWithinQuota(*promise, totalOf(record.holdings()))) selection.refuse();
}

Promise* Gate::planOnTheSpot(JobRecord record, Time now) {
  constexpr int kMostStarts = 16;  // Of other jobs, which are ahead of it.
  const JobId job = record.id();
  const auto waits = [&] {
    return mirror_.find(job) != nullptr && mirror_.find(job)->standing == Standing::Waiting;
  };
  if (const Entry* entry = mirror_.find(job); entry != nullptr && entry->standing != Standing::Outside)
    return nullptr;
  mirror_.reread(job, now);
  for (int rounds = 0; waits() && rounds < kMostStarts; ++rounds) {
    if (promises_.plan(now, 1)) {
      promises_.adopt(now);
      const Promise* promise = promises_.find(job);
      if (promise != nullptr && (promise->start.victims.empty() || !cluster_.enforces()))
        promises_.check(job, now);
    } else if (!cluster_.enforces() ||
               !takeSecondOpinion(record, cluster_.planner().explain(job),
                                  promises_.withheldFrom(record, now), cluster_, mirror_, now)) {
      break;
    }
  }
  return promises_.find(job);
}

// With the GPU types that the planner chose, or else with any, unless its queue is charged by type.
bool Gate::place(Selection& selection, const Promise& promise, std::span<const NodeId> nodes) {
  selection.keepToGpuTypes(totalOf(promise.start.holdings));
  if (placeInSlots(selection, promise, nodes, cluster_)) return true;
  if (cluster_.coversGpuTypes(promise.start.queue)) return false;
  selection.keepToGpuTypes({});
  return placeInSlots(selection, promise, nodes, cluster_);
}

// On its own nodes, or else within ever wider domains around them.
bool Gate::placeAnywhere(Selection& selection, const Promise& promise, const std::vector<NodeId>& taken,
                         Time now) {
  const auto isBusy = [&](NodeId node) {
    return !takesJobs(cluster_.stateOf(node)) || std::ranges::count(taken, node) > 0;
  };
  if (std::ranges::none_of(promise.nodes, isBusy) && place(selection, promise, promise.nodes)) return true;
  if (!mayLeaveSlots(cluster_, promise.topology)) return false;
  selection.keepToGpuTypes(cluster_.coversGpuTypes(promise.start.queue) ? totalOf(promise.start.holdings)
                                                                        : Resources());
  for (std::vector<NodeId>& nodes : promises_.widerPlacementsOf(promise, selection.job(), now)) {
    std::erase_if(nodes, isBusy);
    if (selection.tryOn(nodes, false)) return true;
  }
  return false;
}

// More than was planned also has to leave what is promised to others, and must not make a borrower of a job
// that was to be none. Otherwise the planner decides again.
bool Gate::isWithinQuota(const Promise& promise, const Resources& allocated) {
  const Start& start = promise.start;
  const core::Demand demand = cluster_.demandOf(start.queue, start.flavors, allocated);
  const Resources planned = totalOf(start.holdings);
  const JobFindings* findings = mirror_.find(start.job)->findings.get();
  Resources larger = findings != nullptr ? findings->leastDemand : Resources();
  bool isLarger = false;
  bool lacksFlavor = false;
  for (const auto& [name, amount] : allocated) {
    if (amount <= std::max(amountOf(planned, name), amountOf(larger, name)) ||
        !cluster_.covers(start.queue, name))
      continue;
    larger[name] = amount;
    isLarger = true;
    lacksFlavor = lacksFlavor || !start.flavors.contains(name);
  }
  if (!isLarger) return core::fits(demand);

  const core::Demand others = promises_.demandBeside(promise);
  const core::WithDemand promised(others);
  if (!lacksFlavor && core::fits(demand) && (start.borrowing || !core::wouldBorrow(demand))) return true;
  tooLarge_ = std::move(larger);
  return false;
}

void Gate::estimate(Selection& selection, Time now) {
  const JobRecord record = selection.job();
  std::optional<Forecast> forecast;
  if (const Promise* promise = promises_.find(record.id())) {
    forecast = Forecast{record.id(), mirror_.find(record.id())->expectedStart, promise->nodes};
  } else {
    const std::string partition = selection.choice().partition;
    if (whyNever(record, partition, cluster_, now)) return selection.refuse();
    Job job = describePending(record, nullptr, cluster_, now).job;
    std::erase_if(job.variants, [&](const Variant& variant) { return variant.partition != partition; });
    if (job.variants.empty()) return static_cast<void>(selection.passThrough());
    job.leader = 0;
    forecast = cluster_.planner().forecast(job);
  }
  if (forecast && selection.tryOn(forecast->nodes, false))
    return record.setExpectedStart(std::clamp(forecast->time, now, now + kYear));
  if (selection.passThrough() && forecast)
    record.setExpectedStart(std::clamp(std::max(forecast->time, record.startTime()), now, now + kYear));
}

// Nothing here may change what Slurm does, so the planner is asked before cons_tres.
void Gate::observe(Selection& selection, Time now) {
  const JobRecord record = selection.job();
  const std::string queue = queueOf(selection, cluster_);
  const bool watched = selection.purpose() == Purpose::Start && !selection.isPartial() && !queue.empty();
  if (watched && promises_.find(record.id()) == nullptr) planOnTheSpot(record, now);
  if (watched) promises_.check(record.id(), now);
  if (!selection.passThrough() || !watched) return;

  const Entry* entry = mirror_.find(record.id());
  const Wait wait = entry != nullptr && entry->standing == Standing::Waiting
                        ? cluster_.planner().explain(record.id())
                        : Wait();
  metrics_.observer().started(record.id(), queue, wait.reason != Reason::Ready, now);
  if (wait.reason == Reason::Ready) return;
  slurm::logInfo(
      fmt::format("would keep job {} waiting: {}", record.name(), reasonText(wait.reason, wait.message)));
}

}  // namespace cohort
