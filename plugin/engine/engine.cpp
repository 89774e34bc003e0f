#include "plugin/engine/engine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "plugin/jobs/second_opinion.hpp"
#include "plugin/slurm/scheduling/launch.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;
using Drift = LiveCluster::Drift;
using namespace std::chrono_literals;

// Slurm has no hook for much that matters, so the engine looks this often: always, and while jobs are about
// to start.
constexpr auto kPoll = 250ms;
constexpr auto kEagerPoll = 25ms;
constexpr Time kLongestSweepPause = 5;
constexpr int kMostStartsPerPlan = 16;

}  // namespace

// Slurm's times of change are whole seconds, so one that equals the last look may be news.
Drift Engine::followCluster(bool surelyChanged, Time now) {
  promises_.adopt(now);
  const slurm::Changes changes = slurm::lastChanges();
  const Time since = std::exchange(followedAt_, now);
  const bool isDue = surelyChanged || now != since;
  if (isDue && changes.nodes >= since) drift_ = std::max(drift_, cluster_.nodesDrift());
  if (drift_ == Drift::Invalid) return drift_;
  // A node's registration need not count as a change.
  if ((changes.nodes >= since || isDue) && cluster_.followStates(now)) mirror_.touch();

  if (isDue && changes.partitions >= since) drift_ = std::max(drift_, cluster_.partitionsDrift());
  if (isDue && since != 0 && std::max(changes.partitions, changes.reservations) >= since) mirror_.expireAll();
  wantsSweep_ = wantsSweep_ || surelyChanged;
  return drift_;
}

bool Engine::load(Time now) {
  if (!std::exchange(isListed_, true))
    slurm::forEachJob([&](JobRecord record) { changed_.add(record.id()); });
  catchUp(now);
  changed_.work([&](JobId job) { mirror_.refresh(job, now); });
  return changed_.done();
}

void Engine::succeed(const Engine& predecessor, Time now) {
  for (const auto& [job, entry] : predecessor.mirror_.entries()) {
    if (entry.standing == Standing::Leaving) mirror_.reread(job, now);
  }
}

Clock::time_point Engine::step(Time now) {
  load(now);
  sweep_.work([&](JobId job) { mirror_.skim(job, now); }, [&] { listJobs(now); });
  if (cluster_.enforces()) unqueuedHolds_.follow(now);
  if (!keepPromises(now) || !moved_.empty()) return Clock::now();

  Clock::time_point next = Clock::now() + (promises_.empty() || !cluster_.enforces() ? kPoll : kEagerPoll);
  if (cluster_.enforces()) {
    if (promises_.atRest(now)) reasons_.work(now);
    if (!cluster_.awaitsNodes(now)) next = std::min(next, reasons_.nextWork());
  }
  if (!changed_.done()) next = std::min(next, changed_.restsUntil());
  if (wantsSweep_ || !sweep_.done()) next = std::min(next, sweep_.restsUntil());
  return next;
}

bool Engine::plan(Time now, const std::function<bool()>& pauses) {
  if (promises_.atRest(now)) return false;
  const Clock::time_point start = Clock::now();
  const bool decided = promises_.plan(now, kMostStartsPerPlan, pauses);
  metrics_.planned(std::chrono::duration<double>(Clock::now() - start).count(), decided);
  return decided || !promises_.atRest(now);
}

// Returns false if its time is up before all that could be done is. The tasks of an array are planned here,
// one after the other, since it takes the locks to split them off.
bool Engine::keepPromises(Time now) {
  const Clock::time_point end = Clock::now() + 2 * kSlice;
  const auto isLate = [&] { return Clock::now() >= end; };
  while (true) {
    const bool hasSplit = promises_.confirm(now);
    const std::uint64_t before = mirror_.version();
    reclaim_.advance(now);
    // A victim that has just been stopped leaves its nodes completing.
    if (mirror_.version() != before && cluster_.followStates(now)) mirror_.touch();
    const bool hasStartedAll = startDueJobs(now, isLate);
    promises_.dropWithdrawn(now);
    if (!hasStartedAll) return false;
    if (!hasSplit || isLate() || !plan(now, isLate)) return true;
    promises_.adopt(now);
  }
}

// A step has time for a few starts, so it does not review the hundreds that may be next.
bool Engine::startDueJobs(Time now, const std::function<bool()>& isLate) {
  std::optional<bool> startsJobs;  // Under CompleteWait, asking scans all jobs.
  for (const JobId job : promises_.oldestFirst()) {
    if (!promises_.review(job, now)) continue;
    if (!startsJobs) startsJobs = slurm::startsJobs();
    if (!*startsJobs) continue;

    gate_.start(job, now);
    if (isLate()) return false;
  }
  return true;
}

void Engine::catchUp(Time now) {
  promises_.adopt(now);
  for (const JobId job : std::exchange(moved_, {})) mirror_.refresh(job, now);
}

void Engine::listJobs(Time now) {
  // Time alone changes little, so a long queue is swept less often while nothing else happens.
  const Time pause = std::clamp<Time>(std::ssize(mirror_.entries()) / 1000, 1, kLongestSweepPause);
  const bool changed = std::exchange(wantsSweep_, false) || slurm::lastChanges().jobs >= sweptAt_;
  if (!changed && now < sweptAt_ + pause) return;
  sweptAt_ = now;
  std::size_t known = 0;
  slurm::forEachJob([&](JobRecord record) {
    sweep_.add(record.id());
    known += mirror_.entries().count(record.id());
  });
  if (known == mirror_.entries().size()) return;
  for (const auto& entry : mirror_.entries()) {
    if (!slurm::findJob(entry.first)) sweep_.add(entry.first);
  }
}

std::vector<MemberReport> Engine::report(Time now) {
  if (!cluster_.enforces()) promises_.withdrawAll(now);
  return cluster_.planner().report();
}

void Engine::select(slurm::Selection& selection, bool mayPlan, Time now) {
  catchUp(now);
  if (selection.job().isInteractive() && cluster_.followStates(now)) mirror_.touch();
  gate_.select(selection, mayPlan, now);
  // Slurm is about to overwrite its reason.
  if (mirror_.find(selection.job().id()) != nullptr && !mirror_.unqueued().contains(selection.job().id()))
    changed_.add(selection.job().id());
}

bool Engine::refuses(JobRecord record, const std::string& partition, Time now) {
  promises_.adopt(now);
  const std::optional<std::string> reason = whyNever(record, partition, cluster_, now);
  if (reason) slurm::logInfo(fmt::format("refusing job {} in {}: {}", record.name(), partition, *reason));
  return reason.has_value();
}

void Engine::jobBegan(JobRecord record, Time now) {
  promises_.adopt(now);
  promises_.kept(record, now);
}

bool Engine::hasUnqueuedJobBefore(JobRecord record) const {
  return std::ranges::any_of(mirror_.unqueued(), [&](JobId job) {
    const std::optional<JobRecord> other = slurm::findJob(job);
    return other && other->priority() > record.priority() && other->sharesNodesWith(record);
  });
}

}  // namespace cohort
