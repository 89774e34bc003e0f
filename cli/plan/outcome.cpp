#include "cli/plan/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/output/words.hpp"

namespace cohort {
namespace {

// As in the controller, an array's remainder waits again each time that one of its tasks has started.
class ArrayPlanner {
 public:
  explicit ArrayPlanner(const Inputs& inputs) : now_(inputs.state.now), left_(startableTasks(inputs.jobs)) {
    for (const Job& job : inputs.state.jobs) {
      if (left_.contains(job.id)) arrays_[job.id] = job;
      lastId_ = std::max(lastId_, job.id);
    }
  }

  Plan plan(Planner& planner) {
    if (arrays_.empty()) return planner.plan(now_);
    Plan whole = planner.plan(now_, 1);
    for (std::size_t done = 0; done < whole.starts.size(); ++done) {
      splitOffTask(planner, whole.starts[done]);
      std::ranges::move(planner.plan(now_, 1).starts, std::back_inserter(whole.starts));
    }
    return whole;
  }

  bool stillWaits(JobId started) const { return waiting_.contains(started); }

 private:
  void splitOffTask(Planner& planner, const Start& start) {
    waiting_.erase(start.job);
    if (!arrays_.contains(start.job) || --left_[start.job] <= 0 || lastId_ == INT64_MAX) return;
    Job task = arrays_[start.job];
    planner.put(task);
    waiting_.insert(task.id);
    std::tie(task.id, task.running, task.startTime, task.protectedUntil) =
        std::tuple(++lastId_, true, now_, kNever);
    task.variants = {task.variants[start.variant]};
    std::tie(task.flavors, task.holdings) = std::tie(start.flavors, start.holdings);
    planner.put(task);
  }

  Time now_;
  std::map<JobId, Count> left_;
  std::map<JobId, Job> arrays_;
  std::set<JobId> waiting_;
  JobId lastId_ = 0;
};

// Each pending job is dropped once the planner has it, which halves the memory of a large plan.
std::unique_ptr<Planner> plannerOf(Inputs& inputs) {
  std::vector<Job> jobs = std::exchange(inputs.state.jobs, {});
  for (Job& job : jobs) {
    if (job.running) inputs.state.jobs.push_back(std::exchange(job, {.variants = {}}));
  }
  auto planner = std::make_unique<Planner>(inputs.policy, inputs.fabric, inputs.state);
  inputs.state.jobs = std::vector<Job>();
  for (Job& job : jobs) {
    if (!job.variants.empty()) planner->put(std::exchange(job, {.variants = {}}));
  }
  return planner;
}

}  // namespace

Outcome::Outcome(Inputs& inputs) : inputs_(inputs) {
  ArrayPlanner arrays(inputs);
  for (const Job& job : inputs.state.jobs) {
    const Variant& variant = job.variant();
    owners_[job.id] = ownerNames_.add(variant.queue.empty() ? variant.partition : variant.queue);
    if (!job.running) waiting.push_back(job.id);
  }
  planner = plannerOf(inputs);
  before = planner->report();
  plan = arrays.plan(*planner);
  std::set<JobId> started;
  for (const Start& start : plan.starts) {
    if (!arrays.stillWaits(start.job)) started.insert(start.job);
  }
  std::erase_if(waiting, [&](JobId job) { return started.contains(job); });
}

std::string Outcome::named(JobId job) const {
  const auto owner = owners_.find(job);
  return fmt::format("job {} ({})", inputs_.labelOf(job),
                     owner != owners_.end() ? ownerNames_[owner->second] : "");
}

void Outcome::print(const Start& start) const {
  printWrapped("start    ", fmt::format("job {} ({}) on {}{}{}{}", inputs_.labelOf(start.job), start.queue,
                                        nodeList(nodesOf(start.holdings), inputs_.state.nodes),
                                        start.flavors.empty() ? "" : ", flavor ", flavorList(start.flavors),
                                        start.borrowing ? ", borrowing" : ""));
  for (const Victim& victim : start.victims) {
    printWrapped(victim.awaited ? "  await    " : "  preempt  ",
                 fmt::format("{}: {}", named(victim.job), nameOf(victim.cause)));
  }
}

std::set<JobId> Outcome::preempted() const {
  std::set<JobId> jobs(plan.drained.begin(), plan.drained.end());
  for (const Start& start : plan.starts) {
    for (const Victim& victim : start.victims) {
      if (!victim.awaited) jobs.insert(victim.job);
    }
  }
  return jobs;
}

}  // namespace cohort
