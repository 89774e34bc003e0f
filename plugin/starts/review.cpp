// Following promises from stage to stage.
#include <fmt/format.h>

#include <algorithm>

#include "plugin/starts/promises.hpp"

namespace cohort {
namespace {

using namespace std::chrono_literals;

// A job waits this long for the nodes that suit it best, before it may take others.
constexpr auto kPatience = 1s;
// Asking cons_tres for other nodes is dear. When hundreds of promises wait, they take turns.
constexpr Time kLooksPerSecond = 20;
// For a victim that is past its time, and for CompleteWait.
constexpr Time kLongestDelay = 60;
// By then a new job is with the planner, unless Slurm holds it back.
constexpr Time kFirstLook = 3;

}  // namespace

std::vector<JobId> Promises::oldestFirst() const {
  std::vector<std::pair<Clock::time_point, JobId>> made;
  for (const auto& [job, promise] : promises_) made.emplace_back(promise.made, job);
  std::ranges::sort(made);
  std::vector<JobId> jobs(made.size());
  std::ranges::transform(made, jobs.begin(), [](const auto& each) { return each.second; });
  return jobs;
}

bool Promises::review(JobId job, Time now) {
  if (const Promise* promise = find(job); promise == nullptr || stillCompletes(*promise, now)) return false;
  bool isDue = false;
  for (const JobId part : mirror_.partsOf(job)) {
    if (find(part) != nullptr) mirror_.skim(part, now);
    if (Promise* promise = find(part); promise != nullptr && promise->stage != Stage::Planned)
      isDue = advance(*promise, now) || isDue;
  }
  return isDue;
}

void Promises::dropWithdrawn(Time now) {
  const std::size_t dropped = std::erase_if(promises_, [&](const auto& each) {
    if (find(each.first) != nullptr) return false;
    reclaim_.spare(each.first, now);
    return true;
  });
  const bool hasDecided = std::erase_if(deferred_, [&](JobId job) { return !isUndecided(job, now); }) > 0;
  if (hasDecided || (dropped > 0 && cluster_.enforces() && !mirror_.unqueued().empty())) slurm::schedule();
}

// While short jobs come and go, hundreds of promises wait like this. One look a second does for them.
bool Promises::stillCompletes(const Promise& promise, Time now) const {
  return promise.stage == Stage::Completing && promise.reviewedAt == now &&
         std::ranges::any_of(promise.nodes,
                             [&](NodeId node) { return cluster_.stateOf(node) == NodeState::Completing; });
}

bool Promises::isClear(const Promise& promise) {
  return std::ranges::all_of(promise.nodes, [&](NodeId node) { return takesJobs(cluster_.stateOf(node)); }) &&
         reclaim_.victimsOn(promise.nodes).empty() && core::fits(demandOf(promise));
}

// A job that has to wait has a reason.
bool Promises::isUndecided(JobId job, Time now) {
  const std::optional<slurm::JobRecord> record = slurm::findJob(job);
  const Entry* entry = mirror_.find(job);
  if (!record) return false;
  if (entry == nullptr || entry->standing == Standing::Outside)
    return now <= record->submitTime() + kFirstLook;
  return entry->reason.empty() &&
         (entry->standing == Standing::Waiting || entry->standing == Standing::Promised);
}

bool Promises::defers(slurm::JobRecord record, const slurm::Choice& choice, Time now) {
  const auto isBetter = [&](const std::string& partition) {
    return partition != choice.partition && slurm::tierOf(partition) > slurm::tierOf(choice.partition) &&
           !cluster_.chooser().queueOf(partition, record.account(), choice.qos).empty();
  };
  if (std::ranges::none_of(record.partitions(), isBetter) || !isUndecided(record.id(), now)) return false;
  deferred_.insert(record.id());
  return true;
}

bool Promises::advance(Promise& promise, Time now) {
  const JobId job = promise.start.job;
  promise.reviewedAt = now;
  const auto isUsable = [&](NodeId node) { return cluster_.isUsable(node); };
  if (now >= promise.deadline || !std::ranges::all_of(promise.nodes, isUsable)) {
    withdraw(job, now);
    return false;
  }
  if (promise.stage == Stage::Observed) return false;

  Entry& entry = *mirror_.find(job);
  const auto enter = [&](Stage stage, Time deadline, std::string reason) {
    if (std::exchange(promise.stage, stage) != stage || stage == Stage::Clearing) promise.deadline = deadline;
    entry.reason = std::move(reason);
    mirror_.show(*slurm::findJob(job), entry);
  };
  const std::vector<JobId> own =
      promise.start.victims.empty() ? std::vector<JobId>() : reclaim_.victimsOf(job);
  entry.expectedStart = std::max(now, reclaim_.endOf(own));
  if (!own.empty()) {
    enter(Stage::Clearing, reclaim_.endOf(own) + kLongestDelay,
          fmt::format("CohortPreempting: waits for job {} to {}", namesOf(own),
                      promise.hasPreempted ? "leave" : "reach its time limit"));
    return false;
  }
  if (!core::fits(demandOf(promise))) {
    if (reclaim_.empty()) {
      backOff(job, now, reasonText(Reason::Quota, "another job took its quota"));
    } else {
      enter(Stage::Clearing, now + kLongestDelay,
            "CohortAdmitted: waits for preempted jobs to give back its quota");
    }
    return false;
  }

  std::vector<NodeId> completing;
  std::ranges::copy_if(promise.nodes, std::back_inserter(completing),
                       [&](NodeId node) { return cluster_.stateOf(node) == NodeState::Completing; });
  if (const std::vector<JobId> others = reclaim_.victimsOn(promise.nodes); !others.empty()) {
    enter(Stage::Clearing, reclaim_.endOf(others) + kLongestDelay,
          fmt::format("CohortAdmitted: waits for job {} to leave", namesOf(others)));
  } else if (!completing.empty()) {
    // The planner has given up on the nodes by then. A victim may take KillWait to die, and that is no cause
    // for another.
    const Time patience =
        kCompletingPatience + 1 + (promise.hasPreempted ? cluster_.slurmConf().killWait : 0);
    enter(Stage::Completing, now + patience,
          fmt::format("{}: waits for jobs to complete on {}",
                      promise.hasPreempted ? "CohortPreempting" : "CohortAdmitted",
                      cluster_.hostlist(completing)));
  } else {
    enter(Stage::Ready, now + kLongestDelay, "");
    return true;
  }
  if (Clock::now() - promise.made < kPatience || now < promise.nextLook) return false;
  promise.nextLook = now + 1 + std::ssize(promises_) / kLooksPerSecond;
  return true;
}

}  // namespace cohort
