#include "core/victims/victims.hpp"

#include "core/victims/kueue_search.hpp"
#include "core/victims/node_search.hpp"

namespace cohort::core {
namespace {

bool isAsInKueue(const Cluster& cluster) {
  return cluster.policy.settings.victimOrder == VictimOrder::NewestFirst;
}

Victims searchAsKueue(Cluster& cluster, const Claim& claim) {
  KueueSearch search(cluster, claim);
  return cluster.sharesFairly() ? searchByShares(search) : searchByPriority(search);
}

// Only the queue's own jobs make way under its own limit, so no search need look further if they cannot.
bool couldKeepItsLimit(Cluster& cluster, const Claim& claim) {
  const Workload& workload = *claim.workload;
  const auto isWithin = [&](const Charge& each, Amount more) {
    const Account& account = *each.account;
    return account.used + more <= (workload.neverBorrows ? account.ownLimit() : account.limit);
  };
  if (std::ranges::all_of(claim.demand, [&](const Charge& each) { return isWithin(each, each.amount); }))
    return true;
  const Trial trial(cluster, claim);
  const Rights rights(cluster, claim);
  return std::ranges::all_of(claim.demand, [&](const Charge& each) {
    Amount freed = 0;
    for (Running* job : workload.queue->running) {
      if (isWithin(each, -freed)) break;
      const auto held = std::ranges::find(job->charges, each.account, &Charge::account);
      if (held != job->charges.end() && rights.over(job)) freed += held->amount;
    }
    return isWithin(each, -freed);
  });
}

// For a job that may use only some of a flavor's nodes, victims elsewhere can bring a borrower back within
// its quota before any that would help is reached. For a mere constraint, NewestFirst accepts that.
Victims searchOnItsNodes(Cluster& cluster, Claim claim) {
  const Filter& filter = *claim.fit->alternative->filter;
  const bool hasQuorum = !filter.nodes.quorums.empty();
  if (claim.demand.empty() || (isAsInKueue(cluster) && !hasQuorum && !claim.workload->kind->allowedNodes))
    return {};
  const Mask& usable = hasQuorum ? filter.nodes.quorums.front().members : claim.fit->gauge->pool->leaves;
  if (usable.words() == cluster.kinds.nodesOf(claim.demand.front().account->flavor).words()) return {};
  claim.only = [&usable, only = claim.only](const Running& job) {
    return (!only || only(job)) &&
           std::ranges::any_of(job.footprint, [&](const Allocation& each) { return usable.has(each.leaf); });
  };
  return searchAsKueue(cluster, claim);
}

}  // namespace

// Kueue's search is quick and mostly finds a set. It also says how far shares and priorities reach.
Victims findVictims(Cluster& cluster, const Claim& claim) {
  if (!couldKeepItsLimit(cluster, claim)) return {};
  if (claim.reach != Reach::Lawful) return firstLawfulSet(cluster, claim);
  Victims victims = searchAsKueue(cluster, claim);
  if (!claim.fit) return victims;
  if (victims.empty()) victims = searchOnItsNodes(cluster, claim);
  return victims.empty() && searchesByNode(cluster, *claim.workload) ? firstLawfulSet(cluster, claim)
                                                                     : victims;
}

bool searchesByNode(const Cluster& cluster, const Workload& workload) {
  return (!isAsInKueue(cluster) && workload.queue->policy->reclaimWithinCohort != Preempts::Never) ||
         reachesBeyondQuotas(cluster, workload);
}

bool weighsVictims(const Cluster& cluster) {
  return cluster.policy.settings.reclaimPatience > 0 || !isAsInKueue(cluster) ||
         !cluster.domainOwners.empty() || cluster.runsPreemptClasses();
}

Victims cheapestVictims(Cluster& cluster, Claim claim, Victims found) {
  // Victims that are about to end cost nothing, if the job may wait for them.
  if (const Time patience = cluster.policy.settings.reclaimPatience;
      patience > 0 && claim.reach != Reach::Anyone) {
    Claim patient = claim;
    patient.only = [&](const Running& job) { return job.endTime <= claim.now + patience; };
    if (Victims ending = findVictims(cluster, patient); !ending.empty()) return ending;
  }
  const bool isKueues = isAsInKueue(cluster) && claim.reach == Reach::Lawful &&
                        std::ranges::count(found, Cause::OtherPreemptType, &Target::cause) == 0;
  return isKueues ? found : cheapestLawfulSet(cluster, std::move(claim), std::move(found));
}

}  // namespace cohort::core
