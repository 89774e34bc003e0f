// scohort why: what keeps a job waiting, who holds it and when that should end; or why it was preempted.
#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "base/text.hpp"
#include "cli/why/explanation.hpp"

namespace cohort {
namespace {

struct Arguments {
  Sources sources;
  std::vector<std::string> jobs;
  bool json = false;
};

class Inquiry {
 public:
  explicit Inquiry(const Arguments& arguments)
      : asJson_(arguments.json),
        inputs_(loadInputs(arguments.sources, true)),
        planner_(inputs_.policy, inputs_.fabric, inputs_.state),
        views_(viewJobs(inputs_, planner_)) {}

  // The id of an array stands for the tasks that wait, if there are any, and not for hundreds that run.
  void ask(const std::string& name) {
    std::vector<const JobView*> named;
    for (const JobView& view : views_) {
      if (view.info->isNamed(name)) named.push_back(&view);
    }
    const auto waits = [](const JobView* view) { return view->info->pending(); };
    if (std::ranges::any_of(named, waits)) std::erase_if(named, std::not_fn(waits));
    const auto hasPast = [](const JobView* view) {
      return !view->info->active() || view->info->note.preemptions > 1;
    };
    const std::vector<PastJob> past =
        named.empty() || std::ranges::any_of(named, hasPast) ? recall(name) : std::vector<PastJob>();
    for (const JobView* view : named) {
      const auto same = std::ranges::find(past, view->info->id, &PastJob::id);
      answer(*view, same != past.end() ? same->runs : std::vector<EndedRun>());
    }
    if (!named.empty()) return;
    for (const PastJob& job : past) answer(job);
    if (!past.empty()) return;
    errors_.push_back(
        fmt::format("there is no job {}{}{}", quoted(name), inputs_.isPartial ? " that you may see" : "",
                    inputs_.cluster && !hasDatabase()
                        ? "; without an accounting database, Slurm forgets a job soon after it has ended"
                        : ""));
  }

  // Returns the exit status.
  int finish() {
    if (asJson_) printJson({{"jobs", std::move(answers_)}}, errors_);
    for (const std::string& error : errors_) std::cerr << "scohort: error: " << error << '\n';
    return errors_.empty() ? 0 : 1;
  }

 private:
  bool hasDatabase() const { return inputs_.cluster && inputs_.cluster->hasAccounting; }

  std::vector<PastJob> recall(const std::string& name) const {
    try {
      return hasDatabase() ? recallJobs(name) : std::vector<PastJob>();
    } catch (const std::runtime_error& error) {
      warn(error.what());
      return {};
    }
  }

  void answer(const JobView& view, const std::vector<EndedRun>& runs) {
    const Diagnosis diagnosis = view.wait ? diagnose(view, views_, inputs_, planner_) : Diagnosis();
    if (asJson_) return void(answers_.add(explanationJson(view, diagnosis, runs, planner_)));
    std::cout << std::exchange(separator_, "\n");
    printExplanation(view, diagnosis, runs, inputs_, planner_);
  }

  void answer(const PastJob& job) {
    if (asJson_) return void(answers_.add(explanationJson(job)));
    std::cout << std::exchange(separator_, "\n");
    printExplanation(job, inputs_);
  }

  bool asJson_;
  const Inputs inputs_;
  Planner planner_;
  const std::vector<JobView> views_;
  Json answers_ = Json::array();
  std::vector<std::string> errors_;
  const char* separator_ = "";
};

}  // namespace

Action declareWhy(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.list("job", "JOB...", arguments->jobs, "Such as 12, 12_3 or 12+1");
  options.require("job");
  options.flag("--json", arguments->json, "Print JSON");
  arguments->sources.declare(options);
  return [arguments] {
    Inquiry inquiry(*arguments);
    for (const std::string& name : arguments->jobs) inquiry.ask(name);
    return inquiry.finish();
  };
}

}  // namespace cohort
