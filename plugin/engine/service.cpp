#include "plugin/engine/service.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>

namespace cohort {
namespace {

using Drift = LiveCluster::Drift;
using namespace std::chrono_literals;

// An outdated engine waits this long for its successor, which is enough for all but large clusters.
constexpr auto kSuccessionPause = 250ms;

// Then the starts that are decided are made, and changes taken in.
constexpr auto kLongestPlan = 50ms;

// The metrics are written so many seconds apart: at least, and if nothing changes.
constexpr Time kMetricsPause = 2;
constexpr Time kMetricsPeriod = 30;

// As often as Slurm saves its own state.
constexpr Time kHistoryPause = 5;

bool goesByAccounts(const QueueRules& rules) {
  return rules.queueBy == QueueBy::Account ||
         std::ranges::any_of(rules.matches, [](const QueueMatch& match) { return !match.accounts.empty(); });
}

bool remembersUsage(const Policy& policy) {
  return policy.settings.usageHalfLife > 0 || policy.admissionFairSharing;
}

void writeMetrics(const Metrics& metrics, const std::vector<MemberReport>& members, const Policy& policy,
                  Time now) {
  static std::string lastError;  // One export runs at a time.
  try {
    replaceFile(policy.settings.metricsFile, metrics.text(members, policy, now));
    lastError.clear();
  } catch (const std::exception& error) {
    if (std::exchange(lastError, error.what()) != error.what()) slurm::logError("no metrics: " + lastError);
  }
}

}  // namespace

Service::Service() {
  adopt(startingSetup(slurm::configuration()));
  thread_ = std::thread([this] { run(); });
}

Service::~Service() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  alarm_.notify_one();
  thread_.join();
  noteHistory(std::time(nullptr));
  if (historyIsNew_) usageKeeper_.save(history_);
}

void Service::adopt(Setup setup) {
  metrics_.policyRead(!setup.isFallback);
  setup_ = std::make_shared<const Setup>(std::move(setup));
  renewChooser();
}

// An engine is outdated if it has another chooser.
void Service::renewChooser() {
  accountsFingerprint_ = slurm::accountsFingerprint();
  chooser_ = std::make_shared<const QueueChooser>(setup_->loaded.policy, slurm::accounting().accountParents);
}

void Service::followAccounts(Time now) {
  if (std::exchange(accountsReadAt_, now) != now && goesByAccounts(setup_->settings().queueRules) &&
      slurm::accountsFingerprint() != accountsFingerprint_) {
    renewChooser();
  }
}

void Service::noteHistory(Time now) {
  if (!engine_ || hasFailed_ || !remembersUsage(setup_->loaded.policy)) return;
  historyNotedAt_ = now;
  history_ = engine_->cluster().planner().history();
  historyIsNew_ = true;
}

// Slurm may have changed under a policy that stays, so the engine is outdated in any case.
void Service::reconfigure() {
  const std::unique_lock lock = lockPlanner();
  noteHistory(std::time(nullptr));
  const bool observed = setup_->settings().observeOnly;
  try {
    adopt(readSetup(slurm::configuration()));
  } catch (const std::runtime_error& error) {
    slurm::logError(fmt::format("{}; the last good policy stays in force", error.what()));
    metrics_.policyRead(false);
    renewChooser();
  }
  announced_ = false;
  successor_.reset();
  outdatedSince_ = Clock::now();
  hasOldPolicy_ =
      engine_ && !std::ranges::equal(engine_->cluster().setup().loaded.manifests, setup_->loaded.manifests,
                                     {}, &InputFile::text, &InputFile::text);
  if (engine_ &&
      (observed != setup_->settings().observeOnly || engine_->cluster().nodesDrift() == Drift::Invalid))
    engine_.reset();
  publisher_.follow(setup_, metrics_.observer(), std::time(nullptr));
  clusterChanged();
}

// It is dropped only at the next step, since the exception may come from a hook that the engine has called.
void Service::fail(const std::exception& error) {
  slurm::logError(fmt::format("{}; reading all jobs again", error.what()));
  hasFailed_ = true;
  failedAt_ = std::time(nullptr);
}

std::unique_lock<std::recursive_mutex> Service::lockPlanner() {
  ++waiters_;
  std::unique_lock lock(planning_);
  --waiters_;
  return lock;
}

bool Service::withEngine(const std::function<void(Engine&)>& action) {
  const std::unique_lock lock = lockPlanner();
  if (!engine_ || hasFailed_) return false;
  try {
    action(*engine_);
  } catch (const std::exception& error) {
    fail(error);
  }
  return !hasFailed_;
}

bool Service::mayPlan() const {
  return !hasOldPolicy_ && (!outdatedSince_ || Clock::now() > *outdatedSince_ + kSuccessionPause);
}

void Service::jobMoved(JobId job) {
  if (engine_) engine_->jobMoved(job);
  if (successor_) successor_->jobMoved(job);
  wake();
}

void Service::jobChanged(JobId job) {
  if (engine_) engine_->jobChanged(job);
  if (successor_) successor_->jobChanged(job);
  wake();
}

void Service::wake() {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(woken_, true)) return;
  }
  alarm_.notify_one();
}

void Service::clusterChanged() {
  clusterChanged_ = true;
  wake();
}

void Service::run() {
  pthread_setname_np(pthread_self(), "cohort");
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    woken_ = false;
    lock.unlock();
    const Clock::duration before = threadTime();
    Clock::time_point next = step();
    // However much there is to do, slurmctld gets its locks for at least half of the time.
    const Clock::duration rest = std::max<Clock::duration>(threadTime() - before, 1ms);
    const Clock::time_point rested = Clock::now() + rest;
    build();
    if (unsavedHistory_) usageKeeper_.save(*std::exchange(unsavedHistory_, std::nullopt));
    if (plan() || built_) next = Clock::now();
    lock.lock();
    alarm_.wait_until(lock, rested, [&] { return stopping_; });
    alarm_.wait_until(lock, next, [&] { return stopping_ || woken_; });
  }
}

Clock::time_point Service::step() {
  const slurm::Locks locks;
  const std::lock_guard lock(planning_);
  const Clock::duration before = threadTime();
  const Time now = std::time(nullptr);
  Clock::time_point next = Clock::now() + 100ms;
  try {
    publisher_.follow(setup_, metrics_.observer(), now);
    // A starting slurmctld takes charge within moments, and accepts jobs at once.
    if (!slurm::inCharge()) return std::min(next, Clock::now() + (Clock::now() - began_) / 8);
    if (now == failedAt_) return next;
    if (!std::exchange(hasTakenCharge_, true)) slurm::renewInflatedPriorities();
    if (now >= historyNotedAt_ + kHistoryPause) noteHistory(now);
    if (std::exchange(historyIsNew_, false)) {
      unsavedHistory_ = history_;
      publisher_.publishUsage(history_);
    }
    followAccounts(now);
    follow(now);
    if (engine_ && !hasOldPolicy_) {
      next = engine_->step(now);
      exportMetrics(now);
    }
    if (successor_) next = Clock::now();
    metrics_.heldLocks(std::chrono::duration<double>(threadTime() - before).count());
  } catch (const std::exception& error) {
    fail(error);
  }
  return next;
}

// A successor that is outdated itself still takes over, or frequent changes would keep any from doing so.
void Service::follow(Time now) {
  const bool changed = clusterChanged_.exchange(false);
  if (built_ && &built_->cluster().chooser() == chooser_.get()) successor_ = std::move(built_);
  const bool hasFailed = std::exchange(hasFailed_, false);
  Drift drift = Drift::None;
  for (std::unique_ptr<Engine>* each : {&successor_, &engine_}) {
    drift = *each && !hasFailed ? (*each)->followCluster(changed, now) : Drift::Invalid;
    if (*each && drift == Drift::Invalid) retired_.push_back(std::move(*each));
  }
  if (successor_ && successor_->load(now)) {
    if (engine_) successor_->succeed(*engine_, now);
    retired_.push_back(std::exchange(engine_, std::move(successor_)));
    drift = engine_->followCluster(false, now);
    outdatedSince_.reset();
    hasOldPolicy_ = false;
    exportedAt_ = 0;
  }
  if (drift == Drift::None && &engine_->cluster().chooser() == chooser_.get()) return;
  if (!outdatedSince_) outdatedSince_ = Clock::now();
  if (successor_) return;
  noteHistory(now);
  facts_.emplace(setup_, chooser_, history_, now);
  factsAreNews_ = !std::exchange(announced_, true);
}

void Service::build() {
  retired_.clear();
  built_.reset();
  try {
    if (facts_)
      built_ = std::make_unique<Engine>(*std::exchange(facts_, std::nullopt), metrics_, factsAreNews_);
  } catch (const std::exception& error) {
    const std::lock_guard lock(planning_);
    fail(error);
  }
}

bool Service::plan() {
  const Clock::time_point end = Clock::now() + kLongestPlan;
  const auto pauses = [&] { return waiters_ > 0 || Clock::now() > end; };
  bool hasWork = false;
  withEngine([&](Engine& engine) { hasWork = mayPlan() && engine.plan(std::time(nullptr), pauses); });
  return hasWork;
}

// On a thread of its own, so that a file system that hangs stops nothing else.
void Service::exportMetrics(Time now) {
  if (setup_->settings().metricsFile.empty()) return;
  if (now < exportedAt_ + (engine_->version() != exportedVersion_ ? kMetricsPause : kMetricsPeriod)) return;
  if (export_.valid() && export_.wait_for(0s) != std::future_status::ready) return;
  exportedAt_ = now;
  std::vector<MemberReport> members = engine_->report(now);
  exportedVersion_ = engine_->version();
  export_ =
      std::async(std::launch::async, [metrics = metrics_, members = std::move(members), setup = setup_, now] {
        writeMetrics(metrics, members, setup->loaded.policy, now);
      });
}

}  // namespace cohort
