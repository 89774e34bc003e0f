#include "core/victims/search.hpp"

namespace cohort::core {
namespace {

// Two jobs that have each been preempted this often no longer displace each other across queues. That bounds
// such preemptions, and those within a queue follow a strict order, so preemption always comes to rest.
constexpr int kWearyAfter = 8;

Preempts ruleFor(const Workload& workload, const Queue& victims) {
  const ClusterQueue& policy = *workload.queue->policy;
  return &victims == workload.queue ? policy.withinClusterQueue : policy.reclaimWithinCohort;
}

bool holdsAny(const Running& job, std::span<const PairId> pairs) {
  return std::ranges::any_of(pairs, [&](PairId pair) {
    const auto isInPair = [&](const Charge& each) { return each.account->pair == pair; };
    return (job.pairBits & bitOf(pair)) != 0 &&
           (pair < kLastBit || std::ranges::any_of(job.charges, isInPair));
  });
}

}  // namespace

bool allows(Preempts rule, const Workload& workload, std::int64_t priority, Time submitTime) {
  if (rule == Preempts::Never || rule == Preempts::Any) return rule == Preempts::Any;
  if (priority != workload.priority) return priority < workload.priority;
  return rule == Preempts::LowerOrNewerEqualPriority && submitTime > workload.submitTime;
}

bool isCandidate(const Claim& claim, const Running& job) {
  const Workload& workload = *claim.workload;
  if (job.absent || job.protectedUntil > claim.now || !holdsAny(job, claim.shortPairs)) return false;
  if (!allows(ruleFor(workload, *job.queue), workload, job.priority, job.submitTime)) return false;
  const bool bothWeary = std::min(workload.preemptions, job.preemptions) >= kWearyAfter;
  if (job.queue != workload.queue && (job.neverBorrows || bothWeary)) return false;
  return !claim.only || claim.only(job);
}

bool isExposed(const Claim& claim, const Tenant& queue) {
  const Tenant* own = claim.workload->queue->tenant;
  const Tenant* tenant = &queue;
  while (tenant->parent != nullptr && tenant->overOnAny(claim.shortPairs)) tenant = tenant->parent;
  return tenant != &queue && tenant->contains(*own);
}

bool isMet(Cluster& cluster, const Claim& claim) {
  return fits(claim.demand) && !(claim.workload->neverBorrows && wouldBorrow(claim.demand)) &&
         (!claim.fit || cluster.placer.hasRoom(*claim.fit));
}

Victims findVictims(Cluster& cluster, const Claim& claim) {
  VictimSearch search(cluster, claim);
  return cluster.sharesFairly() ? searchByShares(search) : searchByPriority(search);
}

Without::Without(Cluster& cluster, const Victims& victims, bool onNodesToo)
    : cluster_(cluster), victims_(victims), onNodesToo_(onNodesToo) {
  for (const Target& victim : victims_) cluster_.takeAway(*victim.job, onNodesToo_);
}

Without::~Without() {
  for (const Target& victim : victims_) cluster_.giveBack(*victim.job, onNodesToo_);
}

VictimSearch::VictimSearch(Cluster& cluster, const Claim& claim)
    : cluster_(cluster), claim_(claim), dryRun_(cluster.gauges), withJob_(claim.demand) {
  ++cluster_.searches;
  cluster_.effort += std::ssize(claim.demand);
}

SearchMark& VictimSearch::mark(const Tenant& tenant) {
  SearchMark& mark = cluster_.searchMarks[tenant.index];
  if (mark.search == cluster_.searches) return mark;
  ++cluster_.effort;
  mark = {cluster_.searches};
  if (tenant.isQueue) mark.next = cluster_.queueOf(tenant).running.begin();
  return mark;
}

Running* VictimSearch::findFront(const Tenant& queue) {
  const Workload& workload = *claim_.workload;
  const Queue& victims = cluster_.queueOf(queue);
  const Preempts rule = ruleFor(workload, victims);
  SearchMark& list = mark(queue);
  if (claim_.passesOver(queue)) return nullptr;
  for (; list.next != victims.running.end(); ++list.next, ++cluster_.effort) {
    Running& job = **list.next;
    if (isCandidate(claim_, job)) return list.front = &job;
    // Priorities only rise from here.
    if (!allows(rule, workload, job.priority, kNever)) break;
  }
  return list.front = nullptr;
}

void VictimSearch::pass(const Tenant& queue) {
  SearchMark& list = mark(queue);
  ++list.next;
  list.front = nullptr;
}

bool VictimSearch::fits(bool modest) {
  const bool withinQuota = modest || claim_.workload->neverBorrows;
  for (const Charge& each : claim_.demand) {
    if (each.account->free() < 0 || (withinQuota && each.account->over())) return false;
  }
  return !claim_.fit || cluster_.placer.hasRoom(*claim_.fit);
}

bool VictimSearch::take(Running& job, Cause cause, bool modest) {
  taken_.push_back({&job, cause});
  cluster_.takeAway(job, claim_.fit.has_value());
  return fits(modest);
}

Victims VictimSearch::trim(bool modest) {
  for (auto victim = taken_.rbegin() + 1; victim != taken_.rend(); ++victim) {
    cluster_.giveBack(*victim->job, claim_.fit.has_value());
    if (!fits(modest)) cluster_.takeAway(*victim->job, claim_.fit.has_value());
  }
  std::erase_if(taken_, [](const Target& victim) { return !victim.job->absent; });
  Victims victims = taken_;
  abandon();
  return victims;
}

void VictimSearch::abandon() {
  for (const Target& victim : taken_) cluster_.giveBack(*victim.job, claim_.fit.has_value());
  taken_.clear();
  ++cluster_.searches;
}

}  // namespace cohort::core
