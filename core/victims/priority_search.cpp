// The victim search while fair sharing is off. Candidates come in three classes: those of queues that the
// job outranks because it asks for its own side's quota, those of its peers, and those of its own queue.
#include "core/victims/kueue_search.hpp"

namespace cohort::core {
namespace {

class PrioritySearch {
 public:
  explicit PrioritySearch(KueueSearch& search)
      : search_(search), claim_(search.claim()), policy_(*claim_.workload->queue->policy) {}

  Victims run() {
    if (policy_.reclaimWithinCohort != Preempts::Never) classify();
    const bool neverBorrows = policy_.borrowWithinCohort == Preempts::Never;
    if ((outranked_.empty() && peers_.empty()) || (neverBorrows && hasUsedUpAShortPair())) return pass(false);
    const bool modestFirst = neverBorrows && outranked_.empty();
    Victims victims = pass(modestFirst);
    return victims.empty() ? pass(!modestFirst) : victims;
  }

 private:
  using Queues = std::vector<const Tenant*>;

  void classify() {
    const std::vector<PairId> pairs = pairsOf(claim_.demand);
    bool outranks = false;
    for (const Tenant* side = &search_.own(); side->parent != nullptr; side = side->parent) {
      outranks = outranks || !side->overOnAny(pairs);
      for (const Tenant* sibling : side->parent->children) {
        if (sibling != side) collectExposed(*sibling, outranks ? outranked_ : peers_);
      }
    }
  }

  void collectExposed(const Tenant& tenant, Queues& queues) {
    if (!tenant.overOnAny(claim_.shortPairs)) return;
    if (tenant.isQueue && search_.front(tenant) != nullptr) queues.push_back(&tenant);
    for (const Tenant* child : tenant.children) collectExposed(*child, queues);
  }

  bool hasUsedUpAShortPair() const {
    return std::ranges::any_of(claim_.demand, [&](const Charge& each) {
      return each.account->used - each.amount >= each.account->total &&
             std::ranges::count(claim_.shortPairs, each.account->pair) > 0;
    });
  }

  Victims pass(bool modest) {
    const Cause onPeers = modest ? Cause::InCohortReclamation : Cause::InCohortReclaimWhileBorrowing;
    if (modest && !couldStayWithinQuota()) return {};
    if (takeFrom(outranked_, Cause::InCohortReclamation, modest) || takeFrom(peers_, onPeers, modest) ||
        takeFrom({&search_.own()}, Cause::InClusterQueue, modest)) {
      return search_.trim(modest);
    }
    search_.abandon();
    return {};
  }

  // Only the queue's own jobs can bring it back within its quota.
  bool couldStayWithinQuota() {
    return search_.front(search_.own()) != nullptr ||
           std::ranges::none_of(claim_.demand, [](const Charge& each) { return each.account->over(); });
  }

  Running* firstSoft(const Tenant& queue) {
    Running* job = nullptr;
    while ((job = search_.front(queue)) != nullptr && !search_.rights().isSoft(*job)) {
      // Priorities only rise from here.
      if (!job->queue->policy->usageBasedAdmission) return nullptr;
      search_.pass(queue);
    }
    return job;
  }

  // Merges the queues' lists, until the job fits.
  bool takeFrom(const Queues& queues, Cause cause, bool modest) {
    std::vector<Running*> fronts;
    const auto later = [](const Running* a, const Running* b) { return VictimFirst()(b, a); };
    const auto enter = [&](const Tenant& queue) {
      Running* job = cause == Cause::InCohortReclaimWhileBorrowing ? firstSoft(queue) : search_.front(queue);
      if (job == nullptr) return;
      fronts.push_back(job);
      std::ranges::push_heap(fronts, later);
    };
    for (const Tenant* queue : queues) enter(*queue);
    while (!fronts.empty()) {
      std::ranges::pop_heap(fronts, later);
      Running& job = *fronts.back();
      fronts.pop_back();
      const Tenant& queue = *job.queue->tenant;
      if (cause != Cause::InClusterQueue && !search_.rights().exposes(queue)) continue;
      if (search_.take(job, cause, modest)) return true;
      enter(queue);
    }
    return false;
  }

  KueueSearch& search_;
  const Claim& claim_;
  const ClusterQueue& policy_;
  Queues outranked_;
  Queues peers_;
};

}  // namespace

Victims searchByPriority(KueueSearch& search) { return PrioritySearch(search).run(); }

}  // namespace cohort::core
