#include "plugin/starts/unqueued_holds.hpp"

#include <algorithm>

#include "plugin/slurm/scheduling/selection.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;

// Slurm gives jobs without a time limit a year.
constexpr Time kOpenEnded = Time{300} * 24 * 60 * 60;
// Both of Slurm's schedulers have had their turn by then, and have some other ground not to start it.
constexpr Time kLongestDue = 90;

}  // namespace

bool overlap(std::span<const NodeId> nodes, std::span<const NodeId> sorted) {
  return std::ranges::any_of(nodes, [&](NodeId node) { return std::ranges::binary_search(sorted, node); });
}

void UnqueuedHolds::follow(Time now) {
  for (auto each = holds_.begin(); each != holds_.end();) {
    const auto hold = each++;
    if (!mirror_.unqueued().contains(hold->first)) lift(holds_.extract(hold).mapped(), now);
  }
  forecasts_.work([&](JobId job) { forecast(job, now); }, [&] { listFirsts(now); });
}

void UnqueuedHolds::listFirsts(Time now) {
  if (std::exchange(listedAt_, now) == now) return;
  std::map<std::vector<std::string>, JobRecord> firsts;
  for (const JobId job : mirror_.unqueued()) {
    const std::optional<JobRecord> record = slurm::findJob(job);
    if (!record || record->leader() != 0) continue;
    JobRecord& first = firsts.try_emplace(record->partitions(), *record).first->second;
    if (record->goesBefore(first)) first = *record;
  }
  std::map<JobId, Hold> kept;
  for (const auto& first : firsts) {
    forecasts_.add(first.second.id());
    kept.insert(holds_.extract(first.second.id()));
  }
  for (auto& hold : std::exchange(holds_, std::move(kept))) lift(hold.second, now);
}

void UnqueuedHolds::forecast(JobId job, Time now) {
  mirror_.refresh(job, now);
  if (!mirror_.unqueued().contains(job)) return;
  const JobRecord record = *slurm::findJob(job);
  slurm::EarliestStart start{kNever};
  for (const slurm::Choice& choice : slurm::choicesOf(record)) {
    std::optional<slurm::EarliestStart> each = slurm::earliestStart(record, choice);
    if (each && each->time < start.time) start = std::move(*each);
  }
  std::erase_if(start.nodes, [&](NodeId node) { return node >= std::ssize(cluster_.planner().nodes()); });

  Hold& hold = holds_[job];
  const bool isDue = start.time <= now + 1;
  if (isDue && hold.dueSince == 0) slurm::schedule();
  hold.dueSince = !isDue ? 0 : hold.dueSince != 0 ? hold.dueSince : now;
  if (isDue && now > hold.dueSince + kLongestDue) start.nodes.clear();
  if (start.nodes != hold.nodes) lift(hold, now);
  const bool isOverdue =
      start.time > now + kOpenEnded && now - record.submitTime() >= cluster_.settings().holdAfter;
  hold.job = job;
  hold.time = isOverdue ? now : start.time;
  hold.nodes = std::move(start.nodes);
  hold.bindsOwners = !hasBorrowers(hold.nodes);
}

bool UnqueuedHolds::hasBorrowers(const std::vector<NodeId>& nodes) const {
  return !nodes.empty() && std::ranges::any_of(mirror_.entries(), [&](const auto& entry) {
    if (entry.second.standing != Standing::Running || !cluster_.planner().borrows(entry.first)) return false;
    const std::optional<JobRecord> record = slurm::findJob(entry.first);
    return record && overlap(record->nodes(), nodes);
  });
}

void UnqueuedHolds::lift(Hold& hold, Time now) {
  for (const JobId job : std::exchange(hold.turnedAway, {})) {
    Entry* entry = mirror_.find(job);
    if (entry == nullptr || !entry->findings) continue;
    entry->findings->avoidedUntil = entry->validUntil = now;
  }
}

std::vector<UnqueuedHolds::Hold*> UnqueuedHolds::binding(JobRecord record, Time end) {
  std::vector<Hold*> holds;
  for (auto& [job, hold] : holds_) {
    const std::optional<JobRecord> holder = slurm::findJob(job);
    if (holder && hold.time < end && holder->goesBefore(record)) holds.push_back(&hold);
  }
  return holds;
}

}  // namespace cohort
