#include "core/victims/search.hpp"

namespace cohort::core {
namespace {

// Two jobs that have each been preempted this often no longer displace each other across queues. That bounds
// such preemptions, and those within a queue follow a strict order, so preemption always comes to rest.
constexpr int kWearyAfter = 8;

Preempts ruleFor(const Ask& ask, const Queue& victims) {
  const ClusterQueue& policy = *ask.queue->policy;
  return &victims == ask.queue ? policy.withinClusterQueue : policy.reclaimWithinCohort;
}

bool holdsAny(const Running& job, std::span<const PairId> pairs) {
  return std::ranges::any_of(pairs, [&](PairId pair) {
    const auto isInPair = [&](const Charge& each) { return each.account->pair == pair; };
    return (job.pairBits & bitOf(pair)) != 0 &&
           (pair < kLastBit || std::ranges::any_of(job.charges, isInPair));
  });
}

}  // namespace

bool allows(Preempts rule, const Ask& ask, std::int64_t priority, Time submitTime) {
  if (rule == Preempts::Never || rule == Preempts::Any) return rule == Preempts::Any;
  if (priority != ask.priority) return priority < ask.priority;
  return rule == Preempts::LowerOrNewerEqualPriority && submitTime > ask.submitTime;
}

bool isCandidate(const Claim& claim, const Running& job) {
  const Ask& ask = *claim.ask;
  if (job.absent || job.protectedUntil > claim.now || !holdsAny(job, claim.shortPairs)) return false;
  if (!allows(ruleFor(ask, *job.queue), ask, job.priority, job.submitTime)) return false;
  const bool bothWeary = std::min(ask.preemptions, job.preemptions) >= kWearyAfter;
  if (job.queue != ask.queue && (job.neverBorrows || bothWeary)) return false;
  return !claim.only || claim.only(job);
}

bool isExposed(const Claim& claim, const Tenant& queue) {
  const Tenant* own = claim.ask->queue->tenant;
  const Tenant* tenant = &queue;
  while (tenant->parent != nullptr && tenant->overOnAny(claim.shortPairs)) tenant = tenant->parent;
  return tenant != &queue && tenant->contains(*own);
}

bool isMet(Cluster& cluster, const Claim& claim) {
  return fits(claim.demand) && !(claim.ask->neverBorrows && wouldBorrow(claim.demand)) &&
         (!claim.fit || cluster.seating.hasRoom(*claim.fit));
}

Victims findVictims(Cluster& cluster, const Claim& claim) {
  VictimSearch search(cluster, claim);
  return cluster.sharesFairly() ? searchByShares(search) : searchByPriority(search);
}

Without::Without(Cluster& cluster, const Victims& victims, bool onNodesToo)
    : cluster_(cluster), victims_(victims), onNodesToo_(onNodesToo) {
  for (const Taken& victim : victims_) cluster_.takeAway(*victim.job, onNodesToo_);
}

Without::~Without() {
  for (const Taken& victim : victims_) cluster_.giveBack(*victim.job, onNodesToo_);
}

VictimSearch::VictimSearch(Cluster& cluster, const Claim& claim)
    : cluster_(cluster), claim_(claim), rehearsal_(cluster.gauges), withJob_(claim.demand) {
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
  const Ask& ask = *claim_.ask;
  const Queue& victims = cluster_.queueOf(queue);
  const Preempts rule = ruleFor(ask, victims);
  SearchMark& list = mark(queue);
  if (claim_.passesOver(queue)) return nullptr;
  for (; list.next != victims.running.end(); ++list.next, ++cluster_.effort) {
    Running& job = **list.next;
    if (isCandidate(claim_, job)) return list.front = &job;
    // Priorities only rise from here.
    if (!allows(rule, ask, job.priority, kNever)) break;
  }
  return list.front = nullptr;
}

void VictimSearch::pass(const Tenant& queue) {
  SearchMark& list = mark(queue);
  ++list.next;
  list.front = nullptr;
}

bool VictimSearch::fits(bool modest) {
  const bool withinQuota = modest || claim_.ask->neverBorrows;
  for (const Charge& each : claim_.demand) {
    if (each.account->free() < 0 || (withinQuota && each.account->over())) return false;
  }
  return !claim_.fit || cluster_.seating.hasRoom(*claim_.fit);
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
  std::erase_if(taken_, [](const Taken& victim) { return !victim.job->absent; });
  Victims victims = taken_;
  abandon();
  return victims;
}

void VictimSearch::abandon() {
  for (const Taken& victim : taken_) cluster_.giveBack(*victim.job, claim_.fit.has_value());
  taken_.clear();
  ++cluster_.searches;
}

}  // namespace cohort::core
