#include "plugin/jobs/reasons.hpp"

#include <algorithm>

namespace cohort {
namespace {

// So many jobs at the front of each queue get an expected start time.
constexpr std::size_t kMostForecasts = 100;

}  // namespace

void Reasons::work(Time now) {
  for (const JobId job : mirror_.takeUnexplained()) newcomers_.add(job);
  const auto explainOne = [&](JobId job) { explain(job, now); };
  newcomers_.work(explainOne);
  explanations_.work(explainOne, [&] { listWaiting(); });
  forecasts_.work([&](JobId job) { forecast(job, now); }, [&] { listFronts(); });
}

Clock::time_point Reasons::nextWork() const {
  const auto next = [](const SlicedTask& task, bool stale) {
    return stale || !task.done() ? task.restsUntil() : Clock::time_point::max();
  };
  return std::min({next(newcomers_, false), next(explanations_, explainedVersion_ != mirror_.version()),
                   next(forecasts_, forecastVersion_ != mirror_.version())});
}

void Reasons::listWaiting() {
  if (std::exchange(explainedVersion_, mirror_.version()) == mirror_.version()) return;
  for (const auto& [job, entry] : mirror_.entries()) {
    if (entry.standing == Standing::Waiting) explanations_.add(job);
  }
}

void Reasons::listFronts() {
  if (std::exchange(forecastVersion_, mirror_.version()) == mirror_.version()) return;
  for (const std::string& queue : cluster_.setup().queues) {
    std::vector<JobId> jobs = cluster_.planner().pending(queue);
    jobs.resize(std::min(jobs.size(), kMostForecasts));
    for (const JobId job : jobs) forecasts_.add(job);
  }
}

void Reasons::explain(JobId job, Time now) {
  Entry* entry = mirror_.find(job);
  if (entry == nullptr || entry->standing != Standing::Waiting) return;
  const Wait wait = cluster_.planner().explain(job);
  // Only the nodes that it avoids for now could serve it.
  if (wait.permanent && entry->failedStarts && !entry->failedStarts->avoided.empty()) {
    entry->failedStarts->avoided.clear();
    return mirror_.backOff(job, now, 1, false, entry->reason);
  }
  entry->reason = wait.reason == Reason::Ready ? "" : reasonText(wait.reason, wait.message);
  show(job, *entry);
}

void Reasons::forecast(JobId job, Time now) {
  Entry* entry = mirror_.find(job);
  if (entry == nullptr || entry->standing != Standing::Waiting) return;
  const std::optional<Forecast> forecast = cluster_.planner().forecast(job);
  entry->expectedStart = forecast && forecast->time < kNever ? std::max(now, forecast->time) : 0;
  show(job, *entry);
}

// The job may have been cancelled since it was read.
void Reasons::show(JobId job, const Entry& entry) {
  const std::optional<slurm::JobRecord> record = slurm::findJob(job);
  if (record && record->phase(std::time(nullptr)) == slurm::Phase::Eligible) mirror_.show(*record, entry);
}

}  // namespace cohort
