#include "cli/report/timesheets.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/holdings.hpp"
#include "core/teams/loan_calendar.hpp"
#include "core/teams/queue_chooser.hpp"

namespace cohort {
namespace {

// Asks a planner what each run was charged, once for all that are alike.
class Tariff {
 public:
  Tariff(const Policy& policy, const PastRuns& past, const std::map<std::string, std::string>& accountParents)
      : past_(past), planner_(policy, {}, State{.nodes = past.models()}) {
    const QueueChooser chooser(policy, accountParents);
    for (const RunOwner& owner : past.owners()) {
      const std::string_view name =
          policy.queues.end() != std::ranges::find(policy.queues, owner.queue, &ClusterQueue::name)
              ? owner.queue
              : chooser.queueOf(owner.partition, owner.account, owner.qos);
      queueOfOwner_.push_back(&*charges_.try_emplace(std::string(name)).first);
    }
  }

  const std::string& queueOf(const PastRun& run) const { return queueOfOwner_[run.owner]->first; }

  const std::vector<Charged>& chargesOf(const PastRun& run) {
    const auto [entry, isNew] = queueOfOwner_[run.owner]->second.try_emplace(run.allocation);
    if (isNew) {
      planner_.put(jobOf(queueOf(run), past_.allocations()[run.allocation]));
      entry->second = planner_.charges(kJob);
      planner_.erase(kJob);
    }
    return entry->second;
  }

 private:
  static constexpr JobId kJob = 1;
  using Charges = std::map<std::string, std::unordered_map<std::uint32_t, std::vector<Charged>>>;

  bool isFlavor(const std::string& name) const {
    return std::ranges::count(planner_.policy().flavors, name, &Flavor::name) > 0;
  }

  // A GPU's type tells a run's kind of node where nothing else does.
  std::map<NodeId, Count> nodesOf(const RunAllocation& allocation) const {
    if (!allocation.nodes.empty()) return allocation.nodes;
    for (const auto& [resource, amount] : allocation.totals) {
      const std::size_t colon = resource.find(':');
      for (NodeId id = 0; colon != std::string::npos && id < std::ssize(past_.models()); ++id) {
        const Node& model = past_.models()[id];
        if (model.resources.contains(resource) ||
            std::ranges::count(model.features, resource.substr(colon + 1)) > 0)
          return {{id, 1}};
      }
    }
    return {};
  }

  // The note's flavors hold although the nodes may have changed since, so such a job is put on none.
  Job jobOf(const std::string& queue, const RunAllocation& allocation) const {
    Job job{.id = kJob, .variants = {variantIn(queue)}, .running = true, .flavors = allocation.flavors};
    job.variant().shape.perTask = allocation.totals;
    if (const auto all = job.flavors.extract("*")) {
      for (const auto& entry : allocation.totals) job.flavors.try_emplace(entry.first, all.mapped());
    }
    if (!job.flavors.empty() &&
        std::ranges::all_of(job.flavors, [&](const auto& entry) { return isFlavor(entry.second); }))
      return job;
    const std::map<NodeId, Count> nodes = nodesOf(allocation);
    for (const auto& entry : nodes) job.holdings.push_back({entry.first, 1});
    for (const auto& [resource, total] : allocation.totals) {
      std::vector<Amount> weights;
      for (const auto& [model, count] : nodes)
        weights.push_back(past_.models()[model].resources.contains(resource) ? count : 0);
      const std::vector<Amount> parts = apportion(total, weights);
      for (std::size_t i = 0; i < parts.size(); ++i) job.holdings[i].resources[resource] = parts[i];
    }
    return job;
  }

  const PastRuns& past_;
  Planner planner_;
  Charges charges_;  // By queue and allocation.
  std::vector<Charges::value_type*> queueOfOwner_;
};

}  // namespace

std::vector<Timesheet> timesheetsOf(const PastRuns& past, const TimesheetRequest& request) {
  std::vector<Timesheet> sheets(request.bounds.size() - 1);
  HourMeter meter(request.groupBy);
  std::optional<Tariff> tariff;
  Policy policy;
  auto nextPolicy = request.policies.begin();
  auto nextRun = past.runs().begin();
  const PastRun* leftOut = nullptr;
  std::vector<const PastRun*> open;  // They started before the stretch, and have not ended.

  for (Time from = request.bounds.front(), until = 0; from < request.bounds.back(); from = until) {
    if (request.progress) request.progress(from);
    const auto later = std::ranges::upper_bound(request.policies, from, {}, &DatedPolicy::since);
    if (std::exchange(nextPolicy, later) != later) {
      policy = std::prev(later)->load();
      tariff.emplace(policy, past, request.accountParents);
    }
    const auto bound = std::ranges::upper_bound(request.bounds, from);
    until = std::min(
        {*bound, later != request.policies.end() ? later->since : kNever, nextLoanChange(policy, from)});
    Policy withLoans = policy;
    applyLoans(withLoans, from);
    meter.begin(std::move(withLoans), from, until, sheets[bound - request.bounds.begin() - 1]);

    const auto add = [&](const PastRun& run) {
      if (run.end <= from && run.start < from) return;
      if (tariff->queueOf(run).empty() || tariff->queueOf(run) == kLacksQueue) leftOut = &run;
      meter.add({run.queued, run.start, run.end, run.preempted ? run.start : kNever, tariff->queueOf(run),
                 past.owners()[run.owner].*request.holder, &tariff->chargesOf(run)});
      if (run.end > until) open.push_back(&run);
    };
    for (const PastRun* run : std::exchange(open, {})) add(*run);
    for (; nextRun != past.runs().end() && nextRun->start < until; ++nextRun) add(*nextRun);
    meter.end();
  }
  if (leftOut != nullptr)
    warn("runs without a queue are left out, such as one in the partition " +
         quoted(past.owners()[leftOut->owner].partition));
  return sheets;
}

}  // namespace cohort
