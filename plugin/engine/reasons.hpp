// Tells each waiting job why it waits, and until when. With many jobs that takes a while, so new ones go
// first.
#pragma once

#include "plugin/engine/sliced_task.hpp"
#include "plugin/starts/promises.hpp"

namespace cohort {

class Reasons {
 public:
  Reasons(LiveCluster& cluster, Mirror& mirror, Promises& promises)
      : cluster_(cluster), mirror_(mirror), promises_(promises) {}

  // One slice of each kind of work. The planner is at rest.
  void work(Time now);
  // When there will be more to do, unless the planner changes before.
  Clock::time_point nextWork() const;

 private:
  void explain(JobId job, bool isInFront, Time now);
  void forecast(JobId job, Time now);
  void listWaiting();
  void listFronts();
  void show(JobId job, const Entry& entry);

  LiveCluster& cluster_;
  Mirror& mirror_;
  Promises& promises_;
  SlicedTask newcomers_{20};
  SlicedTask explanations_{2, std::chrono::seconds(10)};
  SlicedTask forecasts_{1, std::chrono::seconds(10)};
  std::uint64_t explainedVersion_ = 0;
  std::uint64_t forecastVersion_ = 0;
};

}  // namespace cohort
