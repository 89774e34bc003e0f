// The engine's thread, and the life of the Engine that it drives.
//
// When nodes or the policy change, a successor is built and loaded beside the engine, which serves until
// then.
#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include "plugin/engine/engine.hpp"
#include "plugin/engine/publisher.hpp"
#include "plugin/engine/usage_keeper.hpp"

namespace cohort {

class Service {
 public:
  // Throws InputError.
  Service();
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  // Waits for the thread, so the caller holds none of slurmctld's locks.
  ~Service();

  // Any of slurmctld's locks on jobs will do for these.
  const Setup& setup() const { return *setup_; }
  const QueueChooser& chooser() const { return *chooser_; }

  // These need its write lock on jobs.
  void reconfigure();
  // Waits for the planner, and runs the action on the engine. Returns false if there is none, or it has
  // failed.
  bool withEngine(const std::function<void(Engine&)>& action);
  // Whether the engine may decide more starts. For a moment after a change it waits for its successor.
  bool mayPlan() const;
  const Engine* engine() const { return engine_.get(); }
  void jobMoved(JobId job);
  void jobChanged(JobId job);

  // These need no lock.
  void wake();
  void clusterChanged();

 private:
  void run();
  Clock::time_point step();
  bool plan();
  std::unique_lock<std::recursive_mutex> lockPlanner();
  void follow(Time now);
  void build();
  void adopt(Setup setup);
  void renewChooser();
  void followAccounts(Time now);
  void noteHistory(Time now);
  void fail(const std::exception& error);
  void exportMetrics(Time now);

  std::shared_ptr<const Setup> setup_;
  std::shared_ptr<const QueueChooser> chooser_;
  std::uint64_t accountsFingerprint_ = 0;
  Time accountsReadAt_ = 0;
  bool announced_ = false;
  const Clock::time_point began_ = Clock::now();
  bool hasTakenCharge_ = false;

  // The thread plans without slurmctld's locks, and holds this instead. Take it after those. Starting a job
  // calls the hooks from within the engine.
  std::recursive_mutex planning_;
  std::atomic<int> waiters_ = 0;  // They hold slurmctld's locks, so the planner pauses for them.
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Engine> successor_;
  std::optional<Clock::time_point> outdatedSince_;
  bool hasOldPolicy_ = false;  // Then it starts and preempts nothing, however long its successor takes.
  bool hasFailed_ = false;     // An exception may have left the engine in any state.
  Time failedAt_ = 0;
  // Only the thread touches these, and builds and destroys engines without any lock.
  std::optional<ClusterFacts> facts_;
  bool factsAreNews_ = false;
  std::unique_ptr<Engine> built_;
  std::vector<std::unique_ptr<Engine>> retired_;
  std::optional<History> unsavedHistory_;

  UsageKeeper usageKeeper_{slurm::configuration().stateFolder};
  History history_ = usageKeeper_.load();  // As the last engine had it a moment ago.
  Time historyNotedAt_ = 0;
  bool historyIsNew_ = false;

  Metrics metrics_;
  Publisher publisher_;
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
