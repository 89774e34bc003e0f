#include "core/waiting/offers.hpp"

#include <utility>

namespace cohort::core {
namespace {

constexpr double kRounding = 1e-6;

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

      offers_(cluster.queues.size()),
      expiries_(cluster.queues.size()),
      isDrowsy_(cluster.queues.size()),
      isStale_(cluster.queues.size()) {}

void Offers::markStale(const Queue& queue) {
  if (!isStale_[queue.index]) stale_.push_back(queue.index);
  isStale_[queue.index] = true;
}

void Offers::markSiblingsStale(const Workload& part) {
  if (part.leader == 0) return;
  for (const Workload& sibling : pending_.partsOf(part.leader)) {
    pending_.backlog(*sibling.queue).wakeAll();
    withdraw(*sibling.queue);
  }
}

void Offers::withdraw(const Queue& queue) {
  tournament_.enter(queue, nullptr);
  offers_[queue.index].reset();
  expiries_[queue.index] = {};
  markStale(queue);
}

void Offers::countChange() {
  ++version_;
  ++changes_;
  round_.renew(cluster_.queues.size());
}

void Offers::countRelease() {
  ++releases_;
  countChange();
}

void Offers::noteLeaving(const Workload& workload) {
  patient_.erase(workload.id);
  withdraw(*workload.queue);
  markSiblingsStale(workload);
  if (keeper_.release(workload)) countRelease();
}

void Offers::noteJoined(const Workload& workload) {
  tournament_.expect(workload);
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
  countChange();
  keeper_.noteStarted(job);
  if (job.queue == nullptr) return;
  tournament_.touch(*job.queue);
  if (offers_[job.queue->index]) markStale(*job.queue);
}

void Offers::noteStopping(const Running& job, bool freesResources) {
  if (freesResources) countRelease();
  keeper_.noteStopping(job);
  if (job.queue != nullptr) tournament_.touch(*job.queue);
}

void Offers::noteChange(const Queue* queue) {
  keeper_.noteChange();
  mayHaveExpired_ = followsUp_ = true;
  countChange();
  if (queue != nullptr) pending_.backlog(*queue).wakeAll();
}

void Offers::noteNodeChanged(DomainId leaf) {
  keeper_.noteNodeChanged(leaf);
  if (takesJobs(cluster_.nodeTable.state(leaf))) countRelease();
  noteChange();
}

void Offers::noteSharesChanged() {
  tournament_.touchAll();
  countChange();
}

void Offers::noteQuotasChanged() {
  noteSharesChanged();
  countRelease();
  for (const Queue& queue : cluster_.queues) noteChange(&queue);
}

void Offers::rescore(const Queue& queue, User& user, double score) {
  pending_.backlog(queue).rescore(user, score);
  markStale(queue);
}

void Offers::advanceTo(Time now) {
  if (std::exchange(now_, now) != now) {
    ++version_;
    followsUp_ = true;
  }
  const auto stillPatient = patienceEnds_.upper_bound(now);
  if (stillPatient != patienceEnds_.begin()) countChange();
  patienceEnds_.erase(patienceEnds_.begin(), stillPatient);
  keeper_.advanceTo(now);
}

Time Offers::nextDeadline() const {
  if (isPaused_) return now_;
  if (!round_.isOver()) return now_ + 1;
  return std::min(patienceEnds_.empty() ? kNever : *patienceEnds_.begin(), keeper_.nextDeadline());
}

Time Offers::patientUntil(JobId job) const {
  const auto found = patient_.find(job);
  return found != patient_.end() && found->second > now_ ? found->second : kNever;
}

// How the job failed, or nothing if it can start.
std::optional<Attempt> Offers::tryJob(const Workload& workload, Depth depth, Decision& decision) {
  if (workload.leader != 0) {
    decision.workloads = pending_.partsOf(workload.leader);
    decision.admissions = attemptAll(cluster_, holds_, decision.workloads, now_, depth);
    for (std::size_t i = 0; i < decision.admissions.size(); ++i) {
      if (const Workload* other = std::exchange(decision.admissions[i].other, nullptr))
        decision.workloads[i] = Workload(*other);
    }
    return decision.admissions.empty() ? std::optional(Attempt()) : std::nullopt;
  }
  Attempt result = attempt(cluster_, holds_, workload, now_, depth);
  if (result.patientUntil < kNever) {
    patienceEnds_.insert(patient_[workload.id] = result.patientUntil);
  } else if (depth != Depth::WithoutVictims) {
    patient_.erase(workload.id);
  }
  if (!result.admission || (!result.admission->victims.empty() && startsAsAnotherVariant(workload)))
    return result;
  decision.workloads.assign(1, workload);
  decision.admissions.clear();
  decision.admissions.push_back(std::move(*result.admission));
  return std::nullopt;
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
  Offer& offer = offers_[queue.index].emplace(
      Offer{{&workload, admission.demand, admission.distance}, version_, releases_, depth});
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
    countRelease();
  }
  Backlog& backlog = pending_.backlog(queue);
  if (isDrowsy_[queue.index]) backlog.wake(present());
  isDrowsy_[queue.index] = false;
  if (backlog.empty() || queue.policy->stopPolicy != StopPolicy::None) return;

  Decision decision;
  Depth depth = Depth::WithoutVictims;
  const Backlog::Try tryIt = [&](const Workload& workload, Depth asked) {
    return tryJob(workload, depth = asked, decision);
  };
  Waiting* job = queue.policy->strictFifo ? pending_.first(queue) : backlog.findStartable(present(), tryIt);
  if (queue.policy->strictFifo && job != nullptr && !backlog.starts(*job, present(), tryIt)) job = nullptr;
  for (std::size_t i = 0; i < holders.size(); ++i) {
    const bool waits = holders[i] != nullptr && (job == nullptr || holders[i]->rank() < job->workload.rank());
    // As a holder, it may pass holds that kept it back.
    if (waits && keeper_.claim(*holders[i], kHoldKinds[i]) && backlog.wakeHeld()) markStale(queue);
  }
  if (job != nullptr) enter(queue, job->workload, depth, std::move(decision));
}

void Offers::expireOffers() {
  const Moment moment = cluster_.nodeTable.moment();
  for (std::size_t i = 0; i < expiries_.size(); ++i) {
    const bool mayFall = charged_ >= expiries_[i].charged || moment >= expiries_[i].moment;
    if (mayFall && !isStale_[i] && !renew(cluster_.queues[i])) markStale(cluster_.queues[i]);
  }
}

void Offers::makeAllDrowsy() {
  const std::int64_t prospects = cluster_.prospectChanges();
  const bool firstJobsMayDiffer = std::exchange(prospectsAt_, prospects) != prospects;
  for (const Queue& queue : cluster_.queues) {
    if (pending_.backlog(queue).empty()) continue;
    if (firstJobsMayDiffer) markStale(queue);
    if (isDrowsy_[queue.index]) continue;
    isDrowsy_[queue.index] = true;
    tournament_.enterUnknown(queue);
  }
}

void Offers::wake(const Queue& queue) {
  isDrowsy_[queue.index] = false;
  const std::optional<Offer>& offer = offers_[queue.index];
  const bool isAwake = pending_.backlog(queue).wake(present());
  if (isAwake || (offer && offer->releases != releases_)) return markStale(queue);
  tournament_.enter(queue, offer ? &offer->bid : nullptr);
}

void Offers::takeTurn() {
  lastInRound_ = (lastInRound_ + 1) % cluster_.queues.size();
  const Queue& queue = cluster_.queues[lastInRound_];
  const std::optional<Offer>& offer = offers_[queue.index];
  if (pending_.backlog(queue).wakeAll() || (offer && hasVictims(offer->decision))) markStale(queue);
}

// Returns whether there was one.
bool Offers::follow(const std::optional<HoldKeeper::Revision>& revision) {
  if (!revision) return false;
  if (revision->tightened) ++version_;
  if (revision->loosened) countRelease();
  if (revision->due != nullptr) {
    pending_.backlog(*revision->due).wakeAll();
    markStale(*revision->due);
  }
  return true;
}

// Does a little toward current offers and holds. Returns false if nothing was left to do.
bool Offers::keepUp() {
  if (std::exchange(mayHaveExpired_, false)) expireOffers();
  const Time length = roundLength(pending_.waitingQueues(), cluster_.runningJobs());
  followsUp_ = followsUp_ || length == 0;
  if (followsUp_) {
    if (follow(keeper_.reviseNext(length))) return true;
    if (std::exchange(drowsyAt_, changes_) != changes_) makeAllDrowsy();
    while (round_.takeTurn(now_, length)) takeTurn();
  }
  if (stale_.empty()) return followsUp_ && follow(keeper_.makeNext());
  const int index = stale_.front();
  stale_.pop_front();
  if (isStale_[index]) refresh(cluster_.queues[index]);
  return true;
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
  if (tryJob(workload, Depth::Start, decision)) {
    if (!isCurrent) withdraw(queue);
    return isCurrent;
  }
  const bool isAlike = paysAlike(offer.bid, admissionOf(decision, workload.id));
  enter(queue, workload, Depth::Start, std::move(decision));
  return isAlike;
}

std::optional<Decision> Offers::next(const std::function<bool()>& pauses) {
  while (!(isPaused_ = pauses && pauses())) {
    if (keepUp()) continue;
    const auto [queue, bid] = tournament_.winner();
    if (queue == nullptr) {
      if (std::exchange(followsUp_, true)) break;
    } else if (bid == nullptr) {
      wake(*queue);
    } else if (!follow(keeper_.makeFor(*queue)) && confirm(*queue)) {
      followsUp_ = false;
      return offers_[queue->index]->decision;
    }
  }
  return std::nullopt;
}

}  // namespace cohort::core
