// scohort plan: what the policy would start and preempt now. Nothing is carried out.
#include <fmt/format.h>

#include <iostream>
#include <set>

#include "cli/inputs.hpp"
#include "cli/output/answers.hpp"
#include "cli/output/words.hpp"

namespace cohort {
namespace {

struct Outcome {
  std::vector<MemberReport> before;
  Plan plan;
  std::vector<std::pair<JobId, Wait>> waits;
  std::vector<Forecast> holds;
};

// As in the controller, an array's remainder waits again each time that one of its tasks has started.
class ArrayPlanner {
 public:
  ArrayPlanner(Planner& planner, const Inputs& inputs)
      : planner_(planner), now_(inputs.state.now), left_(startableTasks(inputs.jobs)) {
    for (const Job& job : inputs.state.jobs) {
      if (left_.contains(job.id)) arrays_[job.id] = &job;
      lastId_ = std::max(lastId_, job.id);
    }
  }

  Plan plan() {
    if (arrays_.empty()) return planner_.plan(now_);
    Plan whole = planner_.plan(now_, 1);
    for (std::size_t done = 0; done < whole.starts.size(); ++done) {
      splitOffTask(whole.starts[done]);
      std::ranges::move(planner_.plan(now_, 1).starts, std::back_inserter(whole.starts));
    }
    return whole;
  }

  bool stillWaits(JobId started) const { return waiting_.contains(started); }

 private:
  void splitOffTask(const Start& start) {
    waiting_.erase(start.job);
    if (!arrays_.contains(start.job) || --left_[start.job] <= 0 || lastId_ == INT64_MAX) return;
    Job task = *arrays_[start.job];
    planner_.put(task);
    waiting_.insert(task.id);
    std::tie(task.id, task.running, task.startTime, task.protectedUntil) =
        std::tuple(++lastId_, true, now_, kNever);
    task.variants = {task.variants[start.variant]};
    std::tie(task.flavors, task.holdings) = std::tie(start.flavors, start.holdings);
    planner_.put(task);
  }

  Planner& planner_;
  Time now_;
  std::map<JobId, Count> left_;
  std::map<JobId, const Job*> arrays_;
  std::set<JobId> waiting_;
  JobId lastId_ = 0;
};

Outcome decide(Inputs& inputs) {
  Planner planner(std::move(inputs.policy), inputs.fabric, inputs.state);
  Outcome outcome{planner.report()};
  ArrayPlanner arrays(planner, inputs);
  outcome.plan = arrays.plan();
  std::set<JobId> started;
  for (const Start& start : outcome.plan.starts) {
    if (!arrays.stillWaits(start.job)) started.insert(start.job);
  }
  for (const Job& job : inputs.state.jobs) {
    if (!job.running && !started.contains(job.id))
      outcome.waits.emplace_back(job.id, planner.explain(job.id));
  }
  outcome.holds = planner.holds();
  return outcome;
}

Json startJson(const Start& start, const std::vector<Node>& nodes) {
  Json json{{"job", start.job},
            {"partition", start.partition},
            {"flavors", start.flavors},
            {"borrowing", start.borrowing},
            {"nodes", Json::object()}};
  for (const Holding& holding : start.holdings) json["nodes"][nodes[holding.node].name] = holding.tasks;
  json.update(victimsJson(start));
  return json;
}

Json outcomeJson(const Outcome& outcome, const std::vector<Node>& nodes) {
  Json json = sharesAndAvailable(outcome.before);
  Json& starts = json["starts"] = Json::array();
  Json& waits = json["waits"] = Json::array();
  Json& holds = json["holds"] = Json::array();
  for (const Start& start : outcome.plan.starts) starts.add(startJson(start, nodes));
  for (const auto& [job, wait] : outcome.waits) waits.add(waitJson(wait))["job"] = job;
  for (const Forecast& hold : outcome.holds) holds.add(forecastJson(hold, nodes));
  json["drained"] = outcome.plan.drained;
  return json;
}

void printOutcome(const Outcome& outcome, const Inputs& inputs) {
  const State& state = inputs.state;
  std::map<JobId, std::string_view> partitions;
  for (const Job& job : state.jobs) partitions[job.id] = job.variant().partition;
  const auto named = [&](JobId job) {
    return fmt::format("job {} ({})", inputs.labelOf(job), partitions[job]);
  };

  std::size_t preempted = outcome.plan.drained.size();
  for (const JobId job : outcome.plan.drained) printWrapped("preempt  ", named(job) + ": HoldAndDrain");
  for (const Start& start : outcome.plan.starts) {
    printWrapped("start    ", fmt::format("job {} ({}) on {}{}{}{}", inputs.labelOf(start.job),
                                          start.partition, nodeList(nodesOf(start.holdings), state.nodes),
                                          start.flavors.empty() ? "" : ", flavor ", flavorList(start.flavors),
                                          start.borrowing ? ", borrowing" : ""));
    for (const Victim& victim : start.victims) {
      printWrapped(victim.awaited ? "  await    " : "  preempt  ",
                   fmt::format("{}: {}", named(victim.job), nameOf(victim.cause)));
      preempted += victim.awaited ? 0 : 1;
    }
  }
  for (const auto& [job, wait] : outcome.waits)
    printWrapped("wait     ", named(job) + " " + reasonText(wait));
  for (const Forecast& hold : outcome.holds) {
    printWrapped("hold     ", fmt::format("{} for {} from {}", nodeList(hold.nodes, state.nodes),
                                          named(hold.job), timeText(hold.time)));
  }
  std::cout << fmt::format("{} to start, {} to preempt, {} left waiting\n",
                           counted(std::ssize(outcome.plan.starts), "job"), preempted, outcome.waits.size());
}

}  // namespace

Action declarePlan(Options& options) {
  struct Arguments {
    Sources sources;
    bool json = false;
  };
  auto arguments = std::make_shared<Arguments>();
  arguments->sources.declare(options);
  options.flag("--json", arguments->json, "Print JSON");
  return [arguments] {
    Inputs inputs = loadInputs(arguments->sources);
    const Outcome outcome = decide(inputs);
    if (arguments->json) {
      printJson(outcomeJson(outcome, inputs.state.nodes));
    } else {
      printOutcome(outcome, inputs);
    }
    return 0;
  };
}

}  // namespace cohort
