#include "plugin/engine/engine.hpp"

#include <algorithm>

namespace cohort {
namespace {

using slurm::JobRecord;
using namespace std::chrono_literals;

// Slurm has no hook for much that matters, so the engine looks this often: always, and while jobs are about
// to start.
constexpr auto kPoll = 250ms;
constexpr auto kEagerPoll = 50ms;
constexpr Time kLongestSweepPause = 5;
// A pass of Slurm's scheduler sorts every pending job, in about a twentieth of this pause.
constexpr auto kPassPausePerJob = 50us;
constexpr auto kLongestPassPause = 1s;

}  // namespace

// srun is tried at once only if no pending job has a higher priority. For sbatch, finding that out would be
// wasted work.
Rank firstRank(JobRecord record, const Setup& setup) {
  const auto hasQueue = [&](const std::string& partition) { return setup.queues.contains(partition); };
  if (std::ranges::none_of(record.partitions(), hasQueue)) return Rank::Unqueued;
  return record.isInteractive() ? Rank::Ready : Rank::Waiting;
}

Engine::Engine(std::shared_ptr<const Setup> setup, Metrics& metrics, Time now, bool announce)
    : metrics_(metrics), cluster_(std::move(setup), now, announce), followedAt_(now) {
  slurm::forEachJob([&](JobRecord record) { changed_.add(record.id()); });
}

// Slurm's times of change are whole seconds, so one that equals the last look may be news.
bool Engine::followCluster(bool surelyChanged, Time now) {
  const slurm::Changes changes = slurm::lastChanges();
  const Time since = std::exchange(followedAt_, now);
  if ((surelyChanged || now != since) && changes.nodes >= since && cluster_.nodesDiffer()) return false;
  // A node's registration need not count as a change.
  if ((changes.nodes >= since || now != since) && cluster_.followDrains()) mirror_.touch();

  if (!surelyChanged && now == since) return true;
  if (changes.partitions >= since && !cluster_.followPartitions()) return false;
  if (std::max(changes.partitions, changes.reservations) >= since) mirror_.expireAll();
  wantsSweep_ = wantsSweep_ || surelyChanged;
  return true;
}

Clock::time_point Engine::step(Time now) {
  catchUp(now);
  changed_.work([&](JobId job) { mirror_.refresh(job, now); });
  if (!loaded_ && !changed_.done()) return changed_.restsUntil();
  if (!std::exchange(loaded_, true)) promises_.wantPass();

  sweep(now);
  reclaim_.advance(now);
  promises_.confirm(now);
  promises_.review(now);
  plan(now);
  askForPass();
  if (!promises_.atRest(now) || !moved_.empty()) return Clock::now();

  Clock::time_point next = Clock::now() + (promises_.empty() || !cluster_.enforces() ? kPoll : kEagerPoll);
  if (cluster_.enforces()) {
    reasons_.work(now);
    next = std::min(next, reasons_.nextWork());
  }
  if (promises_.wantsPass()) next = std::min(next, nextPass_);
  if (!changed_.done()) next = std::min(next, changed_.restsUntil());
  if (wantsSweep_ || !sweep_.done()) next = std::min(next, sweep_.restsUntil());
  return next;
}

void Engine::catchUp(Time now) {
  for (const JobId job : std::exchange(moved_, {})) mirror_.refresh(job, now);
}

void Engine::sweep(Time now) {
  if (const JobId tried = std::exchange(lastTried_, 0); tried != 0) {
    for (const JobId job : mirror_.takeOverwritten()) {
      if (job != tried) mirror_.refresh(job, now);
    }
    mirror_.refresh(tried, now);
  }
  sweep_.work([&](JobId job) { mirror_.refresh(job, now); }, [&] { listJobs(now); });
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

void Engine::plan(Time now) {
  if (promises_.atRest(now)) return;
  const Clock::time_point start = Clock::now();
  bool decided = false;
  while (Clock::now() - start < 2 * kSlice && promises_.decide(now)) {
    decided = true;
    promises_.confirm(now);
  }
  metrics_.planned(std::chrono::duration<double>(Clock::now() - start).count(), decided);
  if (!decided) return;
  reclaim_.advance(now);
  promises_.review(now);
}

void Engine::askForPass() {
  if (Clock::now() < nextPass_ || !promises_.takeWantsPass()) return;
  slurm::schedule();
  nextPass_ = Clock::now() +
              std::min<Clock::duration>(kPassPausePerJob * mirror_.entries().size(), kLongestPassPause);
}

void Engine::select(slurm::Selection& selection, Time now) {
  catchUp(now);
  // A scheduler's pass overwrites the reasons of the jobs that it stops at.
  wantsSweep_ = true;
  lastTried_ = selection.job().id();
  gate_.select(selection, now);
}

void Engine::jobBegan(JobRecord record, Time now) {
  moved_.push_back(record.id());
  promises_.kept(record, now);
  for (const std::string& partition : record.partitions()) {
    if (cluster_.hasQueue(partition)) metrics_.admitted(partition, now - record.submitTime());
  }
}

Rank Engine::jobChanged(JobRecord record) {
  changed_.add(record.id());
  const Entry* entry = mirror_.find(record.id());
  return entry != nullptr && !entry->runs() ? entry->rank : firstRank(record, cluster_.setup());
}

}  // namespace cohort
