#include "plugin/engine/service.hpp"

#include <fmt/format.h>
#include <pthread.h>

namespace cohort {
namespace {

using namespace std::chrono_literals;

// The metrics are written so many seconds apart: at least, and if nothing changes.
constexpr Time kMetricsPause = 2;
constexpr Time kMetricsPeriod = 30;

void writeMetrics(const Metrics& metrics, const std::vector<MemberReport>& members, const Settings& settings,
                  Time now) {
  static std::string lastError;  // One export runs at a time.
  try {
    replaceFile(settings.metricsFile, metrics.text(members, settings, now));
    lastError.clear();
  } catch (const std::exception& error) {
    if (std::exchange(lastError, error.what()) != error.what()) slurm::logError("no metrics: " + lastError);
  }
}

}  // namespace

Service::Service() : setup_(std::make_shared<const Setup>(startingSetup(slurm::configuration()))) {
  metrics_.policyRead(!setup_->isFallback);
  thread_ = std::thread([this] { run(); });
}

Service::~Service() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  alarm_.notify_one();
  thread_.join();
}

void Service::reconfigure() {
  engine_.reset();
  announced_ = false;
  wake();
  try {
    setup_ = std::make_shared<const Setup>(readSetup(slurm::configuration()));
    metrics_.policyRead(true);
  } catch (const InputError& error) {
    slurm::logError(fmt::format("{}; the last good policy stays in force", error.what()));
    metrics_.policyRead(false);
  }
}

void Service::fail(const std::exception& error) {
  slurm::logError(fmt::format("{}; reading all jobs again", error.what()));
  engine_.reset();
  failedAt_ = std::time(nullptr);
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
    const Clock::time_point next = step();
    // However much there is to do, slurmctld gets its locks for at least half of the time.
    const Clock::duration rest = std::max<Clock::duration>(threadTime() - before, 1ms);
    lock.lock();
    alarm_.wait_for(lock, rest, [&] { return stopping_; });
    alarm_.wait_until(lock, next, [&] { return stopping_ || woken_; });
  }
}

Clock::time_point Service::step() {
  const slurm::Locks locks;
  const Clock::time_point start = Clock::now();
  const Time now = std::time(nullptr);
  Clock::time_point next = start + 100ms;
  if (!slurm::inCharge() || now == failedAt_) return next;
  try {
    if (engine_ && !engine_->followCluster(clusterChanged_.exchange(false), now)) engine_.reset();
    if (!engine_) {
      engine_ = std::make_unique<Engine>(setup_, metrics_, now, !std::exchange(announced_, true));
      exportedAt_ = 0;
    }
    next = engine_->step(now);
    exportMetrics(now);
    metrics_.heldLocks(std::chrono::duration<double>(Clock::now() - start).count());
  } catch (const std::exception& error) {
    fail(error);
  }
  return next;
}

// On a thread of its own, so that a file system that hangs stops nothing else.
void Service::exportMetrics(Time now) {
  if (setup_->settings().metricsFile.empty() || !engine_->isLoaded()) return;
  if (now < exportedAt_ + (engine_->version() != exportedVersion_ ? kMetricsPause : kMetricsPeriod)) return;
  if (export_.valid() && export_.wait_for(0s) != std::future_status::ready) return;
  exportedAt_ = now;
  exportedVersion_ = engine_->version();
  export_ = std::async(std::launch::async,
                       [metrics = metrics_, members = engine_->cluster().planner().report(), setup = setup_,
                        now] { writeMetrics(metrics, members, setup->settings(), now); });
}

}  // namespace cohort
