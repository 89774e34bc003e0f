// The starts that the engine makes itself. Each comes back to the gate through Slurm's select_nodes.
#include <algorithm>

#include "plugin/slurm/scheduling/launch.hpp"
#include "plugin/starts/gate.hpp"
#include "plugin/starts/wider_placements.hpp"

namespace cohort {

using slurm::JobRecord;

// The parts of a heterogeneous job get nodes of their own, as under backfill. All are rehearsed before the
// first starts, since a start that is undone leaves a trace, and delays the job.
void Gate::start(JobId job, Time now) {
  // select_nodes leaves licences and dependencies to its caller.
  for (const JobId part : mirror_.partsOf(job)) mirror_.refresh(part, now);
  const Promise* promise = promises_.find(job);
  if (promise == nullptr) return;
  tooLarge_.clear();
  std::vector<JobId> parts = mirror_.partsOf(job);
  std::erase_if(parts,
                [&](JobId part) { return mirror_.find(part) == nullptr || mirror_.find(part)->runs(); });
  std::ranges::sort(parts);
  const bool isReady = std::ranges::all_of(parts, [&](JobId part) {
    return promises_.find(part) == nullptr || promises_.find(part)->stage == Stage::Ready;
  });
  if (isReady && parts.size() == 1 && launch({job, promise->choice, promise->nodes}, now)) return;
  if (promises_.find(job) == nullptr) return;

  std::vector<Placement> placements;
  std::vector<NodeId> taken;
  for (const JobId part : parts) {
    std::optional<Placement> placement = rehearse(part, taken, now);
    if (!placement) break;
    std::ranges::copy(placement->nodes, std::back_inserter(taken));
    core::charge(placement->demand);
    placements.push_back(std::move(*placement));
  }
  for (const Placement& placement : placements) core::refund(placement.demand);
  if (placements.size() < parts.size()) {
    if (isReady)
      giveUp(promises_.find(parts[placements.size()]) != nullptr ? parts[placements.size()] : job, now);
    return;
  }
  launchTogether(placements, now);
}

void Gate::launchTogether(std::span<Placement> parts, Time now) {
  for (Placement& part : parts) {
    for (const Placement& other : parts) {
      if (&other != &part) std::ranges::copy(other.nodes, std::back_inserter(part.ofOtherParts));
    }
    if (launch(part, now)) {
      if (const std::optional<JobRecord> record = slurm::findJob(part.job)) part.nodes = record->nodes();
      continue;
    }
    giveUp(part.job, now);
    for (const Placement& started : std::span(parts.data(), &part)) {
      if (const std::optional<JobRecord> record = slurm::findJob(started.job)) slurm::undoStart(*record);
      mirror_.reread(started.job, now);
    }
    return;
  }
}

std::optional<Gate::Placement> Gate::rehearse(JobId job, const std::vector<NodeId>& taken, Time now) {
  const std::optional<JobRecord> record = slurm::findJob(job);
  const Promise* promise = promises_.find(job);
  if (!record || (promise == nullptr && mirror_.find(job)->hasQueue)) return std::nullopt;
  if (promise == nullptr) return rehearseWithoutQueue(*record, taken, now);
  std::optional<Placement> placement;
  slurm::rehearse(*record, promise->choice, [&](slurm::Selection& selection) {
    std::optional<std::vector<NodeId>> among = placeAnywhere(selection, *promise, taken, now);
    if (!among) return false;
    const Resources allocated = totalOf(record->holdings());
    if (!isWithinQuota(*promise, allocated)) return false;
    // A start, unlike a rehearsal, fits the whole job on the nodes of each count, which may take more of
    // them.
    if (nodesCountedIn(record->constraint()) > 0) {
      if (auto wider = promises_.widerPlacementsOf(*promise, *record, now); !wider.empty())
        among = wider.back();
    }
    if (!mayLeaveSlots(cluster_, promise->topology) || *among == record->nodes()) among->clear();
    placement = {job, promise->choice, record->nodes(), std::move(*among),
                 cluster_.demandOf(promise->start.queue, promise->start.flavors, allocated)};
    return true;
  });
  return placement;
}

std::optional<Gate::Placement> Gate::rehearseWithoutQueue(JobRecord record, const std::vector<NodeId>& taken,
                                                          Time now) {
  NodeSet withheld(cluster_.planner().nodes().size());
  for (const NodeId node : promises_.withheldFrom(record, now)) withheld[node] = true;
  for (const NodeId node : taken) withheld[node] = true;
  std::vector<NodeId> free;
  for (NodeId node = 0; node < std::ssize(withheld); ++node) {
    if (!withheld[node] && takesJobs(cluster_.stateOf(node))) free.push_back(node);
  }
  std::optional<Placement> placement;
  for (const slurm::Choice& choice : describePending(record, nullptr, cluster_, now).choicesWithoutQueue) {
    slurm::rehearse(record, choice, [&](slurm::Selection& selection) {
      if (selection.tryOn(free, false)) placement = {record.id(), choice, record.nodes(), free};
      return placement.has_value();
    });
    if (placement) break;
  }
  return placement;
}

bool Gate::launch(const Placement& placement, Time now) {
  launching_ = &placement;
  std::vector<NodeId> offered = placement.among;
  std::ranges::copy(placement.nodes, std::back_inserter(offered));
  const slurm::WaitReason limit = slurm::start(*slurm::findJob(placement.job), placement.choice, offered);
  launching_ = nullptr;
  mirror_.refresh(placement.job, now);
  if (limit != 0 && promises_.find(placement.job) != nullptr)
    promises_.backOff(placement.job, now, "", limit);
  const Entry* entry = mirror_.find(placement.job);
  return entry == nullptr || entry->runs();
}

void Gate::giveUp(JobId job, Time now) {
  if (promises_.find(job) == nullptr) return;
  tooLarge_.empty() ? promises_.avoid(job, now) : promises_.replanWith(job, tooLarge_, now);
}

}  // namespace cohort
