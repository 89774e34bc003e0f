#include "cli/why/diagnosis.hpp"

#include <algorithm>
#include <set>

namespace cohort {
namespace {

class ShortageFinder {
 public:
  ShortageFinder(const Job& job, const std::vector<JobView>& views, const Planner& planner)
      : job_(job), views_(views), planner_(planner), members_(planner.report()) {
    for (const MemberReport& member : members_) {
      (member.isQueue ? queues_ : cohorts_)[member.name] = &member;
    }
    for (const JobView& view : views) {
      if (!view.start) continue;
      for (const Victim& victim : view.start->victims) victims_.insert(victim.job);
    }
  }

  Shortage shortageOf(const Obstacle& obstacle) const {
    Shortage shortage{obstacle};
    if (obstacle.reason == Reason::Quota) {
      shortage.resource = obstacle.resource;
      shortage.usage = usageOf(job_.variant().queue, obstacle.flavor, obstacle.resource);
    } else if (!obstacle.permanent && obstacle.reason != Reason::Flavor) {
      shortage.resource = amountOf(totalOf(job_), kGpu) > 0 ? kGpu : kCpu;
    }
    if (!obstacle.permanent && !shortage.resource.empty()) findHolders(shortage);
    return shortage;
  }

  std::string reclaimOf(const std::vector<Shortage>& shortages) const {
    const auto isOwed = [](const Shortage& each) {
      return each.usage && each.usage->used + each.obstacle.needed <= each.usage->nominal;
    };
    const auto& queues = planner_.policy().queues;
    const auto queue = std::ranges::find(queues, job_.variant().queue, &ClusterQueue::name);
    if (queue == queues.end() || std::ranges::none_of(shortages, isOwed)) return "";
    const std::string opening = "The job fits its queue's own quota, but ";
    switch (queue->reclaimWithinCohort) {
      case Preempts::Never:
        return opening + "the policy lets it preempt no borrower (reclaimWithinCohort: Never).";
      case Preempts::Any:
        return opening + "the borrowers that may be preempted now would not free enough.";
      default:
        return opening + "it may preempt only borrowers of lower priority, and those would not free enough.";
    }
  }

 private:
  std::optional<Usage> usageOf(const std::string& queue, const std::string& flavor,
                               const std::string& resource) const {
    if (!queues_.contains(queue)) return std::nullopt;
    for (const Usage& usage : queues_.at(queue)->usage) {
      if (usage.flavor == flavor && usage.resource == resource) return usage;
    }
    return std::nullopt;
  }

  const MemberReport* rootOf(const std::string& queue) const {
    const MemberReport* member = queues_.contains(queue) ? queues_.at(queue) : nullptr;
    while (member != nullptr && !member->parent.empty()) member = cohorts_.at(member->parent);
    return member;
  }

  // Quota is held by the jobs of the same tree, and room by every job on the flavor's nodes.
  Amount heldBy(const JobView& view, const std::string& queue, const Shortage& shortage,
                const Flavor& flavor) const {
    const bool isQuota = shortage.obstacle.reason == Reason::Quota;
    if (isQuota) {
      const auto charged = view.flavors.find(shortage.resource);
      if (charged == view.flavors.end() || charged->second != flavor.name ||
          rootOf(queue) != rootOf(job_.variant().queue))
        return 0;
    }
    Amount held = 0;
    for (const Holding& holding : view.holdings) {
      const bool inTheWay = (!job_.variant().allowedNodes || (*job_.variant().allowedNodes)[holding.node]) &&
                            matches(flavor, planner_.nodes()[holding.node].features);
      if (isQuota || inTheWay) held += amountOf(heldOn(*view.job, holding), shortage.resource);
    }
    return held;
  }

  void findHolders(Shortage& shortage) const {
    const auto& flavors = planner_.policy().flavors;
    const auto named = std::ranges::find(flavors, shortage.obstacle.flavor, &Flavor::name);
    const Flavor flavor = named != flavors.end() ? *named : Flavor();
    std::map<std::string, Holder> holders;
    for (const JobView& view : views_) {
      if (view.holdings.empty() || victims_.contains(view.job->id)) continue;
      const std::string& queue = view.start ? view.start->queue : view.job->variant().queue;
      const std::string& partition = view.start ? view.start->partition : view.job->variant().partition;
      const Amount held = heldBy(view, queue, shortage, flavor);
      if (held == 0) continue;
      Holder& holder =
          holders.try_emplace(queue.empty() ? partition : queue, Holder{queue, partition}).first->second;
      holder.amount += held;
      holder.jobs.push_back(view.job->id);
      if (view.job->running)
        shortage.nextEnd = std::min(shortage.nextEnd, view.job->startTime + view.job->variant().timeLimit);
    }
    for (auto& [name, holder] : holders) {
      holder.borrowed = usageOf(holder.queue, flavor.name, shortage.resource).value_or(Usage()).borrowed;
      shortage.holders.push_back(std::move(holder));
    }
    std::ranges::stable_sort(shortage.holders, std::greater(), &Holder::amount);
  }

  const Job& job_;
  const std::vector<JobView>& views_;
  const Planner& planner_;
  std::vector<MemberReport> members_;
  std::map<std::string, const MemberReport*> queues_;
  std::map<std::string, const MemberReport*> cohorts_;
  std::set<JobId> victims_;
};

}  // namespace

Diagnosis diagnose(const JobView& waiting, const std::vector<JobView>& views, const Inputs& inputs,
                   Planner& planner) {
  const ShortageFinder finder(*waiting.job, views, planner);
  Diagnosis diagnosis;
  for (const Obstacle& obstacle : waiting.wait->flavors)
    diagnosis.shortages.push_back(finder.shortageOf(obstacle));
  diagnosis.reclaim = finder.reclaimOf(diagnosis.shortages);
  if (!waiting.wait->permanent) diagnosis.forecast = planner.forecast(waiting.job->id);
  diagnosis.isHeld = std::ranges::count(planner.holds(), waiting.job->id, &Forecast::job) > 0;
  diagnosis.absent = absentNodesOf(waiting, inputs, planner);
  return diagnosis;
}

}  // namespace cohort
