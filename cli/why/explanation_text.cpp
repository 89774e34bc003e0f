#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/output/words.hpp"
#include "cli/why/explanation.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostHolders = 5;
constexpr std::size_t kMostJobsOfHolder = 4;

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

void line(std::string_view lead, const std::string& text) {
  printWrapped(fmt::format("  {:<10} ", lead), text);
}

std::string preemptionInWords(const JobNote& note, const Inputs& inputs) {
  if (note.preemptionTime == 0) return "by Slurm's own rules, or before the policy was in force";
  return fmt::format("at {}{}: {} ({})", timeText(note.preemptionTime),
                     note.preemptedBy == 0 ? ""
                                           : fmt::format(" for job {} of {}",
                                                         inputs.labelOf(note.preemptedBy), note.preemptedFor),
                     causeInWords(note.preemptionCause), note.preemptionCause);
}

void printRuns(const std::vector<EndedRun>& runs, const Inputs& inputs) {
  for (const EndedRun& run : runs) {
    line("Ran", fmt::format("from {} for {} on {}, with {}", timeText(run.start),
                            formatDuration(run.end - run.start), run.nodes, tresList(run.held)));
    if (run.preemption) line("Preempted", preemptionInWords(*run.preemption, inputs));
  }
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
  }

 private:
  std::string when(Time time) const {
    return fmt::format("{} (in {})", timeText(time), formatDuration(time - inputs_.state.now));
  }

  // Slurm keeps a requeued job waiting for a while, as if with --begin.
  bool isReturning() const { return view_.info->note.preemptionTime != 0 && view_.reason == "BeginTime"; }

  void printHeadline() const {
    const JobInfo& info = *view_.info;
    std::string text =
        fmt::format("Job {} of {} ", info.label, info.queue.empty() ? info.partition : info.queue);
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
    if (!victims.empty()) line("Victims", few(victims, 20));
    if (view_.reason != "None") line("Reason", view_.reason);
  }

  void printWait() const {
    line("Reason", view_.reason);
    if (view_.job == nullptr && view_.info->eligibleTime > inputs_.state.now)
      line("Eligible", when(view_.info->eligibleTime));
    if (!view_.wait) return;
    for (const Shortage& shortage : diagnosis_.shortages) printShortage(shortage);
    if (!diagnosis_.reclaim.empty()) line("Reclaim", diagnosis_.reclaim);
    printAbsentNodes(diagnosis_.absent);
    printTurn();
    if (view_.wait->permanent) {
      line("Expected", "Never, unless the job, the policy or the hardware changes.");
    } else if (const std::optional<Forecast>& forecast = diagnosis_.forecast) {
      line("Expected",
           fmt::format("{} on {}, if running jobs use their whole time limits{}", when(forecast->time),
                       nodeList(forecast->nodes, inputs_.state.nodes),
                       diagnosis_.isHeld ? "; its place is held" : " and no other job goes first"));
    } else if (view_.wait->reason == Reason::Stopped) {
      line("Expected", "When an administrator lifts the queue's stopPolicy.");
    } else if (diagnosis_.absent.areTheCause) {
      line("Expected", "When those nodes are back, or other jobs end.");
    } else if (view_.wait->reason != Reason::NoQueue && diagnosis_.absent.reserved.empty()) {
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
      line("", fmt::format(
                   "{} has a quota of {}{} and uses {}{}{}", view_.job->variant().queue, amount(own->nominal),
                   own->nominal == own->configured ? ""
                                                   : " for now, in place of " + amount(own->configured) + ",",
                   amount(own->used), own->lent > 0 ? "; it lends " + amount(own->lent) : "",
                   own->borrowingLimit ? "; it may borrow " + amount(*own->borrowingLimit) : ""));
    }
    std::vector<std::string> holders;
    for (const Holder& holder : shortage.holders) {
      std::vector<std::string> jobs;
      for (const JobId id : holder.jobs) jobs.push_back(inputs_.labelOf(id));
      holders.push_back(fmt::format("{} holds {} {}{} in job{} {}",
                                    holder.queue.empty() ? holder.partition : holder.queue,
                                    amount(holder.amount), shortage.resource,
                                    holder.borrowed > 0 ? " (" + amount(holder.borrowed) + " borrowed)" : "",
                                    jobs.size() == 1 ? "" : "s", few(jobs, kMostJobsOfHolder)));
    }
    for (std::size_t i = 0; i < std::min(holders.size(), kMostHolders); ++i) line("", holders[i]);
    if (holders.size() > kMostHolders)
      line("", "and " + counted(std::ssize(holders) - std::int64_t{kMostHolders}, "more queue"));
    if (shortage.nextEnd < kNever) line("", "the first of these jobs ends by " + when(shortage.nextEnd));
  }

  void printAbsentNodes(const AbsentNodes& absent) const {
    const std::vector<Node>& nodes = inputs_.state.nodes;
    if (!absent.drained.empty()) line("Drained", nodeList(absent.drained, nodes));
    if (!absent.down.empty()) line("Down", nodeList(absent.down, nodes));
    if (absent.areTheCause) line("", "With these nodes back, the job could start now.");
    for (const auto& [reservation, ids] : absent.reserved) {
      line("Reserved", nodeList(ids, nodes) +
                           (reservation == nullptr
                                ? ""
                                : fmt::format(" for {}, from {} until {}", reservation->name,
                                              timeText(reservation->start), timeText(reservation->end))));
      if (reservation != nullptr && reservation->start > inputs_.state.now)
        line("", fmt::format("With a time limit under {}, the job would end before that.",
                             formatDuration(reservation->start - inputs_.state.now)));
    }
  }

  void printTurn() const {
    const auto queue =
        std::ranges::find(inputs_.policy.queues, view_.job->variant().queue, &ClusterQueue::name);
    if (queue == inputs_.policy.queues.end()) return;
    if (view_.job->variant().timeLimit > queue->maxBorrowTime)
      line("Borrowing",
           "Only for jobs with a time limit of at most " + formatDuration(queue->maxBorrowTime) + ".");
    if (!queue->usageBasedAdmission) return;
    std::vector<std::string> used;
    const auto users = inputs_.state.history.users.find(queue->name);
    if (users != inputs_.state.history.users.end() && users->second.contains(view_.job->user)) {
      for (const auto& [resource, mean] : users->second.at(view_.job->user))
        used.push_back(fmt::format("{} {}", briefHours(mean), resource));
    }
    line("Turn", "The users who have lately used least go first." +
                     (used.empty() ? ""
                                   : fmt::format(" {} has used {} on average.", view_.job->user,
                                                 fmt::join(used, ", "))));
  }

  const JobView& view_;
  const Diagnosis& diagnosis_;
  const Inputs& inputs_;
  const Planner& planner_;
};

}  // namespace

void printExplanation(const JobView& view, const Diagnosis& diagnosis, const std::vector<EndedRun>& runs,
                      const Inputs& inputs, const Planner& planner) {
  Explanation(view, diagnosis, inputs, planner).print();
  printRuns(runs, inputs);
  const JobNote& note = view.info->note;
  const auto isLast = [&](const EndedRun& run) {
    return run.preemption && run.preemption->preemptionTime == note.preemptionTime;
  };
  if (note.preemptionTime == 0 || std::ranges::any_of(runs, isLast)) return;
  line("Preempted", (note.preemptions > 1 ? fmt::format("{} times, last ", note.preemptions) : "") +
                        preemptionInWords(note, inputs));
}

void printExplanation(const PastJob& job, const Inputs& inputs) {
  const auto preemptions =
      std::ranges::count_if(job.runs, [](const EndedRun& run) { return run.preemption.has_value(); });
  printWrapped("", fmt::format("Job {} of {} has ended: {}. It {}.", job.label,
                               job.queue.empty() ? job.partition : job.queue, job.state,
                               job.runs.empty()   ? "never ran"
                               : preemptions == 0 ? "was never preempted"
                                                  : "was preempted " + counted(preemptions, "time")));
  printRuns(job.runs, inputs);
}

}  // namespace cohort
