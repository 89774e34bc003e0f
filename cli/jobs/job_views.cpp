#include "cli/jobs/job_views.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "cli/output/words.hpp"

namespace cohort {
namespace {

// The controller knows best where it gives a reason of the policy's, and where we see only a part.
std::string reasonOf(const JobView& view, const Inputs& inputs) {
  const std::string& slurms = view.info->reason;
  if (!view.info->pending()) return "";
  if (view.job == nullptr || !inputs.hasPolicy || inputs.isPartial) return slurms;
  if (!view.wait) return slurms.starts_with("Cohort") && !inputs.isWhatIf ? slurms : "None";
  return view.wait->reason == Reason::NoQueue && !slurms.empty() && view.job->variant().queue != kLacksQueue
             ? slurms
             : reasonText(*view.wait);
}

}  // namespace

std::vector<JobView> viewJobs(const Inputs& inputs, Planner& planner) {
  std::vector<JobView> views(inputs.jobs.size());
  std::unordered_map<JobId, JobView*> byId;
  for (std::size_t i = 0; i < views.size(); ++i) {
    views[i].info = &inputs.jobs[i];
    byId[inputs.jobs[i].id] = &views[i];
  }
  for (const Job& job : inputs.state.jobs) {
    JobView& view = *byId.at(job.id);
    view.job = &job;
    if (!job.running) continue;
    view.flavors = inputs.hasPolicy ? planner.flavors(job.id) : job.flavors;
    view.holdings = job.holdings;
    view.borrowing = planner.borrows(job.id);
  }
  Count risk = 0;
  for (const Victim& victim : planner.atRisk()) {
    JobView& view = *byId.at(victim.job);
    std::tie(view.risk, view.riskCause) = std::pair(++risk, victim.cause);
  }
  for (const ClusterQueue& queue : inputs.policy.queues) {
    Count position = 0;
    for (const JobId id : planner.pending(queue.name)) {
      ++position;
      if (JobView& view = *byId.at(id); view.position == 0 || view.job->variant().queue == queue.name)
        view.position = position;
    }
  }
  const bool decides = inputs.hasPolicy && !inputs.isPartial;
  Plan plan = decides ? planner.plan(inputs.state.now) : Plan();
  Count turn = 0;
  for (Start& start : plan.starts) {
    JobView& view = *byId.at(start.job);
    view.turn = ++turn;
    std::tie(view.flavors, view.holdings, view.borrowing) =
        std::tie(start.flavors, start.holdings, start.borrowing);
    view.start = std::move(start);
  }
  for (JobView& view : views) {
    if (decides && view.job != nullptr && !view.job->running && !view.start)
      view.wait = planner.explain(view.job->id);
    view.reason = reasonOf(view, inputs);
  }
  return views;
}

void foretellTurns(std::vector<JobView>& views, Planner& planner, Time now) {
  constexpr Count kMostTurns = 1000;
  // These keep a large cluster's listing quick. A plan may look at every job that waits.
  constexpr std::int64_t kMostAttempts = 50'000;
  constexpr Count kMostLooks = 1'000'000;
  std::unordered_map<JobId, JobView*> byId;
  std::set<std::tuple<Time, Time, JobId>> endings;
  Count turn = 0;
  Count waiting = 0;
  const auto run = [&](const Job& job, Time start) {
    endings.emplace(std::min(start + job.variant().timeLimit, kNever), start, job.id);
  };
  for (JobView& view : views) {
    if (view.job == nullptr) continue;
    byId[view.job->id] = &view;
    turn = std::max(turn, view.turn);
    if (view.job->running || view.start) run(*view.job, view.job->running ? view.job->startTime : now);
    if (view.wait && !view.wait->permanent) ++waiting;
  }
  const Count last = turn + std::min(waiting, kMostTurns);
  const std::int64_t limit = planner.attempts() + kMostAttempts;
  for (Count looks = 0; turn < last && !endings.empty() && planner.attempts() < limit && looks < kMostLooks;
       looks += waiting) {
    const auto [end, start, id] = endings.extract(endings.begin()).value();
    now = end < kNever ? std::max(now, end) : now + 1;
    planner.erase(id);
    for (const Start& next : planner.plan(now, last - turn).starts) {
      byId.at(next.job)->turn = ++turn;
      run(*byId.at(next.job)->job, now);
    }
  }
}

}  // namespace cohort
