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

class Chore {
 public:
  // It rests after each slice, so that it takes no more than this percentage of the time.
  explicit Chore(int percent) : percent_(percent) {}

  void add(JobId job) { jobs_.push_back(job); }
  bool done() const { return jobs_.empty(); }
  Clock::time_point restsUntil() const { return restsUntil_; }

  // One slice, unless it is resting. With no jobs left, it first calls `begin`, which may add some.
  void work(const std::function<void(JobId)>& visit, const std::function<void()>& begin = {});

 private:
  int percent_;
  std::deque<JobId> jobs_;
  Clock::time_point restsUntil_;
};

}  // namespace cohort
