// The starts that the engine makes itself. Each comes back to the gate through Slurm's select_nodes.
#include <algorithm>

#include "plugin/slurm/scheduling/launch.hpp"
#include "plugin/starts/gate.hpp"

namespace cohort {

using slurm::JobRecord;

// The parts of a heterogeneous job get nodes of their own, as under backfill. All are rehearsed before the
// first starts, since a start cannot be undone without a trace.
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
  for (const Placement& placement : placements) {
    if (!launch(placement, now)) return giveUp(placement.job, now);
  }
}

std::optional<Gate::Placement> Gate::rehearse(JobId job, const std::vector<NodeId>& taken, Time now) {
  const std::optional<JobRecord> record = slurm::findJob(job);
  const Promise* promise = promises_.find(job);
  if (!record || (promise == nullptr && mirror_.find(job)->hasQueue)) return std::nullopt;
  const slurm::Choice choice = promise != nullptr ? promise->choice : slurm::choicesOf(*record).at(0);
  std::optional<Placement> placement;
  slurm::rehearse(*record, choice, [&](slurm::Selection& selection) {
    if (promise == nullptr) {
      std::vector<NodeId> withheld = promises_.withheldFrom(*record, now);
      std::ranges::copy(taken, std::back_inserter(withheld));
      for (NodeId node = 0; node < std::ssize(cluster_.planner().nodes()); ++node) {
        if (!takesJobs(cluster_.stateOf(node))) withheld.push_back(node);
      }
      if (selection.passThrough(withheld)) placement = {job, choice, record->nodes()};
      return;
    }

    if (!placeAnywhere(selection, *promise, taken, now)) return;
    const Resources allocated = totalOf(record->holdings());
    if (!isWithinQuota(*promise, allocated)) return;
    placement = {job, choice, record->nodes(),
                 cluster_.demandOf(promise->start.queue, promise->start.flavors, allocated)};
  });
  return placement;
}

bool Gate::launch(const Placement& placement, Time now) {
  launching_ = &placement;
  const slurm::WaitReason limit =
      slurm::start(*slurm::findJob(placement.job), placement.choice, placement.nodes);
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
