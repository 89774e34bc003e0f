// Work on many jobs, done in short slices so that slurmctld's locks are never held for long.
#pragma once

#include <chrono>
#include <deque>
#include <functional>

#include "core/state.hpp"

namespace cohort {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kSlice(2);

// The processor time of this thread. Unlike the wall clock, it does not run while the machine is busy.
Clock::duration threadTime();

class SlicedTask {
 public:
  // It rests after each slice, so that it takes no more than this percentage of the time. Its rounds are the
  // further apart the more jobs they have, up to `longestPause`.
  explicit SlicedTask(int percent, Clock::duration longestPause = {})
      : percent_(percent), longestPause_(longestPause) {}

  void add(JobId job) { jobs_.push_back(job); }
  bool done() const { return jobs_.empty(); }
  Clock::time_point restsUntil() const { return restsUntil_; }

  // One slice, unless it is resting. With no jobs left, it first calls `begin`, which may add a round of
  // them.
  void work(const std::function<void(JobId)>& visit, const std::function<void()>& begin = {});

 private:
  int percent_;
  Clock::duration longestPause_;
  std::deque<JobId> jobs_;
  Clock::time_point restsUntil_;
  Clock::time_point nextRound_;
};

}  // namespace cohort
