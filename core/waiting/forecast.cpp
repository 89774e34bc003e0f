#include "core/waiting/forecast.hpp"

#include <deque>

namespace cohort::core {
namespace {

// Beyond so many ends, a job that lacks only its own queue's quota looks at no other queue's jobs.
constexpr std::size_t kHorizon = 256;

// The cluster at some later time. Step 0 is the present, and each further step is a time at which a job or
// a hold ends.
class Future {
 public:
  // At each horizon, `narrows` is asked for the queue whose jobs alone are to end from then on.
  Future(Cluster& cluster, const Holds& holds, Time now, std::function<const Queue*(Time)> narrows)
      : cluster_(cluster),
        narrows_(std::move(narrows)),
        holdEnds_(holds.ends()),
        dryRun_(cluster.gauges),
        ends_(&cluster.byEndTime()),
        next_(ends_->begin()),
        nextHoldEnd_(holdEnds_.upper_bound(now)),
        times_{now} {}
  Future(const Future&) = delete;
  Future& operator=(const Future&) = delete;
  ~Future() { moveTo(0); }

  // The step itself, or the last one if there are not that many.
  std::size_t clamp(std::size_t step) {
    while (step >= times_.size() && extend()) continue;
    return std::min(step, times_.size() - 1);
  }

  std::size_t stepAt(Time time) {
    while (times_.back() < time && extend()) continue;
    return std::min<std::size_t>(std::ranges::lower_bound(times_, time) - times_.begin(), times_.size() - 1);
  }

  Time moveTo(std::size_t step) {
    const auto isOver = [&](const Running& job) { return step > 0 && job.endTime <= times_[step]; };
    for (; gone_ < ending_.size() && isOver(*ending_[gone_]); ++gone_) cluster_.takeAway(*ending_[gone_]);
    for (; gone_ > 0 && !isOver(*ending_[gone_ - 1]); --gone_) cluster_.giveBack(*ending_[gone_ - 1]);
    return times_[step];
  }

  bool isBeyondHorizon(std::size_t step) const { return step >= narrowedFrom_; }
  std::span<Running* const> ended() const { return {ending_.data(), gone_}; }

 private:
  void narrow() {
    horizon_ *= 2;
    const Queue* queue = narrows_(moveTo(times_.size() - 1));
    if (queue == nullptr) return;
    horizon_ = SIZE_MAX;
    narrowedFrom_ = times_.size();
    for (Running* job : queue->running) {
      if (!job->absent && job->endTime < kNever) ownEnds_.insert(job);
    }
    ends_ = &ownEnds_;
    next_ = ownEnds_.begin();
  }

  // Jobs that are overdue end in a second.
  bool extend() {
    if (ending_.size() >= horizon_) narrow();
    const auto end = ends_->end();
    const Time next = std::min(next_ == end ? kNever : (*next_)->endTime,
                               nextHoldEnd_ == holdEnds_.end() ? kNever : *nextHoldEnd_);
    if (next == kNever) return false;
    const Time time = times_.emplace_back(std::max(next, times_.back() + 1));
    for (; next_ != end && (*next_)->endTime <= time; ++next_) ending_.push_back(*next_);
    while (nextHoldEnd_ != holdEnds_.end() && *nextHoldEnd_ <= time) ++nextHoldEnd_;
    return true;
  }

  Cluster& cluster_;
  std::function<const Queue*(Time)> narrows_;
  const std::multiset<Time>& holdEnds_;
  Gauges::DryRun dryRun_;
  std::size_t horizon_ = kHorizon;
  std::size_t narrowedFrom_ = SIZE_MAX;  // A step.
  std::set<Running*, EndsFirst> ownEnds_;
  const std::set<Running*, EndsFirst>* ends_;
  std::set<Running*, EndsFirst>::const_iterator next_;  // These two have no step yet.
  std::multiset<Time>::const_iterator nextHoldEnd_;
  std::vector<Time> times_;
  std::vector<Running*> ending_;
  std::size_t gone_ = 0;
};

// The least number for which `works` holds, searched outwards from a guess. `clamp` bounds the numbers.
template <typename Works, typename Clamp>
std::optional<std::size_t> firstThat(Works works, std::size_t guess, Clamp clamp) {
  std::size_t low = 0;
  std::size_t high = guess;
  for (std::size_t stride = 1; !works(high); stride *= 2) {
    low = high + 1;
    high = clamp(high + stride);
    if (high < low) return std::nullopt;
  }
  for (std::size_t stride = 1; low == 0 && high >= stride; stride *= 2) {
    if (!works(high - stride)) low = high - stride + 1;
    if (low == 0) high -= stride;
  }
  while (low < high) {
    const std::size_t middle = (low + high) / 2;
    if (works(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return high;
}

std::vector<Admission> admit(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time time,
                             Depth depth, const JobFilter& only = {}) {
  if (parts.size() > 1) return attemptAll(cluster, holds, parts, time, depth, only);
  Attempt result = attempt(cluster, holds, parts.front(), time, depth, only);
  return result.admission ? std::vector{std::move(*result.admission)} : std::vector<Admission>();
}

Hold holdFor(Cluster& cluster, std::vector<Admission> admissions, bool neverBorrows) {
  Hold hold;
  Victims victims;
  for (Admission& admission : admissions) {
    place(cluster, admission);
    std::ranges::copy(admission.victims, std::back_inserter(victims));
    const std::optional<Footprint> fenced = cluster.nodeTable.fencedBy(admission.footprint);
    std::ranges::copy(fenced ? *fenced : admission.footprint, std::back_inserter(hold.spareRoom));
  }
  const Gauges::DryRun dryRun(cluster.gauges);
  const Without without(cluster, victims, true);
  for (const Target& victim : victims) {
    for (const Running* part : cluster.partsOf(victim.job)) hold.awaited.insert(part->id);
  }
  hold.demand = admissions.front().demand;
  hold.lender = lenderOf(hold.demand);
  for (Allocation& each : hold.spareRoom) {
    std::ranges::transform(cluster.nodeTable.free(each.leaf), each.amounts, each.amounts.begin(),
                           [](Amount free, Amount taken) { return std::max<Amount>(0, free - taken); });
  }
  std::deque<WithDemand> demands;
  for (const Admission& admission : admissions) demands.emplace_back(admission.demand);
  for (const Admission& admission : admissions) {
    for (const Charge& each : admission.demand) {
      for (Account* account = each.account; account != nullptr; account = account->parent) {
        const Amount spare = neverBorrows && account == each.account ? account->ownFree() : account->free();
        hold.spareQuota.push_back({account, std::max<Amount>(0, spare)});
      }
    }
  }
  return hold;
}

class Forecaster {
 public:
  Forecaster(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time now)
      : cluster_(cluster),
        holds_(holds),
        parts_(parts),
        future_(cluster, holds, now, [this](Time time) { return queueIfOnlyQuotaLacks(time); }) {}

  Hold run(Time hint) {
    const std::optional<std::size_t> step = firstStep(hint);
    if (!step) return {};
    const Time from = future_.moveTo(*step);
    if (parts_.size() == 1 && admissions_.front().victims.empty()) preferFreedNodes(from);
    Hold hold = holdFor(cluster_, std::move(admissions_), parts_.front().neverBorrows);
    hold.from = from;
    hold.until = endOf(from, parts_.front().timeLimit);
    return hold;
  }

 private:
  // Searches for victims cost far more than the rest, so the first step that needs none serves as their
  // guess.
  std::optional<std::size_t> firstStep(Time hint) {
    const auto starts = [&](Depth depth) {
      return [this, depth](std::size_t step) { return startsAt(future_.moveTo(step), depth); };
    };
    const auto clamp = [&](std::size_t step) { return future_.clamp(step); };
    const auto withVictims = starts(Depth::WithVictims);
    std::size_t guess = future_.stepAt(hint);
    if (hint > 0 && !future_.isBeyondHorizon(guess) && withVictims(guess) &&
        (guess == 0 || !withVictims(guess - 1)))
      return guess;
    const std::optional<std::size_t> unaided = firstThat(starts(Depth::WithoutVictims), guess, clamp);
    // Nobody can tell who will be a victim that far ahead.
    if (unaided && future_.isBeyondHorizon(*unaided)) return unaided;
    return firstThat(withVictims, unaided.value_or(guess), clamp);
  }

  // Its own queue's, or what another hold has.
  const Queue* queueIfOnlyQuotaLacks(Time time) {
    if (parts_.size() > 1) return nullptr;
    const Queue& queue = *parts_.front().queue;
    Victims own;
    for (Running* job : queue.running) {
      if (!job->absent && job->leader == 0) own.push_back({job});
    }
    const Without without(cluster_, own, false);
    const Attempt result = attempt(cluster_, holds_, parts_.front(), time, Depth::WithoutVictims);
    return result.admission || !result.barred.empty() ? &queue : nullptr;
  }

  // Keeps the last admissions that were found.
  bool startsAt(Time time, Depth depth) {
    std::vector<Admission> admissions = admit(cluster_, holds_, parts_, time, depth);
    if (admissions.empty()) return false;
    admissions_ = std::move(admissions);
    return true;
  }

  // Until the job starts, free room is of use to others. So it gets the nodes that are freed last.
  void preferFreedNodes(Time time) {
    const Fit fit = admissions_.front().fit;
    std::vector<DomainId> roomy;
    Mask unlisted = fit.gauge->pool->leaves;
    const auto list = [&](DomainId leaf) {
      if (unlisted.has(leaf) && cluster_.nodeTable.hasRoom(fit.gauge->piece, leaf)) roomy.push_back(leaf);
      unlisted.remove(leaf);
      return true;
    };
    for (auto job = future_.ended().rbegin(); job != future_.ended().rend(); ++job) {
      for (const Allocation& allocation : (*job)->footprint) list(allocation.leaf);
    }
    fit.gauge->pool->leaves.visit(list);

    const std::vector<Amount> nothing(cluster_.nodeTable.resources().size());
    const auto startsWithOnly = [&](std::size_t count) {
      const Caps caps(cluster_);
      for (std::size_t i = count; i < roomy.size(); ++i) cluster_.nodeTable.cap(roomy[i], nothing);

      if (!startsAt(time, Depth::WithoutVictims)) return false;
      place(cluster_, admissions_.front());
      return true;
    };
    const auto clamp = [&](std::size_t count) { return std::min(count, roomy.size()); };
    firstThat(startsWithOnly, clamp(fit.fewestNodes()), clamp);
  }

  Cluster& cluster_;
  Holds& holds_;
  std::span<const Workload> parts_;
  Future future_;
  std::vector<Admission> admissions_;
};

}  // namespace

Hold foresee(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time now, Time hint) {
  return Forecaster(cluster, holds, parts, now).run(hint);
}

Hold outwait(Cluster& cluster, Holds& holds, std::span<const Workload> parts, const std::set<JobId>& awaited,
             Time from, Time now) {
  const JobFilter isAwaited = [&](const Running& job) { return awaited.contains(job.id); };
  std::vector<Admission> admissions;
  if (!awaited.empty()) admissions = admit(cluster, holds, parts, now, Depth::Outwaiting, isAwaited);
  if (admissions.empty()) admissions = admit(cluster, holds, parts, now, Depth::Outwaiting);
  if (admissions.empty()) return {};
  Hold hold = holdFor(cluster, std::move(admissions), parts.front().neverBorrows);
  hold.from = from;
  hold.isOpenEnded = true;
  return hold;
}

}  // namespace cohort::core
