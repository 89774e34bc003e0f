#include "core/waiting/offers.hpp"

#include <utility>

namespace cohort::core {
namespace {

constexpr double kRounding = 1e-6;
constexpr std::size_t kQueuesPerStep = 16;   // To pass a queue by.
constexpr std::int64_t kStepsPerQueue = 64;  // To try its failures again.

bool paysAlike(const Bid& bid, const Admission& admission) {
  return bid.distance == admission.distance && bid.demand == admission.demand;
}

int sumOfDistances(const Demand& demand) {
  int sum = 0;
  for (const auto& [account, amount] : demand) sum += account->distance(amount);
  return sum;
}

const Admission& admissionOf(const Decision& decision, JobId job) {
  return decision
      .admissions[std::ranges::find(decision.workloads, job, &Workload::id) - decision.workloads.begin()];
}

bool hasVictims(const Decision& decision) {
  return std::ranges::any_of(decision.admissions,
                             [](const Admission& each) { return !each.victims.empty(); });
}

}  // namespace

Offers::Offers(Cluster& cluster, Pending& pending, Holds& holds)
    : cluster_(cluster),
      pending_(pending),
      holds_(holds),
      keeper_(cluster, pending, holds),
      tournament_(cluster),
      allowance_(pending.allowance()),
      offers_(cluster.queues.size()),
      expiries_(cluster.queues.size()),
      isStale_(cluster.queues.size()) {}

void Offers::markStale(const Queue& queue) {
  if (!isStale_[queue.index]) stale_.push_back(queue.index);
  isStale_[queue.index] = true;
}

void Offers::markSiblingsStale(const Workload& part) {
  if (part.leader == 0) return;
  for (const Workload& sibling : pending_.partsOf(part.leader)) {
    pending_.backlog(*sibling.queue).noteRelease();
    pending_.backlog(*sibling.queue).forgetSearches();
    withdraw(*sibling.queue);
  }
}

void Offers::withdraw(const Queue& queue) {
  tournament_.enter(queue, nullptr);
  offers_[queue.index].reset();
  expiries_[queue.index] = {};
  markStale(queue);
}

void Offers::bumpVersion() {
  ++version_;
  ownersRound_.left = borrowersRound_.left = cluster_.queues.size();
}

void Offers::noteLeaving(const Workload& workload) {
  patient_.erase(workload.id);
  withdraw(*workload.queue);
  markSiblingsStale(workload);
  if (!keeper_.release(workload)) return;
  release_ = std::max(release_, Release::ByPlan);
  bumpVersion();
}

void Offers::noteJoined(const Workload& workload) {
  markStale(*workload.queue);
  markSiblingsStale(workload);
}

double Offers::scaled(const Account& account, Amount amount) const {
  return static_cast<double>(amount) /
         static_cast<double>(std::max<Amount>(1, cluster_.nodeTable.capacity(account.resource)));
}

void Offers::noteStarted(const Running& job) {
  double most = 0;
  for (const auto& [account, amount] : job.charges) most = std::max(most, scaled(*account, amount));
  charged_ += most;
  mayHaveExpired_ = true;
  bumpVersion();
  if (job.queue == nullptr) return;
  keeper_.noteStarted(job);
  tournament_.touch(*job.queue);
  if (offers_[job.queue->index]) markStale(*job.queue);
}

void Offers::noteStopping(const Running& job) {
  release_ = std::max(release_, Release::ByPlan);
  bumpVersion();
  if (job.queue != nullptr) tournament_.touch(*job.queue);
}

void Offers::noteChange(bool freesResources, const Queue* queue) {
  allowance_.earnForChange();
  keeper_.noteChange();
  mayHaveExpired_ = true;
  bumpVersion();
  if (freesResources) release_ = Release::FromOutside;
  if (queue != nullptr) pending_.backlog(*queue).forgetSearches();
}

void Offers::noteSharesChanged() {
  tournament_.touchAll();
  bumpVersion();
}

void Offers::noteQuotasChanged() {
  noteSharesChanged();
  noteChange(true);
  for (const Queue& queue : cluster_.queues) pending_.backlog(queue).forgetSearches();
}

void Offers::rescore(const Queue& queue, User& user, double score) {
  pending_.backlog(queue).rescore(user, score);
  markStale(queue);
}

void Offers::advanceTo(Time now) {
  if (now != now_) ++version_;
  now_ = now;
  if (patienceEnds_ <= now) {
    patienceEnds_ = kNever;
    bumpVersion();
  }
  allowance_.earnUntil(now);
  keeper_.advanceTo(now);
}

Time Offers::patientUntil(JobId job) const {
  const auto found = patient_.find(job);
  return found != patient_.end() && found->second > now_ ? found->second : kNever;
}

Backlog::Verdict Offers::tryJob(const Workload& workload, Depth depth, Decision& decision) {
  if (workload.leader != 0) {
    decision.workloads = pending_.partsOf(workload.leader);
    // A failure that outlived its job is dropped by letting it seem to start.
    if (std::ranges::count(decision.workloads, workload.id, &Workload::id) == 0)
      return Backlog::Verdict::Starts;
    decision.admissions = attemptAll(cluster_, holds_, decision.workloads, now_, depth);
    for (std::size_t i = 0; i < decision.admissions.size(); ++i) {
      if (const Workload* other = std::exchange(decision.admissions[i].other, nullptr))
        decision.workloads[i] = Workload(*other);
    }
    return decision.admissions.empty() ? Backlog::Verdict::WaitsForAHold : Backlog::Verdict::Starts;
  }
  Attempt result = attempt(cluster_, holds_, workload, now_, depth);
  if (result.patientUntil < kNever) {
    patienceEnds_ = std::min(patienceEnds_, patient_[workload.id] = result.patientUntil);
  } else if (depth != Depth::WithoutVictims) {
    patient_.erase(workload.id);
  }
  if (result.brokenHold != nullptr && !result.admission) return Backlog::Verdict::WaitsForAHold;
  if (!result.admission) {
    const bool mayDisplace = depth != Depth::WithoutVictims && !cluster_.domainOwners.empty() &&
                             workload.queue->tenant->accountsOver == 0;
    return mayDisplace ? Backlog::Verdict::WaitsAsOwner : Backlog::Verdict::Waits;
  }
  if (!result.admission->victims.empty() && startsAsAnotherVariant(workload))
    return Backlog::Verdict::WaitsForAHold;
  decision.workloads.assign(1, workload);
  decision.admissions.clear();
  decision.admissions.push_back(std::move(*result.admission));
  return Backlog::Verdict::Starts;
}

// Nobody is preempted for a job that can start without victims in another way.
bool Offers::startsAsAnotherVariant(const Workload& workload) {
  return std::ranges::any_of(*pending_.find(workload.id), [&](const Waiting& other) {
    const Queue& queue = *other.workload.queue;
    const bool isOffered = !queue.policy->strictFifo || pending_.first(queue) == &other;
    return isOffered && !other.workload.is(workload) &&
           attempt(cluster_, holds_, other.workload, now_, Depth::WithoutVictims).admission;
  });
}

void Offers::enter(const Queue& queue, const Workload& workload, Depth depth, Decision decision) {
  const Admission& admission = admissionOf(decision, workload.id);
  Offer& offer =
      offers_[queue.index].emplace(Offer{{&workload, admission.demand, admission.distance}, version_, depth});
  offer.distances = sumOfDistances(offer.bid.demand);
  offer.decision = std::move(decision);
  tournament_.enter(queue, &offer.bid);
  expiries_[queue.index] = {};
  // One with victims could be outdated by any change, and is only checked if it wins.
  if (!hasVictims(offer.decision)) renew(queue);
}

// Returns whether the offer still stands, and then works out for how long it surely will.
bool Offers::renew(const Queue& queue) {
  const Offer& offer = *offers_[queue.index];
  const Demand& demand = offer.bid.demand;
  const Count room = cluster_.placer.slack(admissionOf(offer.decision, offer.bid.workload->id).fit);
  double quota = HUGE_VAL;
  for (const auto& [account, amount] : demand)
    quota = std::min(quota, scaled(*account, account->slack(amount)));
  expiries_[queue.index] = {charged_ + quota - kRounding, cluster_.nodeTable.moment() + room};
  return room > 0 && fits(demand) && sumOfDistances(demand) == offer.distances;
}

void Offers::refresh(Queue& queue) {
  isStale_[queue.index] = true;
  withdraw(queue);
  isStale_[queue.index] = false;
  std::array<const Workload*, kHoldKinds.size()> holders{};
  for (std::size_t i = 0; i < holders.size(); ++i) {
    holders[i] = pending_.holder(queue, kHoldKinds[i]);
    if (!keeper_.releaseUnless(queue, kHoldKinds[i], holders[i])) continue;
    release_ = Release::FromOutside;
    bumpVersion();
  }
  Backlog& backlog = pending_.backlog(queue);
  if (backlog.empty() || queue.policy->stopPolicy != StopPolicy::None) return;

  Decision decision;
  Depth depth = Depth::WithoutVictims;
  const Backlog::Try tryIt = [&](const Workload& workload, bool withVictims) {
    depth = withVictims ? Depth::WithVictims : Depth::WithoutVictims;
    Backlog::Outcome outcome{workload, tryJob(workload, depth, decision)};
    outcome.workload.timeLimit = holds_.shortestBoundLike(workload, now_);
    return outcome;
  };
  Waiting* job = queue.policy->strictFifo ? pending_.first(queue) : backlog.findStartable(tryIt);
  if (queue.policy->strictFifo && job != nullptr && !backlog.startsAnyway(*job, tryIt)) job = nullptr;
  for (std::size_t i = 0; i < holders.size(); ++i) {
    if (holders[i] != nullptr && (job == nullptr || holders[i]->rank() < job->workload.rank()))
      keeper_.claim(*holders[i], kHoldKinds[i]);
  }
  if (job != nullptr) enter(queue, job->workload, depth, std::move(decision));
}

void Offers::applyRelease() {
  release_ = Release::None;
  for (const Queue& queue : cluster_.queues) {
    if (pending_.backlog(queue).empty()) continue;
    pending_.backlog(queue).noteRelease();
    markStale(queue);
  }
}

// Goes round the queues, so that all have their turn however little allowance there is.
void Offers::searchAgain(Round& round, bool ofBorrowers, std::int64_t reserve) {
  for (; round.left > 0 && allowance_.credit() > reserve; --round.left) {
    round.last = (round.last + 1) % cluster_.queues.size();
    Queue& queue = cluster_.queues[round.last];
    if (round.left % kQueuesPerStep == 0) allowance_.spend(1);
    if ((queue.tenant->accountsOver > 0) != ofBorrowers) continue;
    const auto& offer = offers_[queue.index];
    if (!pending_.backlog(queue).hasFailedSearches() && !(offer && hasVictims(offer->decision))) continue;
    const std::int64_t unspent = allowance_.credit() + cluster_.effort;
    pending_.backlog(queue).forgetSearches();
    refresh(queue);
    // What the backlog has not charged already.
    allowance_.spend(std::max<std::int64_t>(0, allowance_.credit() + cluster_.effort - unspent));
  }
}

// Brings all offers and holds up to date, as far as the allowances go.
void Offers::settle() {
  if (std::exchange(mayHaveExpired_, false)) {
    const Moment moment = cluster_.nodeTable.moment();
    for (std::size_t i = 0; i < expiries_.size(); ++i) {
      const bool mayFall = charged_ >= expiries_[i].charged || moment >= expiries_[i].moment;
      if (mayFall && !isStale_[i] && !renew(cluster_.queues[i])) markStale(cluster_.queues[i]);
    }
  }
  do {
    const bool affordable = release_ == Release::ByPlan && allowance_.remains();
    if (affordable) allowance_.spend(kStepsPerQueue * std::ssize(cluster_.queues));
    if (affordable || release_ == Release::FromOutside) applyRelease();
    // Reclaiming comes first, but leaves half of the allowance to fair sharing.
    searchAgain(ownersRound_, false, std::max<std::int64_t>(0, allowance_.credit() / 2));
    searchAgain(borrowersRound_, true, 0);
    searchAgain(ownersRound_, false, 0);
    for (const int index : std::exchange(stale_, {})) {
      if (isStale_[index]) refresh(cluster_.queues[index]);
    }

    const HoldKeeper::Outcome holds = keeper_.work();
    if (holds.tightened) ++version_;
    if (holds.loosened) release_ = Release::FromOutside;
    for (const Queue* queue : holds.due) {
      pending_.backlog(*queue).forgetSearches();
      markStale(*queue);
    }
  } while (!stale_.empty() || release_ == Release::FromOutside);
}

// Makes the winning offer final. Returns false if that changes it, so that it has to compete again.
bool Offers::confirm(const Queue& queue) {
  Offer& offer = *offers_[queue.index];
  const bool isCurrent = offer.madeIn == version_;
  const bool isThorough =
      offer.depth == Depth::Start || !mayPreempt(*offer.bid.workload) ||
      (offer.depth == Depth::WithVictims && !(hasVictims(offer.decision) && weighsVictims(cluster_)));
  if (isCurrent && isThorough) return true;
  const Workload& workload = *offer.bid.workload;
  Decision decision;
  if (tryJob(workload, Depth::Start, decision) != Backlog::Verdict::Starts) {
    if (!isCurrent) withdraw(queue);
    return isCurrent;
  }
  const bool isAlike = paysAlike(offer.bid, admissionOf(decision, workload.id));
  enter(queue, workload, Depth::Start, std::move(decision));
  return isAlike;
}

std::optional<Decision> Offers::next() {
  while (true) {
    settle();
    const Bid* winner = tournament_.winner();
    if (winner == nullptr && release_ == Release::None) return std::nullopt;
    if (winner == nullptr) {
      applyRelease();
    } else if (const Queue& queue = *winner->workload->queue; confirm(queue)) {
      return offers_[queue.index]->decision;
    }
  }
}

}  // namespace cohort::core
