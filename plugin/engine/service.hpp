// The planner's thread, and the life of the Engine that it drives.
#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "plugin/engine/engine.hpp"

namespace cohort {

class Service {
 public:
  // Throws InputError.
  Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  // Waits for the thread, so the caller holds none of slurmctld's locks.
  ~Service();

  // These need slurmctld's write lock on jobs, except that any lock on jobs will do for setup().
  void reconfigure();
  const Setup& setup() const { return *setup_; }
  Engine* engine() { return engine_.get(); }  // Null until the thread has made one.
  // After an exception, which may have left the engine in any state.
  void fail(const std::exception& error);

  // These need no lock.
  void wake();
  void clusterChanged();

 private:
  void run();
  Clock::time_point step();
  void exportMetrics(Time now);

  std::shared_ptr<const Setup> setup_;
  bool announced_ = false;
  std::unique_ptr<Engine> engine_;
  Time failedAt_ = 0;

  Metrics metrics_;
  std::future<void> export_;
  Time exportedAt_ = 0;
  std::uint64_t exportedVersion_ = 0;

  std::atomic<bool> clusterChanged_ = false;
  std::mutex mutex_;  // For these two.
  bool woken_ = false;
  bool stopping_ = false;
  std::condition_variable alarm_;
  std::thread thread_;
};

}  // namespace cohort
