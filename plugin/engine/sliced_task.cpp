#include "plugin/engine/sliced_task.hpp"

#include <algorithm>
#include <ctime>

namespace cohort {

constexpr std::chrono::milliseconds kPausePerJob(2);

Clock::duration threadTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void SlicedTask::work(const std::function<void(JobId)>& visit, const std::function<void()>& begin) {
  const Clock::time_point start = Clock::now();
  if (start < restsUntil_ || (done() && !begin)) return;
  const Clock::duration before = threadTime();
  if (done()) {
    begin();
    nextRound_ = start + std::min<Clock::duration>(longestPause_, kPausePerJob * jobs_.size());
  }
  while (!done()) {
    const JobId job = jobs_.front();
    jobs_.pop_front();
    visit(job);
    if (Clock::now() - start >= kSlice) break;
  }
  restsUntil_ = Clock::now() + (threadTime() - before) * (100 - percent_) / percent_;
  if (done()) restsUntil_ = std::max(restsUntil_, nextRound_);
}

}  // namespace cohort
