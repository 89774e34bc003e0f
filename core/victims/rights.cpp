#include "core/victims/rights.hpp"

namespace cohort::core {
namespace {

// The other job is a Running or a Workload. Under userPreemption age counts only among one user's jobs, or
// the two rules would undo each other's work.
bool allows(const Workload& workload, const auto& other) {
  const ClusterQueue& policy = *workload.queue->policy;
  const Preempts rule =
      other.queue == workload.queue ? policy.withinClusterQueue : policy.reclaimWithinCohort;
  if (rule == Preempts::Never || rule == Preempts::Any) return rule == Preempts::Any;
  if (other.priority != workload.priority) return other.priority < workload.priority;
  return rule == Preempts::LowerOrNewerEqualPriority && other.submitTime > workload.submitTime &&
         (!policy.userPreemption || other.user == workload.user);
}

bool holdsAny(const Running& job, std::span<const PairId> pairs) {
  return std::ranges::any_of(pairs, [&](PairId pair) {
    const auto isInPair = [&](const Charge& each) { return each.account->pair == pair; };
    return (job.pairBits & bitOf(pair)) != 0 &&
           (pair < kLastBit || std::ranges::any_of(job.charges, isInPair));
  });
}

// A job that never borrows is safe from other queues while all such jobs are within the present quota.
bool isPinned(const Running& job) {
  return job.pinsQuota && std::ranges::all_of(job.charges, &Account::coversPinned, &Charge::account);
}

bool takesGuests(const Cluster& cluster) {
  const Settings& settings = cluster.policy.settings;
  return !settings.guestsAreProtected && settings.victimOrder != VictimOrder::NewestFirst;
}

// Going by stakes, two jobs are never each other's guests.
bool isGuestOf(const Demand& owner, const Demand& charges) {
  return stakeOf(charges) < stakeOf(owner) &&
         std::ranges::count(charges, leadingCharge(owner)->account->flavor,
                            [](const Charge& each) { return each.account->flavor; }) == 0;
}

// Whether the demand alone is more than its branch toward the other queue has.
bool alwaysBorrows(const Charge& charge, const Tenant& other) {
  const Account* account = charge.account;
  Amount amount = charge.amount;
  while (account != nullptr && !account->tenant->contains(other) && amount > account->total) {
    amount -= account->kept;
    account = account->parent;
  }
  return account != nullptr && account->tenant->contains(other);
}

}  // namespace

Cause causeOf(Ground ground) {
  constexpr std::array kCauses{Cause::InCohortReclamation, Cause::GuestOnOwnersNodes,
                               Cause::OtherPreemptType,    Cause::InCohortReclamation,
                               Cause::InCohortFairSharing, Cause::InCohortReclaimWhileBorrowing,
                               Cause::InClusterQueue,      Cause::InClusterQueue,
                               Cause::SpreadOverDomains,   Cause::SpreadOverDomains};
  return kCauses.at(static_cast<std::size_t>(ground));
}

Rights::Rights(Cluster& cluster, const Claim& claim)
    : cluster_(cluster),
      claim_(claim),
      workload_(*claim.workload),
      own_(*workload_.queue->tenant),
      pairs_(pairsOf(claim.demand)),
      leading_(leadingCharge(claim.demand)),
      lacksQuota_(
          std::ranges::any_of(claim.demand, [](const Charge& each) { return each.account->free() < 0; })) {}

std::optional<Ground> Rights::over(Running* job) const {
  Ground worst = Ground::Reclaim;
  for (Running* part : cluster_.partsOf(job)) {
    const std::optional<Ground> ground = overPart(*part);
    if (!ground) return std::nullopt;
    worst = std::max(worst, *ground);
  }
  return worst;
}

std::optional<Ground> Rights::overPart(Running& job) const {
  if (claim_.reach == Reach::Anyone && !job.absent && (!claim_.only || claim_.only(job)))
    return job.endTime < kNever ? Ground::Reclaim : Ground::Spread;
  if (isExempt(job)) return std::nullopt;
  if (std::ranges::count(workload_.kind->preemptableClasses, job.preemptClass) > 0)
    return Ground::PreemptClass;
  if (job.queue == nullptr) return std::nullopt;
  const bool allowed = allows(workload_, job);
  if (job.queue != workload_.queue) return allowed ? overForeign(job) : std::nullopt;
  if (allowed) return Ground::OwnQueue;
  if (isOfHeavierUser(job)) return Ground::Teammate;
  return mayDisplace(job) ? std::optional(Ground::OwnSpread) : std::nullopt;
}

std::optional<Ground> Rights::overForeign(Running& job) const {
  const Tenant& queue = *job.queue->tenant;
  const Fork fork = forkOf(own_, queue);
  const bool owns = isOwner(fork, claim_.shortPairs);
  if (areWeary(job, fork)) return std::nullopt;
  // The other parts of a heterogeneous job may hold anything.
  const bool borrowsIt = !isPinned(job) && queue.root == own_.root && exposes(queue) &&
                         (job.leader != 0 || holdsAny(job, pairs_));
  if (owns && borrowsIt) return Ground::Reclaim;
  if (owns && isGuest(job)) return Ground::Guest;
  if (isPinned(job)) return std::nullopt;
  if (owns && queue.accountsOver > 0 && isOwner(fork, pairs_) && isExposed(queue, pairsOf(job.charges))) {
    return Ground::BorrowsOtherwise;
  }
  if (borrowsIt && cluster_.sharesFairly() && sharesAllow(job, fork)) return Ground::FairShare;
  if (borrowsIt && !cluster_.sharesFairly() && isSoft(job)) return Ground::WhileBorrowing;
  return owns && mayDisplace(job) ? std::optional(Ground::Spread) : std::nullopt;
}

bool Rights::reclaims() const {
  return workload_.queue->policy->reclaimWithinCohort != Preempts::Never &&
         isOwner({own_.root}, claim_.shortPairs);
}

// Which nodes a job would use is not known in Kueue's searches, so they leave reservations alone.
bool Rights::isCandidate(Running* job) const {
  if (!holdsAny(*job, claim_.shortPairs) || !allows(workload_, *job)) return false;
  return std::ranges::all_of(cluster_.partsOf(job), [&](Running* part) {
    if (isExempt(*part) || part->inReservation) return false;
    if (part != job) return overPart(*part).has_value();
    return job->queue == workload_.queue ||
           (!isPinned(*job) && (!isWeary(*job) || !areWeary(*job, forkOf(own_, *job->queue->tenant))));
  });
}

bool Rights::outranks(const Queue& queue, std::int64_t priority) const {
  struct {
    const Queue* queue;
    const User* user;
    std::int64_t priority;
    Time submitTime = kNever;
  } youngest{&queue, workload_.user, priority};
  return allows(workload_, youngest);
}

bool Rights::isSoft(const Running& job) const {
  const ClusterQueue& policy = *workload_.queue->policy;
  return policy.borrowWithinCohort != Preempts::Never && job.priority < workload_.priority &&
         job.priority <= policy.maxPriorityThreshold.value_or(INT64_MAX);
}

// What a root cohort has is no branch's own.
bool Rights::isOwner(const Fork& fork, std::span<const PairId> pairs) const {
  if (pairs.empty()) return false;
  const Tenant* side = &own_;
  while (side->overOnAny(pairs)) {
    if (side == fork.ours || side->parent == own_.root) return false;
    side = side->parent;
  }
  return true;
}

bool Rights::isExposed(const Tenant& queue, std::span<const PairId> pairs) const {
  const Tenant* tenant = &queue;
  while (tenant->parent != nullptr && tenant->overOnAny(pairs)) tenant = tenant->parent;
  return tenant != &queue && (tenant->parent == nullptr || tenant->contains(own_));
}

bool Rights::isExempt(const Running& job) const {
  return job.absent || job.protectedUntil > claim_.now || (claim_.only && !claim_.only(job));
}

// An owner of one resource that borrows another counts as a borrower here, unless it is quota that it lacks:
// for room alone, two such jobs could be each other's victims.
bool Rights::areWeary(const Running& job, const Fork& fork) const {
  return isWeary(workload_) && isWeary(job) && !isOwner(fork, lacksQuota_ ? claim_.shortPairs : pairs_);
}

bool Rights::isGuest(const Running& job) const {
  if (leading_ == nullptr || job.stake >= leading_->account->stake) return false;
  if (!takesGuests(cluster_) || !isGuestOf(claim_.demand, job.charges)) return false;
  const Mask& nodes = cluster_.kinds.nodesOf(leading_->account->flavor);
  return std::ranges::any_of(job.footprint, [&](const Allocation& each) { return nodes.has(each.leaf); });
}

// A former victim that could displace others by shares alone might trade places with them for ever.
bool Rights::sharesAllow(Running& job, const Fork& fork) const {
  if (workload_.preemptions > 0 || fork.theirs->share() < fork.ours->share()) return false;
  const auto isInForce = [&](FairStrategy each) {
    return std::ranges::count(cluster_.policy.fairStrategies, each) > 0;
  };
  if (isInForce(FairStrategy::LessThanInitialShare) && fork.ours->share() < fork.theirs->share()) return true;
  if (!isInForce(FairStrategy::LessThanOrEqualToFinalShare)) return false;
  cluster_.takeAway(job, false);
  const bool allowed = fork.ours->share() <= fork.theirs->share();
  cluster_.giveBack(job, false);
  return allowed;
}

// Each such preemption leaves the lighter of the two users with more than either had at the least.
bool Rights::isOfHeavierUser(const Running& job) const {
  if (!workload_.queue->policy->userPreemption || job.user == workload_.user ||
      job.priority > workload_.priority || (isWeary(workload_) && isWeary(job))) {
    return false;
  }
  const auto holding = [&](const User& user, const Demand& change, int sign) {
    std::map<ResourceId, Amount> held = user.held;
    for (const auto& [account, amount] : change) held[account->resource] += sign * amount;
    return cluster_.weigh(user, held);
  };
  return holding(*job.user, job.charges, -1) >= holding(*workload_.user, claim_.demand, 1);
}

// The claimant's own queue counts with the job. A former victim whose start may spread its queue displaces
// only smaller jobs, and those on its queue's own nodes.
bool Rights::mayDisplace(const Running& job) const {
  if (claim_.reach != Reach::SpreadQueues || !job.requeueable || job.home == nullptr) return false;
  const OwnedDomains* ours = cluster_.domainOwners.of(claim_.demand);
  if (ours == nullptr ||
      (job.home->account->flavor != ours->account->flavor && stakeOf(job.charges) > stakeOf(claim_.demand))) {
    return false;
  }
  const Charge& leading = *leading_;
  const bool isSmaller = cluster_.tariff.charge(leading.account->resource, [&](ResourceId held) {
    return totalOf(job.footprint, held);
  }) < leading.amount;
  const bool maySpread = ours->isSpread(ours->domainsFor(claim_.demand));
  if (job.queue == workload_.queue) {
    return job.home == ours && maySpread && isSmaller && job.priority <= workload_.priority &&
           !own_.overOnAny(claim_.shortPairs);
  }
  const bool isAmongOurs =
      std::ranges::any_of(job.footprint, [&](const Allocation& each) { return ours->isInUse(each.leaf); });
  return job.home->isSpread() &&
         (workload_.preemptions == 0 || isSmaller || !maySpread || (isAmongOurs && !ours->isSpread()));
}

bool mayPreempt(const Workload& workload) {
  const ClusterQueue& policy = *workload.queue->policy;
  return policy.withinClusterQueue != Preempts::Never || policy.reclaimWithinCohort != Preempts::Never ||
         policy.userPreemption || !workload.kind->preemptableClasses.empty();
}

bool mayFindVictims(const Cluster& cluster, const Workload& workload, const Demand& demand) {
  const ClusterQueue& policy = *workload.queue->policy;
  const auto isAllowed = [&](const Running* job) { return allows(workload, *job); };
  if (reachesBeyondQuotas(cluster, workload) || !cluster.domainOwners.empty() ||
      (policy.withinClusterQueue != Preempts::Never &&
       std::ranges::any_of(workload.queue->running, isAllowed)))
    return true;
  if (policy.reclaimWithinCohort == Preempts::Never) return false;
  const bool owns = std::ranges::any_of(demand, isOwn);
  if (owns && takesGuests(cluster) && cluster.runsStakesBelow(stakeOf(demand))) return true;
  return (owns || cluster.sharesFairly() || policy.borrowWithinCohort != Preempts::Never) &&
         std::ranges::any_of(cluster.queues, [&](const Queue& other) {
           return other.tenant->accountsOver > 0 && &other != workload.queue;
         });
}

bool reachesBeyondQuotas(const Cluster& cluster, const Workload& workload) {
  return workload.kind->inReservation || workload.queue->policy->userPreemption ||
         (cluster.runsPreemptClasses() && !workload.kind->preemptableClasses.empty());
}

bool isOwn(const Charge& charge) {
  const Account& source = charge.account->source(charge.amount);
  return source.parent != nullptr || (source.tenant->isQueue && source.used + charge.amount <= source.total);
}

bool isOwnerToward(const Tenant* lender, const Tenant& queue) {
  return lender != nullptr && (lender->isQueue || lender->parent != nullptr) && !lender->contains(queue);
}

bool couldPreempt(const Cluster& cluster, const Starter& later, const Starter& earlier, bool forRoom) {
  const Workload& victim = earlier.workload;
  if (victim.leader != 0 || endOf(earlier.start, victim.exemptTime) > std::max(later.start, earlier.start) ||
      !allows(later.workload, victim)) {
    return false;
  }
  if (victim.queue == later.workload.queue) return true;
  const Tenant& claimant = *later.workload.queue->tenant;
  if (!isOwnerToward(later.lender, *victim.queue->tenant)) return false;
  if (takesGuests(cluster) && isGuestOf(later.demand, earlier.demand)) return true;
  if (victim.pinsQuota || earlier.lender == nullptr) return false;
  const Charge& leading = *leadingCharge(earlier.demand);
  return forRoom ? alwaysBorrows(leading, claimant)
                 : leading.account->source(leading.amount).tenant->contains(claimant);
}

std::optional<Ground> riskOf(const Cluster& cluster, const Running& job, Time now) {
  if (job.protectedUntil > now || job.inReservation) return std::nullopt;
  if (!isPinned(job) && job.queue->tenant->parent != nullptr &&
      job.queue->tenant->overOnAny(pairsOf(job.charges))) {
    return Ground::Reclaim;
  }
  for (FlavorId flavor = 0; takesGuests(cluster) && flavor < std::ssize(cluster.policy.flavors); ++flavor) {
    const auto hasGpus = [&](const Allocation& each) {
      return cluster.kinds.nodesOf(flavor).has(each.leaf) &&
             amountOf(cluster.nodeTable.node(each.leaf).resources, kGpu) > 0;
    };
    Account gpus{.flavor = flavor, .stake = Stake::Device};
    if (isGuestOf({{&gpus}}, job.charges) && std::ranges::any_of(job.footprint, hasGpus))
      return Ground::Guest;
  }
  const bool isSpread = job.requeueable && !isPinned(job) && job.home != nullptr && job.home->isSpread();
  return isSpread ? std::optional(Ground::Spread) : std::nullopt;
}

}  // namespace cohort::core
