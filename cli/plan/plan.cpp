// scohort plan: what the policy would start and preempt now. Nothing is carried out.
#include <fmt/core.h>

#include <iostream>

#include "cli/output/answers.hpp"
#include "cli/output/words.hpp"
#include "cli/plan/outcome.hpp"

namespace cohort {
namespace {

void printOutcomeJson(const Outcome& outcome, const std::vector<Node>& nodes) {
  Json json = sharesAndAvailable(outcome.before);
  Json& holds = json["holds"] = Json::array();
  for (const Forecast& hold : outcome.planner->holds()) holds.add(forecastJson(hold, nodes));
  json["drained"] = outcome.plan.drained;
  const auto startAt = [&](std::size_t i) { return startJson(outcome.plan.starts[i], nodes); };
  const auto waitAt = [&](std::size_t i) {
    Json wait = waitJson(outcome.planner->explain(outcome.waiting[i]));
    wait["job"] = outcome.waiting[i];
    return wait;
  };
  printJson(std::move(json), {},
            {{"starts", outcome.plan.starts.size(), startAt}, {"waits", outcome.waiting.size(), waitAt}});
}

void printOutcome(const Outcome& outcome, const std::vector<Node>& nodes) {
  for (const JobId job : outcome.plan.drained)
    printWrapped("preempt  ", outcome.named(job) + ": HoldAndDrain");
  for (const Start& start : outcome.plan.starts) outcome.print(start);
  for (const JobId job : outcome.waiting)
    printWrapped("wait     ", outcome.named(job) + " " + reasonText(outcome.planner->explain(job)));
  for (const Forecast& hold : outcome.planner->holds()) {
    printWrapped("hold     ", fmt::format("{} for {} from {}", nodeList(hold.nodes, nodes),
                                          outcome.named(hold.job), timeText(hold.time)));
  }
  std::cout << fmt::format("{} to start, {} to preempt, {} left waiting\n",
                           counted(std::ssize(outcome.plan.starts), "job"), outcome.preempted().size(),
                           outcome.waiting.size());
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
    Inputs inputs = loadInputsForPlanning(arguments->sources);
    (arguments->json ? printOutcomeJson : printOutcome)(Outcome(inputs), inputs.state.nodes);
    return 0;
  };
}

}  // namespace cohort
