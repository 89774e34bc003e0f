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

constexpr int kMostTriesOnTheSpot = 3;

bool isNew(const Entry* entry) { return entry == nullptr || entry->standing == Standing::Outside; }

std::string queueOf(const Selection& selection, const LiveCluster& cluster) {
  const slurm::Choice choice = selection.choice();
  return std::string(cluster.chooser().queueOf(choice.partition, selection.job().account(), choice.qos));
}

// In the NUMA nodes that the planner chose, or else anywhere on all these nodes.
bool placeInSlots(Selection& selection, const Promise& promise, std::span<const NodeId> nodes,
                  const LiveCluster& cluster) {
  if (const std::vector<slurm::Slots> slots = slotsOf(cluster, promise.start); !slots.empty()) {
    if (selection.tryOn(nodes, true, slots)) return true;
    if (!mayLeaveSlots(cluster, promise.topology)) return false;
  }
  // Where cons_tres takes all the nodes unasked, it also lays out the tasks as it does by itself.
  if (nodes.size() > 1 && selection.tryOn(nodes, false) && selection.job().nodes().size() == nodes.size())
    return true;
  return selection.tryOn(nodes, true);
}

bool isAsPromised(const slurm::Choice& choice, const Promise& promise) {
  return promise.start.victims.empty() && promise.stage != Stage::Planned && promise.choice.timeLimit == 0 &&
         choice.partition == promise.choice.partition && choice.qos == promise.choice.qos &&
         choice.reservation == promise.choice.reservation;
}

}  // namespace

void Gate::select(Selection& selection, bool mayPlan, Time now) {
  if (!cluster_.enforces()) return observe(selection, now);
  if (launching_ != nullptr && launching_->job == selection.job().id()) return admitLaunch(selection);
  const bool hasQueue = !queueOf(selection, cluster_).empty();
  if (selection.purpose() == Purpose::Estimate)
    return hasQueue ? estimate(selection, now) : static_cast<void>(selection.passThrough());
  hasQueue ? admit(selection, mayPlan, now) : admitWithoutQueue(selection, now);
}

void Gate::admitWithoutQueue(Selection& selection, Time now) {
  const JobRecord record = selection.job();
  const bool starts = selection.purpose() == Purpose::Start;
  // In another of its partitions, others may have made way for it.
  if (const Promise* promise = promises_.find(record.id()); promise != nullptr && promise->hasPreempted)
    return selection.refuse();
  if (starts && promises_.wouldForestall(record, selection.choice())) return selection.refuse();
  // Once backfill has begun to start the parts of a heterogeneous job, a refusal costs minutes.
  const bool canWait = record.leader() != 0 ? !starts : record.id() != plannedOnTheSpot_;
  if (canWait && promises_.defers(record, selection.choice(), now)) return selection.refuse();
  selection.passThrough(promises_.withheldFrom(record, now));
}

void Gate::admitLaunch(Selection& selection) {
  const JobRecord record = selection.job();
  const auto& [job, choice, nodes, among, demand, ofOtherParts] = *launching_;
  if (selection.isPartial()) {
    std::vector<NodeId> others = among;
    std::erase_if(others,
                  [&](NodeId node) { return std::ranges::count(launching_->ofOtherParts, node) > 0; });
    return static_cast<void>(selection.tryOn(nodes, false) || selection.tryOn(others, false));
  }
  const Promise* promise = promises_.find(job);
  const bool hasQueue = !queueOf(selection, cluster_).empty();
  if ((hasQueue && promise == nullptr) || isStillToCome(selection, nodes)) return selection.refuse();

  selection.seekAtMost(std::ssize(nodes));
  const bool fits =
      (hasQueue ? place(selection, *promise, nodes) : selection.tryOn(nodes, false)) ||
      (!among.empty() && selection.tryOn(among, false) && !overlap(ofOtherParts, record.nodes()));
  if (!fits || (hasQueue && !isWithinQuota(*promise, totalOf(record.holdings())))) selection.refuse();
}

// Of the starts that Slurm attempts by itself, only those of srun and salloc cannot wait for the engine.
// With --immediate there is no later chance, so a promise that fails is made anew here.
void Gate::admit(Selection& selection, bool mayPlan, Time now) {
  const JobRecord record = selection.job();
  if (selection.purpose() != Purpose::Start || !record.isInteractive() || record.leader() != 0)
    return selection.refuse();
  Promise* promise = promises_.find(record.id());
  // The nodes of a constraint's counts are only gathered, for a last call about the whole job.
  if (promise == nullptr && selection.isPartial())
    return static_cast<void>(selection.passThrough(promises_.withheldFrom(record, now)));
  if (promise == nullptr && mayPlan && isNew(mirror_.find(record.id()))) promise = planOnTheSpot(record, now);

  for (int tries = 1; promise != nullptr && isAsPromised(selection.choice(), *promise); ++tries) {
    if (selection.isPartial()) return static_cast<void>(selection.tryOn(promise->nodes, false));
    if (isStillToCome(selection, promise->nodes)) break;
    tooLarge_.clear();
    if (placeAnywhere(selection, *promise, {}, now) && isWithinQuota(*promise, totalOf(record.holdings())))
      return;
    if (!mayPlan || tries == kMostTriesOnTheSpot || !promises_.isClear(*promise)) break;
    selection.refuse();
    giveUp(record.id(), now);
    promise = planOnTheSpot(record, now);
  }
  selection.refuse();
}

bool Gate::isStillToCome(const Selection& selection, std::span<const NodeId> nodes) const {
  return std::ranges::any_of(
      nodes, [&](NodeId node) { return !selection.offers(node) && takesJobs(cluster_.stateOf(node)); });
}

Promise* Gate::planOnTheSpot(JobRecord record, Time now) {
  constexpr int kMostStarts = 16;  // Of other jobs, which are ahead of it.
  const JobId job = plannedOnTheSpot_ = record.id();
  const auto waits = [&] {
    return mirror_.find(job) != nullptr && mirror_.find(job)->standing == Standing::Waiting;
  };
  if (isNew(mirror_.find(job))) mirror_.reread(job, now);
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

// On all its own nodes, or else among them, or within ever wider domains around them. A range of nodes goes
// where it comes closest to the plan. Returns the nodes that cons_tres had to choose from.
std::optional<std::vector<NodeId>> Gate::placeAnywhere(Selection& selection, const Promise& promise,
                                                       const std::vector<NodeId>& taken, Time now) {
  const auto isBusy = [&](NodeId node) {
    return !selection.offers(node) || !takesJobs(cluster_.stateOf(node)) ||
           std::ranges::count(taken, node) > 0;
  };
  const bool hasItsOwn = std::ranges::none_of(promise.nodes, isBusy);
  const Count sought = selection.seekAtMost(std::ssize(promise.nodes));
  if (hasItsOwn && place(selection, promise, promise.nodes)) return promise.nodes;
  if (!mayLeaveSlots(cluster_, promise.topology)) return std::nullopt;

  selection.keepToGpuTypes(cluster_.coversGpuTypes(promise.start.queue) ? totalOf(promise.start.holdings)
                                                                        : Resources());
  std::vector<std::vector<NodeId>> sets = promises_.widerPlacementsOf(promise, selection.job(), now);
  if (hasItsOwn && promise.topology.segmentSize == 0) sets.insert(sets.begin(), promise.nodes);
  std::optional<std::vector<NodeId>> best;
  Count most = 0;
  for (std::vector<NodeId>& nodes : sets) {
    std::erase_if(nodes, isBusy);
    const Count count = selection.tryOn(nodes, false) ? std::ssize(selection.job().nodes()) : 0;
    if (count >= std::max<Count>(sought, 1)) return nodes;
    if (count > most) best = nodes;
    most = std::max(most, count);
  }
  return best && selection.tryOn(*best, false) ? best : std::nullopt;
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
  if (watched && isNew(mirror_.find(record.id()))) planOnTheSpot(record, now);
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
