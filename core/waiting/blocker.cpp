#include "core/waiting/blocker.hpp"

#include <utility>

namespace cohort::core {
namespace {

constexpr Measures kUnbounded{{INT64_MAX, INT64_MAX}, {INT64_MAX, INT64_MAX}, INT64_MAX, INT64_MAX};

int distanceOf(const Charge& charge) {
  return charge.account == nullptr ? 0 : charge.account->distance(charge.amount);
}

}  // namespace

Blocker::Blocker(const Present& present, const Workload& job)
    : reachesOut_(job.leader == 0 && !job.isStopped()),
      moment_(present.cluster.nodeTable.moment()),
      changes_(present.changes),
      job_(job),
      least_(measuresOf(present.cluster, job)),
      most_(kUnbounded) {
  least_.timeLimit = 0;
  least_.submitTime = INT64_MIN;
  if (job.isStopped()) return;
  for (Way& way : waysOf(present.cluster, job)) {
    const Charge leading = way.demand.empty() ? Charge() : *leadingCharge(way.demand);
    options_.push_back({std::move(way), leading});
  }
}

std::optional<Blocker> Blocker::ofShortage(const Present& present, const Workload& job) {
  if (job.leader != 0) return std::nullopt;
  Blocker blocker(present, job);
  blocker.isShortage_ = true;
  return blocker.isLifted(present) ? std::nullopt : std::optional(std::move(blocker));
}

std::optional<Blocker> Blocker::ofNoCandidates(const Present& present, const Workload& job) {
  if (job.leader != 0) return std::nullopt;
  Blocker blocker(present, job, Attempt(), true);
  const auto mayFind = [&](const Way& way) { return mayFindVictims(present.cluster, job, way.demand); };
  return std::ranges::any_of(blocker.options_, mayFind) ? std::nullopt : std::optional(std::move(blocker));
}

Blocker::Blocker(const Present& present, const Workload& job, const Attempt& failed, bool ofVictims)
    : Blocker(present, job) {
  isOfVictims_ = ofVictims;
  isOfAHold_ = failed.brokenHold != nullptr || failed.admission || job.leader != 0;
  if (ofVictims) until_ = failed.patientUntil;
  // What keeps these back lies with other parts or variants, or with the nodes that they would be given.
  awaitsAnyChange_ = job.leader != 0 || failed.admission ||
                     (!ofVictims && (failed.brokenHold == nullptr || !failed.floors.empty()));
  for (Option& option : options_) {
    option.wasOpen = !ofVictims && isOpen(present.cluster, option);
    option.distance = distanceOf(option.leading);
    for (const auto& [account, hold] : failed.barred) {
      if (std::ranges::count(option.demand, account, &Charge::account) > 0) option.bar = hold;
    }
  }
  if (ofVictims && job.queue->policy->withinClusterQueue == Preempts::LowerOrNewerEqualPriority)
    least_.submitTime = job.submitTime;
  if (isOfAHold_) least_.timeLimit = present.holds.shortestBoundLike(job, present.now);

  // A job that is charged more may be sure to be preempted, and so pass a hold. Under a guaranteeLevel, it
  // may displace more.
  const bool mayDisplace =
      ofVictims && !present.cluster.domainOwners.empty() && job.queue->tenant->accountsOver == 0;
  if (isOfAHold_ || mayDisplace) keepToEqualCharges(present.cluster);
}

void Blocker::keepToEqualCharges(const Cluster& cluster) {
  reachesOut_ = false;
  for (const Option& option : options_) {
    if (option.demand.empty()) continue;
    const ResourceId resource = option.leading.account->resource;
    if (cluster.tariff.charges(resource, cluster.nodeTable.cpu())) most_.cpus = least_.cpus;
    if (cluster.tariff.charges(resource, cluster.nodeTable.memory())) most_.memory = least_.memory;
  }
}

bool Blocker::speaksFor(const Workload& job) const {
  if (!reachesOut_) return job_.rank() <= job.rank();
  return (!isOfVictims_ || hasNoFewerRights(job_, job)) && asksNoMore(job_, job);
}

bool Blocker::covers(const Blocker& other) const {
  return isOfVictims_ == other.isOfVictims_ && covers(other.least_) && speaksFor(other.job_);
}

bool Blocker::coversAllFrom(const Measures& least) const { return covers(least) && covers(kUnbounded); }

bool Blocker::isOpen(Cluster& cluster, const Option& way) const {
  const auto isAvailable = [&](const Charge& each) {
    return each.amount <= availableFor(job_, *each.account);
  };
  return (way.demand.empty() || isAvailable(way.leading)) &&
         cluster.gauges.sample(*way.fit.gauge).count > 0 && std::ranges::all_of(way.demand, isAvailable) &&
         cluster.placer.hasRoom(way.fit);
}

// Of its leading resource, or of all in which quota is short.
bool Blocker::isOwner(Cluster& cluster, const Option& way) const {
  if (way.demand.empty()) return false;
  const auto isShort = [&](const Charge& each) { return each.amount > availableFor(job_, *each.account); };
  const auto isShortOfOthers = [&](const Charge& each) { return isShort(each) && !isOwn(each); };
  const bool owns = isOwn(way.leading) || (way.demand.size() > 1 && !isShort(way.leading) &&
                                           std::ranges::none_of(way.demand, isShortOfOthers) &&
                                           std::ranges::any_of(way.demand, isShort));
  return owns && job_.queue->policy->reclaimWithinCohort != Preempts::Never &&
         cluster.placer.couldEverRun(way.fit);
}

bool Blocker::hasNewRoom(const NodeTable& nodes, const Way& way) const {
  const auto changed = nodes.changesSince(moment_);
  return !changed || std::ranges::any_of(*changed, [&](DomainId leaf) {
    return way.fit.gauge->pool->leaves.has(leaf) && nodes.hasRoom(way.fit.gauge->piece, leaf);
  });
}

bool Blocker::isLifted(const Present& present, Option& option) const {
  const auto borrowsLess = [&] { return distanceOf(option.leading) < option.distance; };
  if (option.bar && present.holds.isCurrent(*option.bar) && !borrowsLess()) return false;
  if (isOfVictims_) {
    return option.bar ||
           (isOwner(present.cluster, option) && mayFindVictims(present.cluster, job_, option.demand));
  }
  if (!isOpen(present.cluster, option)) return option.wasOpen = false;
  return !option.wasOpen || option.bar || borrowsLess() || hasNewRoom(present.cluster.nodeTable, option);
}

bool Blocker::isLifted(const Present& present) {
  if (present.now >= until_) return true;
  if (std::exchange(changes_, present.changes) == present.changes && !isShortage_) return false;
  const bool isLifted = awaitsAnyChange_ || std::ranges::any_of(options_, [&](Option& option) {
                          return this->isLifted(present, option);
                        });
  moment_ = present.cluster.nodeTable.moment();
  return isLifted;
}

}  // namespace cohort::core
