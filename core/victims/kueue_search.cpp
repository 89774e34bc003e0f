#include "core/victims/kueue_search.hpp"

namespace cohort::core {

KueueSearch::KueueSearch(Cluster& cluster, const Claim& claim)
    : trial_(cluster, claim), rights_(cluster, claim) {
  ++cluster.searches;
}

SearchMark& KueueSearch::mark(const Tenant& tenant) {
  SearchMark& mark = cluster().searchMarks[tenant.index];
  if (mark.search == cluster().searches) return mark;
  ++cluster().effort;
  mark = {cluster().searches};
  if (tenant.isQueue) mark.next = cluster().queueOf(tenant).running.begin();
  return mark;
}

Running* KueueSearch::findFront(const Tenant& queue) {
  const Queue& victims = cluster().queueOf(queue);
  SearchMark& list = mark(queue);
  for (; list.next != victims.running.end(); ++list.next, ++cluster().effort) {
    if (rights_.isCandidate(*list.next)) return list.front = *list.next;
    // Priorities only rise from here.
    if (!victims.policy->usageBasedAdmission && !rights_.outranks(victims, (*list.next)->priority)) break;
  }
  return list.front = nullptr;
}

void KueueSearch::pass(const Tenant& queue) {
  SearchMark& list = mark(queue);
  ++list.next;
  list.front = nullptr;
}

bool KueueSearch::fits(bool modest) const {
  return !(modest && std::ranges::any_of(claim().demand, &Account::over, &Charge::account)) && trial_.isMet();
}

bool KueueSearch::take(Running& job, Cause cause, bool modest) {
  if (job.absent) return false;  // With another part of its heterogeneous job.
  trial_.take(taken_.emplace_back(Target{&job, cause}).job);
  return fits(modest);
}

Victims KueueSearch::trim(bool modest) {
  for (auto victim = taken_.rbegin() + 1; victim != taken_.rend(); ++victim) {
    trial_.giveBack(victim->job);
    if (!fits(modest)) trial_.take(victim->job);
  }
  std::erase_if(taken_, [](const Target& victim) { return !victim.job->absent; });
  Victims victims = taken_;
  abandon();
  return victims;
}

void KueueSearch::abandon() {
  for (const Target& victim : taken_) trial_.giveBack(victim.job);
  taken_.clear();
  ++cluster().searches;
}

}  // namespace cohort::core
