#include "plugin/engine/reasons.hpp"

#include <algorithm>

#include "plugin/jobs/second_opinion.hpp"

namespace cohort {
namespace {

// So many jobs at the front of each queue get an expected start time, and a second opinion on their room.
constexpr std::size_t kMostForecasts = 100;

}  // namespace

void Reasons::work(Time now) {
  for (const JobId job : mirror_.takeUnexplained()) newcomers_.add(job);
  const auto explainOne = [&](JobId job) { explain(job, false, now); };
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

void Reasons::explain(JobId job, bool isInFront, Time now) {
  Entry* entry = mirror_.find(job);
  const std::optional<slurm::JobRecord> record = slurm::findJob(job);
  if (entry == nullptr || entry->standing != Standing::Waiting || !record ||
      record->fingerprint() != entry->fingerprint)
    return;
  const Wait wait = cluster_.planner().explain(job);
  const JobFindings* findings = entry->findings.get();
  const bool isInDoubt = isInFront || wait.permanent || (findings != nullptr && findings->measurement);
  if (isInDoubt &&
      takeSecondOpinion(*record, wait, promises_.withheldFrom(*record, now), cluster_, mirror_, now))
    return;
  entry->reason = wait.reason == Reason::Ready ? "" : reasonText(wait.reason, wait.message);
  if (findings != nullptr && !findings->avoided.empty() && wait.reason != Reason::Quota)
    entry->reason = findings->whyAvoided;
  show(job, *entry);
}

// A job in front may hold up its queue, so a limit that it has reached must not go unseen for long.
void Reasons::forecast(JobId job, Time now) {
  if (const Entry* entry = mirror_.find(job); entry != nullptr && entry->standing == Standing::Waiting)
    mirror_.refresh(job, now);
  explain(job, true, now);
  Entry* entry = mirror_.find(job);
  if (entry == nullptr || entry->standing != Standing::Waiting) return;
  const std::optional<Forecast> forecast = cluster_.planner().forecast(job);
  entry->expectedStart =
      forecast ? std::max(now, forecast->time) : slurm::endOfReservations(*slurm::findJob(job), now);
  show(job, *entry);
}

void Reasons::show(JobId job, const Entry& entry) {
  if (const std::optional<slurm::JobRecord> record = slurm::findJob(job)) mirror_.show(*record, entry);
}

}  // namespace cohort
