#include "cli/simulate/summary.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "cli/report/hours.hpp"
#include "cli/simulate/denials.hpp"
#include "core/teams/loan_calendar.hpp"

namespace cohort {
namespace {

constexpr Time kMostBuckets = 240;

// An amount over time: its value from each moment at which it changes.
using Steps = std::map<Time, Amount>;

std::vector<double> partsBeyondMarks(const std::vector<Time>& delays) {
  std::vector<double> parts;
  for (const Time mark : kDelayMarks) {
    const auto beyond = std::ranges::count_if(delays, [&](Time delay) { return delay > mark; });
    parts.push_back(static_cast<double>(beyond) / std::max(1.0, static_cast<double>(delays.size())));
  }
  return parts;
}

Timesheet timesheetOf(const Replayed& replayed, Time lastEnd) {
  Timesheet sheet;
  HourMeter meter(GroupBy::Queue);
  for (Time from = 0, until = 0; from < lastEnd; from = until) {
    until = std::min(nextLoanChange(replayed.policy, from), lastEnd);
    Policy policy = replayed.policy;
    applyLoans(policy, from);
    meter.begin(std::move(policy), from, until, sheet);
    for (const Run& run : replayed.runs) {
      if (run.start < until && run.end > from)
        meter.add({run.queued, run.start, run.end, kNever, replayed.queueOfJob[run.job], "", &run.charges});
    }
    meter.end();
  }
  return sheet;
}

Amount nominalQuota(const Policy& policy, std::string_view queueName, std::string_view resource) {
  const auto queue = std::ranges::find(policy.queues, queueName, &ClusterQueue::name);
  if (queue == policy.queues.end()) return 0;
  Amount total = 0;
  for (const ResourceGroup& group : queue->resourceGroups) {
    for (const FlavorQuotas& flavor : group.flavors) {
      for (const Quota& quota : flavor.quotas) total += quota.resource == resource ? quota.nominal : 0;
    }
  }
  return total;
}

// Adds up the runs of one queue, or of all.
class Tally {
 public:
  Tally(const Summary& summary, std::string name, Amount capacity)
      : opening_(summary.opening), window_(summary.window) {
    figures_.name = std::move(name);
    figures_.capacity = capacity;
    figures_.domainsPerJob.resize(summary.levels.size());
    figures_.inUse.resize(std::min(kMostBuckets, window_));
    figures_.waiting.resize(figures_.inUse.size());
  }

  void addStuck() { ++figures_.stuck; }
  void addDenial(Time length) { denials_.push_back(length); }
  void addReclaim(Time wait) { reclaims_.push_back(wait); }

  void add(const Hours& hours) {
    figures_.ownHours += hours.own / 3600;
    figures_.borrowedHours += hours.borrowed / 3600;
    figures_.lentHours += hours.lent / 3600;
  }

  void add(const Run& run, const TraceJob& job, Amount amount) {
    const auto hours = [&](Time seconds) {
      return static_cast<double>(amount) * static_cast<double>(seconds) / 3600;
    };
    figures_.usefulHours += hours(run.end - run.start - run.lost);
    figures_.lostHours += hours(run.lost);
    spreadOver(figures_.inUse, run.start, run.end, static_cast<double>(amount));
    spreadOver(figures_.waiting, run.queued, run.start, 1);
    if (run.preempted) {
      ++figures_.preemptions;
      return;
    }
    delays_.push_back(run.start - job.submit);
    if (job.realStart)
      recorded_.push_back(std::max<Time>(*job.realStart - std::max(job.submit, opening_), 0));
    for (std::size_t level = 0; level < run.domains.size(); ++level) {
      figures_.domainsPerJob[level] += static_cast<double>(run.domains[level]);
    }
  }

  Figures finish() {
    const double finished = std::max(1.0, static_cast<double>(delays_.size()));
    figures_.jobs = std::ssize(delays_) + figures_.stuck;
    for (double& domains : figures_.domainsPerJob) domains /= finished;
    figures_.delayedBeyond = partsBeyondMarks(delays_);
    if (!recorded_.empty()) figures_.recordedBeyond = partsBeyondMarks(recorded_);
    figures_.recorded = distributionOf(std::move(recorded_));
    figures_.delay = distributionOf(std::move(delays_));
    figures_.reclaim = distributionOf(std::move(reclaims_));
    figures_.denials = distributionOf(std::move(denials_));
    if (figures_.capacity > 0) {
      figures_.utilisation = std::accumulate(figures_.inUse.begin(), figures_.inUse.end(), 0.0) /
                             static_cast<double>(figures_.inUse.size()) /
                             static_cast<double>(figures_.capacity);
    }
    return std::move(figures_);
  }

 private:
  void spreadOver(std::vector<double>& buckets, Time from, Time until, double amount) const {
    const double width = static_cast<double>(window_) / static_cast<double>(buckets.size());
    const double begin = static_cast<double>(std::max<Time>(from - opening_, 0)) / width;
    const double end = static_cast<double>(until - opening_) / width;
    for (auto i = static_cast<std::size_t>(begin); i < buckets.size() && static_cast<double>(i) < end; ++i) {
      buckets[i] +=
          amount * (std::min(end, static_cast<double>(i + 1)) - std::max(begin, static_cast<double>(i)));
    }
  }

  Time opening_;
  Time window_;
  Figures figures_;
  std::vector<Time> delays_;
  std::vector<Time> recorded_;
  std::vector<Time> reclaims_;
  std::vector<Time> denials_;
};

// How long before the run's start its queue has had at most `most` in use without a break.
Time waitWithinQuota(const Run& run, const Steps& used, Amount most) {
  Time since = run.start;
  for (auto step = used.lower_bound(run.start); since > run.queued; since = step->first) {
    if (step == used.begin()) return run.start - run.queued;
    if ((--step)->second > most) break;
  }
  return run.start - std::max(since, run.queued);
}

class Summariser {
 public:
  Summariser(const Trace& trace, const Replayed& replayed)
      : trace_(trace), policy_(replayed.policy), replayed_(replayed) {
    const bool withGpus = std::ranges::any_of(trace.jobs, [](const TraceJob& job) {
      return job.shape.perTask.contains(kGpu) || job.shape.perNode.contains(kGpu);
    });
    amount_ = withGpus ? &Run::gpus : &Run::cpus;
    summary_.resource = withGpus ? kGpu : kCpu;
    summary_.levels = replayed.levels;
    summary_.levelLabels = replayed.levelLabels;
    summary_.opening = trace.opening;
    for (const Run& run : replayed.runs) summary_.lastEnd = std::max(summary_.lastEnd, run.end);
    summary_.window = trace.jobs.back().submit > 0 ? trace.jobs.back().submit - trace.opening
                                                   : std::max<Time>(summary_.lastEnd, 1);
  }

  Summary run(const std::vector<Node>& nodes) {
    Amount capacity = 0;
    for (const Node& node : nodes)
      capacity += !isInService(node.state) ? 0 : amountOf(node.resources, summary_.resource);
    Tally overall(summary_, "", capacity);
    traceUsage();
    for (const Run& run : replayed_.runs) {
      Queue& queue = queueOf(run.job);
      queue.runs.push_back(&run);
      for (Tally* tally : {&overall, &queue.tally}) {
        tally->add(run, trace_.jobs[run.job], run.*amount_);
        if (run.reclaimed) tally->addReclaim(waitWithinQuota(run, queue.used, queue.nominal - run.*amount_));
      }
    }
    for (const StuckJob& stuck : replayed_.stuck) {
      overall.addStuck();
      queueOf(stuck.job).tally.addStuck();
    }
    for (const ClusterQueue& manifest : policy_.queues) {
      const auto queue = queues_.find(manifest.name);
      if (queue == queues_.end()) continue;
      for (const Time length : denialsOf(manifest, queue->second.runs)) {
        overall.addDenial(length);
        queue->second.tally.addDenial(length);
      }
    }
    for (const auto& [key, hours] : timesheetOf(replayed_, summary_.lastEnd)) {
      if (key.resource != summary_.resource || (!queues_.contains(key.name) && hours.lent == 0)) continue;
      overall.add(hours);
      queueNamed(key.name).tally.add(hours);
    }
    summary_.overall = overall.finish();
    for (auto& [name, queue] : queues_) summary_.queues.push_back(queue.tally.finish());
    return std::move(summary_);
  }

 private:
  struct Queue {
    Amount nominal = 0;
    Tally tally;
    Steps used;
    std::vector<const Run*> runs;
  };

  Queue& queueOf(std::size_t job) { return queueNamed(replayed_.queueOfJob[job]); }

  Queue& queueNamed(const std::string& name) {
    if (const auto found = queues_.find(name); found != queues_.end()) return found->second;
    const Amount nominal = nominalQuota(policy_, name, summary_.resource);
    return queues_.emplace(name, Queue{nominal, Tally(summary_, name, nominal)}).first->second;
  }

  void traceUsage() {
    for (const Run& run : replayed_.runs) {
      Steps& used = queueOf(run.job).used;
      used[run.start] += run.*amount_;
      used[run.end] -= run.*amount_;
    }
    for (auto& [name, queue] : queues_) {
      Amount level = 0;
      for (auto& [time, change] : queue.used) change = level += change;
    }
  }

  const Trace& trace_;

  const Policy& policy_;
  const Replayed& replayed_;
  Amount Run::*amount_ = nullptr;
  Summary summary_;
  std::map<std::string, Queue> queues_;
};

}  // namespace

Summary summarise(const Trace& trace, const std::vector<Node>& nodes, const Replayed& replayed) {
  return Summariser(trace, replayed).run(nodes);
}

}  // namespace cohort
