#include "cli/simulate/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <queue>
#include <set>
#include <stdexcept>
#include <utility>

#include "cli/output/words.hpp"
#include "core/planner.hpp"
#include "core/teams/loan_calendar.hpp"
#include "core/teams/queue_chooser.hpp"

namespace cohort {
namespace {

constexpr std::size_t kNoRun = SIZE_MAX;
constexpr int kMostPreemptions = 10'000;

std::vector<std::string> queuesOfJobs(const Trace& trace, const Policy& policy, const State& state,
                                      std::optional<std::size_t> ownerField) {
  const QueueChooser chooser(policy, state.accountParents);
  const std::set<std::string> taken = queueNames(policy);
  std::vector<std::string> queues;
  for (const TraceJob& job : trace.jobs) {
    const std::string& partition = job.owners[kByPartition];
    std::string& queue = queues.emplace_back(
        ownerField ? job.owners[*ownerField]
                   : chooser.queueOf(partition, job.owners[kByAccount], job.owners[kByQos]));
    if (queue.empty() && !ownerField) queue = taken.contains(partition) ? "(" + partition + ")" : partition;
    if (queue.empty()) queue = "(none)";
  }
  return queues;
}

Policy withLoansFrom(Time origin, Policy policy) {
  for (Loan& loan : policy.loans) {
    loan.start -= origin;
    if (loan.end < kNever) loan.end -= origin;
  }
  return policy;
}

// A history that was sampled belongs to the time of the dump, and not to the trace's.
State idleState(const State& state) {
  return {.nodes = state.nodes,
          .skipImpossibleJobs = true,
          .history = state.history.sampleTime == 0 ? state.history : History()};
}

// "rack" for rack1 to rack9.
std::string labelOf(const Planner& planner, int level) {
  if (!planner.levels().name(level).starts_with("level")) return planner.levels().name(level);
  std::set<std::string> stems;
  for (DomainId domain = 0; domain < planner.tree().size(level); ++domain) {
    const std::string& name = planner.tree().name(level, domain);
    stems.insert(name.substr(0, name.find_first_of("0123456789-_.")));
  }
  if (stems.size() == 1 && stems.begin()->size() > 2) return *stems.begin();
  return level == 1 ? "leaf switch" : fmt::format("switch of tier {}", level);
}

class Replay {
 public:
  Replay(const Trace& trace, Policy policy, const Fabric& fabric, const State& state,
         const ReplayOptions& options)
      : trace_(trace),
        state_(state),
        options_(options),
        ownQueues_(queueNames(policy)),
        replayed_{.queueOfJob = queuesOfJobs(trace, policy, state, options.ownerField),
                  .policy = withLoansFrom(trace.origin, std::move(policy))},
        planner_(withOpenQueues(replayed_.policy, {replayed_.queueOfJob.begin(), replayed_.queueOfJob.end()},
                                trace),
                 fabric, idleState(state)),
        jobs_(trace.jobs.size()),
        leavingUntil_(state.nodes.size()) {
    // A level with one domain says nothing about a placement.
    const Tree& tree = planner_.tree();
    for (int level = 0; level == 0 || (level <= tree.top() && tree.size(level) > 1); ++level) {
      replayed_.levels.push_back(planner_.levels().name(level));
      replayed_.levelLabels.push_back(labelOf(planner_, level));
    }
  }

  Replayed run() {
    for (now_ = 0; now_ < kNever; now_ = nextTime()) {
      for (; !events_.empty() && events_.top().time <= now_; events_.pop()) handle(events_.top());
      for (; submitted_ < jobs_.size() && trace_.jobs[submitted_].submit <= now_; ++submitted_)
        enqueue(submitted_);
      carryOut(planner_.plan(now_));
      if (options_.progress) options_.progress(submitted_);
    }
    noteStuckJobs();
    std::erase_if(replayed_.runs, [](const Run& run) { return run.end < run.start; });
    std::ranges::stable_sort(replayed_.runs, {}, &Run::start);
    return std::move(replayed_);
  }

 private:
  struct Progress {
    Time queued = 0;
    Time saved = 0;  // The seconds of work that checkpoints have kept.
    int preemptions = 0;
    bool displaced = false;
    std::size_t run = kNoRun;
    bool done = false;
  };

  struct Event {
    Time time = 0;
    std::size_t job = 0;
    std::size_t run = kNoRun;  // The run that ends, or none for the end of a requeue delay.

    auto operator<=>(const Event&) const = default;
  };

  static JobId idOf(std::size_t job) { return static_cast<JobId>(job) + 1; }
  static std::size_t indexOf(JobId job) { return static_cast<std::size_t>(job) - 1; }

  Time nextTime() const {
    Time next = submitted_ < jobs_.size() ? trace_.jobs[submitted_].submit : kNever;
    if (!events_.empty()) next = std::min(next, events_.top().time);
    if (next == kNever && finished_ < jobs_.size()) next = nextLoanChange(replayed_.policy, now_);
    return next == kNever ? kNever : std::min(next, std::max(planner_.nextDeadline(), now_ + 1));
  }

  void handle(const Event& event) {
    Progress& job = jobs_[event.job];
    if (event.run == kNoRun) {
      enqueue(event.job);
    } else if (event.run == job.run) {
      job.done = true;
      ++finished_;
      planner_.erase(idOf(event.job));
    }
  }

  void enqueue(std::size_t job) {
    jobs_[job].queued = std::max(jobs_[job].queued, trace_.jobs[job].submit);
    planner_.put(pendingJob(job));
  }

  Job pendingJob(std::size_t index) const {
    const TraceJob& recorded = trace_.jobs[index];
    const Settings& settings = planner_.policy().settings;
    Job job{.id = idOf(index),
            .variants = {variantIn(recorded.owners[kByPartition])},
            .submitTime = recorded.submit,
            .preemptions = jobs_[index].preemptions,
            .constraint = recorded.constraint};
    job.displaced = jobs_[index].displaced;
    job.account = recorded.owners[kByAccount];
    job.user = recorded.owners[kByUser];
    Variant& variant = job.variant();
    variant.queue = replayed_.queueOfJob[index];
    variant.qos = recorded.owners[kByQos];
    variant.allowedNodes = nodesOfPartition(recorded, state_);
    variant.timeLimit = recorded.timeLimit;
    variant.shape = recorded.shape;
    variant.topology = settings.jobDefaults.topologyIn(variant.queue);
    // In its open queue it would be a guest on the flavors' nodes, which a job without a queue is not.
    if (!ownQueues_.contains(variant.queue)) variant.exemptTime = kNever;
    return job;
  }

  void carryOut(const Plan& plan) {
    for (const Start& start : plan.starts) {
      for (const Victim& victim : start.victims) {
        if (victim.awaited) {
          await(indexOf(victim.job));
        } else {
          jobs_[indexOf(victim.job)].displaced = victim.cause == Cause::SpreadOverDomains;
          preempt(indexOf(victim.job));
        }
      }
      launch(start);
    }
  }

  void await(std::size_t job) {
    const Run& run = replayed_.runs[jobs_[job].run];
    for (const NodeGpus& held : run.nodes)
      leavingUntil_[held.node] = std::max(leavingUntil_[held.node], run.end);
  }

  void preempt(std::size_t index) {
    Progress& job = jobs_[index];
    Run& run = replayed_.runs[std::exchange(job.run, kNoRun)];
    // A job that has been planned but has not yet run loses nothing, leaves no run behind, and waits on.
    if (run.start >= now_) {
      run.end = run.start - 1;
      events_.push({now_ + 1, index});
      return;
    }
    if (++job.preemptions > kMostPreemptions) {
      throw std::runtime_error(fmt::format("job {} was preempted {} times: preemption does not come to rest",
                                           trace_.jobs[index].id, kMostPreemptions));
    }
    const Time ran = now_ - run.start;
    run.end = now_;
    run.preempted = true;
    run.lost = options_.checkpointInterval > 0 ? ran % options_.checkpointInterval : ran;
    job.saved += ran - run.lost;
    job.queued = now_ + options_.requeueDelay;
    events_.push({job.queued, index});
  }

  void launch(const Start& start) {
    const std::size_t index = indexOf(start.job);
    const TraceJob& recorded = trace_.jobs[index];
    Run run{.job = index, .queued = jobs_[index].queued, .start = now_, .domains = domainsOf(start)};
    for (const Holding& holding : start.holdings) {
      run.start = std::max(run.start, leavingUntil_[holding.node]);
      run.nodes.push_back({holding.node, amountOf(holding.resources, kGpu)});
      run.gpus += run.nodes.back().gpus;
      run.cpus += amountOf(holding.resources, kCpu);
    }
    for (const Victim& victim : start.victims) {
      if (victim.awaited) run.start = std::max(run.start, replayed_.runs[jobs_[indexOf(victim.job)].run].end);
      run.reclaimed |= !start.borrowing && victim.cause != Cause::InClusterQueue;
    }
    run.end = run.start + std::min(recorded.runTime, recorded.timeLimit) - jobs_[index].saved;
    if (ownQueues_.contains(start.queue)) run.charges = planner_.charges(start.job);
    jobs_[index].run = replayed_.runs.size();
    events_.push({run.end, index, jobs_[index].run});
    replayed_.runs.push_back(std::move(run));
  }

  std::vector<Count> domainsOf(const Start& start) const {
    const Tree& tree = planner_.tree();
    std::vector<Count> counts;
    std::vector<DomainId> domains;
    for (const Holding& holding : start.holdings) domains.push_back(tree.leafOf(holding.node));
    std::ranges::sort(domains);
    for (int level = 0; level < std::ssize(replayed_.levels); ++level) {
      domains.erase(std::unique(domains.begin(), domains.end()), domains.end());
      counts.push_back(std::ssize(domains));
      for (DomainId& domain : domains) domain = tree.parent(level, domain);
    }
    return counts;
  }

  void noteStuckJobs() {
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      if (jobs_[job].done) continue;
      replayed_.stuck.push_back({job, reasonText(planner_.explain(idOf(job)))});
    }
  }

  const Trace& trace_;
  const State& state_;
  const ReplayOptions& options_;
  std::set<std::string> ownQueues_;  // Without the open ones.
  Replayed replayed_;
  Planner planner_;
  std::vector<Progress> jobs_;
  std::vector<Time> leavingUntil_;  // For each node, when its last awaited victim ends.
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::size_t submitted_ = 0;
  std::size_t finished_ = 0;
  Time now_ = 0;
};

}  // namespace

Replayed replay(const Trace& trace, Policy policy, const Fabric& fabric, const State& state,
                const ReplayOptions& options) {
  return Replay(trace, std::move(policy), fabric, state, options).run();
}

std::set<std::string> queueNames(const Policy& policy) {
  std::set<std::string> names;
  for (const ClusterQueue& queue : policy.queues) names.insert(queue.name);
  return names;
}

Policy withOpenQueues(Policy policy, const std::set<std::string>& names, const Trace& trace) {
  std::set<std::string> open = names;
  open.erase(std::string(kLacksQueue));
  for (const ClusterQueue& queue : policy.queues) open.erase(queue.name);
  if (open.empty()) return policy;

  std::set<std::string> resources;
  for (const TraceJob& job : trace.jobs) {
    for (const auto& [name, amount] : job.shape.perTask) resources.insert(name);
    for (const auto& [name, amount] : job.shape.perNode) resources.insert(name);
  }
  for (const Transformation& transformation : policy.transformations) {
    for (const auto& [name, factor] : transformation.outputs) resources.insert(name);
  }
  FlavorQuotas anyNode{.flavor = "any node"};
  for (const std::string& name : resources) {
    if (name.find(':') == std::string::npos)
      anyNode.quotas.push_back({.resource = name, .nominal = kMostAmount});
  }
  ResourceGroup group{.flavors = {anyNode}};
  for (const Quota& quota : anyNode.quotas) group.coveredResources.push_back(quota.resource);
  policy.flavors.push_back({.name = anyNode.flavor});
  for (const std::string& name : open) policy.queues.push_back({{.name = name, .resourceGroups = {group}}});
  return policy;
}

std::shared_ptr<const NodeSet> nodesOfPartition(const TraceJob& job, const State& state) {
  const auto found = state.partitionNodes.find(job.owners[kByPartition]);
  return found != state.partitionNodes.end() ? found->second : nullptr;
}

}  // namespace cohort
