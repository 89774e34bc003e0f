// scohort why: what keeps a job waiting, who holds it, and when that should end.
#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "cli/output/answers.hpp"
#include "cli/output/words.hpp"
#include "cli/why/diagnosis.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostHolders = 5;
constexpr std::size_t kMostJobsOfHolder = 4;

struct Arguments {
  Sources sources;
  std::vector<std::string> jobs;
  bool json = false;
};

std::string_view causeInWords(std::string_view cause) {
  if (cause == nameOf(Cause::InClusterQueue)) return "a more important job of its own queue needed the room";
  if (cause == nameOf(Cause::InCohortReclamation)) return "it ran on borrowed quota, which was taken back";
  if (cause == nameOf(Cause::InCohortFairSharing)) return "its queue had borrowed more than its fair share";
  if (cause == nameOf(Cause::InCohortReclaimWhileBorrowing))
    return "it ran on borrowed quota, and a more important job wanted that";
  if (cause == nameOf(Cause::GuestOnOwnersNodes))
    return "it held no quota on these nodes, and their owner needed them";
  if (cause == nameOf(Cause::SpreadOverDomains))
    return "its queue's jobs lay in more domains than it owns, and an owner needed a whole one";
  if (cause == nameOf(Cause::OtherPreemptType))
    return "it has no queue, and the site's own rules let the job preempt it";
  return "its queue was stopped with HoldAndDrain";
}

// "a, b and 3 more"
std::string few(const std::vector<std::string>& items, std::size_t most, std::string_view separator) {
  const auto shown = static_cast<std::ptrdiff_t>(std::min(items.size(), most));
  return fmt::format("{}{}", fmt::join(items.begin(), items.begin() + shown, separator),
                     items.size() > most ? fmt::format(" and {} more", items.size() - most) : "");
}

class Explanation {
 public:
  Explanation(const JobView& view, const Diagnosis& diagnosis, const Inputs& inputs, const Planner& planner)
      : view_(view), diagnosis_(diagnosis), inputs_(inputs), planner_(planner) {}

  void print() const {
    printHeadline();
    if (view_.job != nullptr) line(view_.job->running ? "Holds" : "Needs", demand(*view_.job));
    if (view_.job != nullptr && view_.job->running) printPlace();
    if (view_.start) printStart(*view_.start);
    if (view_.info->pending() && !view_.start) printWait();
    printPreemption(view_.info->note);
  }

 private:
  static void line(std::string_view lead, const std::string& text) {
    printWrapped(fmt::format("  {:<10} ", lead), text);
  }

  std::string when(Time time) const {
    return fmt::format("{} (in {})", timeText(time), formatDuration(time - inputs_.state.now));
  }

  // Slurm keeps a requeued job waiting for a while, as if with --begin.
  bool isReturning() const { return view_.info->note.preemptionTime != 0 && view_.reason == "BeginTime"; }

  void printHeadline() const {
    const JobInfo& info = *view_.info;
    std::string text = fmt::format("Job {} of {} ", info.label, info.partition);
    if (view_.job == nullptr) {
      text += !info.pending() ? "has ended: " + info.state
              : isReturning() ? "was preempted, and is on its way back into the queue"
                              : "is held back by Slurm, not by the policy";
    } else if (info.state == "SUSPENDED") {
      text += "is suspended, and still counts against the quota";
    } else if (view_.job->running) {
      text += "has run for " + formatDuration(inputs_.state.now - view_.job->startTime);
    } else {
      text += "has waited for " + formatDuration(inputs_.state.now - view_.job->submitTime);
      if (view_.position > 0 && !inputs_.isPartial)
        text += fmt::format(" and is number {} in its queue", view_.position);
    }
    printWrapped("", text + ".");
  }

  static std::string demand(const Job& job) {
    std::string text = tresList(totalOf(job));
    if (job.running) return text;
    if (job.variant().shape.exclusive) text += " and whole nodes";
    if (!job.constraint.empty()) text += ", with the constraint " + job.constraint;
    if (job.variant().topology.mode == Mode::Required) text += ", within one " + job.variant().topology.level;
    return text;
  }

  std::string place() const {
    const std::optional<Domain> domain = domainOf(view_.holdings, planner_);
    return nodeList(nodesOf(view_.holdings), inputs_.state.nodes) +
           (domain && domain->level != "node" ? ", under " + domain->name : "") +
           (view_.flavors.empty() ? "" : ", flavor " + flavorList(view_.flavors));
  }

  void printPlace() const {
    line("Nodes", place());
    if (!inputs_.hasPolicy || inputs_.isPartial) return;
    line("Quota",
         view_.borrowing ? "Its queue is borrowing." : "Its queue borrows nothing that the job holds.");
    line("At risk",
         view_.risk == 0
             ? "No: no owner may preempt it now."
             : fmt::format("Yes: it may be preempted, and is number {} among the next victims.", view_.risk));
    if (view_.job->protectedUntil > inputs_.state.now) line("Safe until", when(view_.job->protectedUntil));
  }

  void printStart(const Start& start) const {
    line("Starts", fmt::format("{} on {}{}", start.victims.empty() ? "now" : "once its victims have left,",
                               place(), start.borrowing ? ", borrowing" : ""));
    std::vector<std::string> victims;
    for (const Victim& victim : start.victims)
      victims.push_back(inputs_.labelOf(victim.job) + (victim.awaited ? " (about to end)" : ""));
    if (!victims.empty()) line("Victims", few(victims, 20, ", "));
    if (view_.reason != "None") line("Reason", view_.reason);
  }

  void printWait() const {
    line("Reason", view_.reason);
    if (view_.job == nullptr && view_.info->eligibleTime > inputs_.state.now)
      line("Eligible", when(view_.info->eligibleTime));
    if (!view_.wait) return;
    for (const Shortage& shortage : diagnosis_.shortages) printShortage(shortage);
    if (!diagnosis_.reclaim.empty()) line("Reclaim", diagnosis_.reclaim);
    if (view_.wait->permanent) {
      line("Expected", "Never, unless the job, the policy or the hardware changes.");
    } else if (const std::optional<Forecast>& forecast = diagnosis_.forecast) {
      line("Expected",
           fmt::format("{} on {}, if running jobs use their whole time limits{}", when(forecast->time),
                       nodeList(forecast->nodes, inputs_.state.nodes),
                       diagnosis_.isHeld ? "; its place is held" : " and no other job goes first"));
    } else if (view_.wait->reason == Reason::Stopped) {
      line("Expected", "When an administrator lifts the queue's stopPolicy.");
    } else if (view_.wait->reason != Reason::NoQueue) {
      line("Expected", "Unknown: what it waits for has no time limit.");
    }
  }

  void printShortage(const Shortage& shortage) const {
    const Obstacle& obstacle = shortage.obstacle;
    const auto amount = [&](Amount value) { return formatAmount(shortage.resource, value); };
    const bool lacksQuota =
        !obstacle.permanent && obstacle.reason == Reason::Quota && obstacle.needed > obstacle.available;
    line("Flavor",
         fmt::format("{}: {}{}", obstacle.flavor, obstacle.message,
                     lacksQuota ? "; short by " + amount(obstacle.needed - obstacle.available) : ""));
    if (const std::optional<Usage>& own = shortage.usage) {
      line("", fmt::format("{} has a quota of {} and uses {}{}{}", view_.job->variant().partition,
                           amount(own->nominal), amount(own->used),
                           own->lent > 0 ? "; it lends " + amount(own->lent) : "",
                           own->borrowingLimit ? "; it may borrow " + amount(*own->borrowingLimit) : ""));
    }
    std::vector<std::string> holders;
    for (const Holder& holder : shortage.holders) {
      std::vector<std::string> jobs;
      for (const JobId id : holder.jobs) jobs.push_back(inputs_.labelOf(id));
      holders.push_back(fmt::format("{} holds {} {}{} in job{} {}", holder.partition, amount(holder.amount),
                                    shortage.resource,
                                    holder.borrowed > 0 ? " (" + amount(holder.borrowed) + " borrowed)" : "",
                                    jobs.size() == 1 ? "" : "s", few(jobs, kMostJobsOfHolder, ", ")));
    }
    for (std::size_t i = 0; i < std::min(holders.size(), kMostHolders); ++i) line("", holders[i]);
    if (holders.size() > kMostHolders)
      line("", "and " + counted(std::ssize(holders) - std::int64_t{kMostHolders}, "more queue"));
    if (shortage.nextEnd < kNever) line("", "the first of these jobs ends by " + when(shortage.nextEnd));
  }

  void printPreemption(const JobNote& note) const {
    if (note.preemptionTime == 0) return;
    line("Preempted",
         fmt::format(
             "{}at {}{}: {} ({})",
             note.preemptions > 1 ? fmt::format("{} times, last ", note.preemptions) : "",
             timeText(note.preemptionTime),
             note.preemptedBy == 0
                 ? ""
                 : fmt::format(" for job {} of {}", inputs_.labelOf(note.preemptedBy), note.preemptedFor),
             causeInWords(note.preemptionCause), note.preemptionCause));
  }

  const JobView& view_;
  const Diagnosis& diagnosis_;
  const Inputs& inputs_;
  const Planner& planner_;
};

Json shortageJson(const Shortage& shortage) {
  const Obstacle& obstacle = shortage.obstacle;
  Json json{{"flavor", obstacle.flavor},
            {"reason", codeOf(obstacle.reason)},
            {"message", obstacle.message},
            {"holders", Json::array()}};
  if (!shortage.resource.empty()) json["resource"] = shortage.resource;
  if (obstacle.needed > 0) json.update({{"needed", obstacle.needed}, {"available", obstacle.available}});
  if (shortage.nextEnd < kNever) json["nextEnd"] = shortage.nextEnd;
  for (const Holder& holder : shortage.holders) {
    json["holders"].add({{"partition", holder.partition},
                         {"amount", holder.amount},
                         {"borrowed", holder.borrowed},
                         {"jobs", holder.jobs}});
  }
  return json;
}

Json explanationJson(const JobView& view, const Diagnosis& diagnosis, const Planner& planner) {
  Json json = jobJson(view, planner);
  Json& obstacles = json["obstacles"] = Json::array();
  for (const Shortage& shortage : diagnosis.shortages) obstacles.add(shortageJson(shortage));
  if (diagnosis.forecast) json["expected"] = forecastJson(*diagnosis.forecast, planner.nodes());
  if (view.start) json.update(victimsJson(*view.start));
  if (const JobNote& note = view.info->note; note.preemptionTime != 0) {
    json["preempted"] = {{"time", note.preemptionTime}, {"cause", note.preemptionCause}};
    if (note.preemptedBy != 0)
      json["preempted"].update({{"by", note.preemptedBy}, {"for", note.preemptedFor}});
  }
  return json;
}

// The id of an array stands for the tasks that wait, if there are any, and not for hundreds that run.
std::vector<const JobView*> viewsNamed(const std::string& name, const std::vector<JobView>& views,
                                       const Inputs& inputs) {
  std::vector<const JobView*> named;
  for (const JobView& view : views) {
    if (view.info->isNamed(name)) named.push_back(&view);
  }
  if (named.empty()) {
    throw std::runtime_error(fmt::format("there is no job {}{}; Slurm forgets a job soon after it has ended",
                                         quoted(name), inputs.isPartial ? " that you may see" : ""));
  }
  const auto waits = [](const JobView* view) { return view->info->pending(); };
  if (std::ranges::any_of(named, waits)) std::erase_if(named, std::not_fn(waits));
  return named;
}

void explain(const Arguments& arguments) {
  const Inputs inputs = loadInputs(arguments.sources, true);
  Planner planner(inputs.policy, inputs.fabric, inputs.state);
  const std::vector<JobView> views = viewJobs(inputs, planner);
  std::vector<const JobView*> named;
  for (const std::string& name : arguments.jobs)
    std::ranges::copy(viewsNamed(name, views, inputs), std::back_inserter(named));

  Json jobs = Json::array();
  for (const JobView* view : named) {
    const Diagnosis diagnosis = view->wait ? diagnose(*view, views, planner) : Diagnosis();
    if (arguments.json) {
      jobs.add(explanationJson(*view, diagnosis, planner));
    } else {
      if (view != named.front()) std::cout << '\n';
      Explanation(*view, diagnosis, inputs, planner).print();
    }
  }
  if (arguments.json) printJson({{"jobs", std::move(jobs)}});
}

}  // namespace

Action declareWhy(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.list("job", "JOB...", arguments->jobs, "Such as 12, 12_3 or 12+1");
  options.require("job");
  options.flag("--json", arguments->json, "Print JSON");
  arguments->sources.declare(options);
  return [arguments] {
    explain(*arguments);
    return 0;
  };
}

}  // namespace cohort
