// The victim search under fair sharing: always from the queue that is furthest above its share.
#include "core/victims/kueue_search.hpp"

namespace cohort::core {
namespace {

// Once two branches are nearly level, every further candidate is too large, and finding that out one by one
// would make each search as long as the cluster is large. So many in a row set the whole branch aside.
constexpr int kMostRejections = 64;

class ShareSearch {
 public:
  explicit ShareSearch(KueueSearch& search)
      : search_(search),
        claim_(search.claim()),
        strategies_(search.cluster().policy.fairStrategies),
        entitled_(!search.own().overOnAny(claim_.shortPairs)) {
    // A former victim that could displace others by shares alone might trade places with them for ever.
    const bool reachesOut = claim_.workload->queue->policy->reclaimWithinCohort != Preempts::Never &&
                            (entitled_ || claim_.workload->preemptions == 0);
    top_ = reachesOut ? search.own().root : &search.own();
    for (const Tenant* side = &search.own(); side != nullptr; side = side->parent) path_.push_back(side);
  }

  Victims run() {
    if (firstRound() || (strategies_.size() > 1 && !entitled_ && secondRound())) return search_.trim();
    search_.abandon();
    return {};
  }

 private:
  // A queue, and the tops of the two branches if it is a foreign one.
  struct Pick {
    const Tenant* queue = nullptr;
    const Tenant* ours = nullptr;
    const Tenant* theirs = nullptr;
  };

  bool firstRound() {
    while (const auto pick = pickQueue()) {
      Running* job = pick->theirs == nullptr || entitled_ ? front(*pick->queue) : firstAccepted(*pick);
      if (job == nullptr) continue;
      const Cause foreign = entitled_ ? Cause::InCohortReclamation : Cause::InCohortFairSharing;
      if (search_.take(*job, pick->theirs == nullptr ? Cause::InClusterQueue : foreign)) return true;
    }
    return false;
  }

  // pickQueue() has already applied this round's strategy.
  bool secondRound() {
    round_ = 2;
    close(search_.own());
    while (const auto pick = pickQueue()) {
      close(*pick->queue);
      if (search_.take(*front(*pick->queue), Cause::InCohortFairSharing)) return true;
    }
    return false;
  }

  Running* firstAccepted(const Pick& pick) {
    while (Running* job = front(*pick.queue)) {
      if (accepts(pick, *job)) {
        rejections_ = 0;
        return job;
      }
      SearchMark& mark = search_.mark(*pick.queue);
      if (mark.setAside == nullptr) mark.setAside = job;
      search_.pass(*pick.queue);
      if (++rejections_ % kMostRejections == 0) {
        close(*pick.theirs);
        break;
      }
    }
    return nullptr;
  }

  bool accepts(const Pick& pick, Running& job) const {
    if (strategies_[0] == FairStrategy::LessThanInitialShare) return true;
    search_.cluster().takeAway(job, false);
    const bool accepted = pick.ours->share() <= pick.theirs->share();
    search_.cluster().giveBack(job, false);
    return accepted;
  }

  // Whether the round's strategy could accept any candidate at all from that branch.
  bool mayTakeFrom(const Tenant& theirs, const Tenant& ours) const {
    if (entitled_) return true;
    const bool byInitialShare = strategies_[round_ - 1] == FairStrategy::LessThanInitialShare;
    return byInitialShare ? ours.share() < theirs.share() : ours.share() <= theirs.share();
  }

  // A list that round one closed unread counts as set aside whole.
  Running* front(const Tenant& queue) {
    Running* setAside = round_ == 2 ? search_.mark(queue).setAside : nullptr;
    return setAside != nullptr ? setAside : search_.front(queue);
  }

  void close(const Tenant& tenant) { search_.mark(tenant).closedInRound = round_; }
  bool isClosed(const Tenant& tenant) const {
    const SearchMark& mark = search_.cluster().searchMarks[tenant.index];
    return mark.closedInRound == round_ && mark.search == search_.cluster().searches;
  }
  bool isOurs(const Tenant& tenant) const { return std::ranges::find(path_, &tenant) != path_.end(); }

  // A cohort is only found to be empty by entering it. It is then closed, and the descent begins again.
  std::optional<Pick> pickQueue() {
    while (!isClosed(*top_)) {
      Pick pick{top_};
      while (!pick.queue->isQueue && descend(pick)) continue;
      if (pick.queue->isQueue && front(*pick.queue) != nullptr) return pick;
      close(*pick.queue);
    }
    return std::nullopt;
  }

  // Returns false if the cohort has nothing more to give.
  bool descend(Pick& pick) {
    const Tenant* child = highestChild(*pick.queue);
    if (child == nullptr) return false;
    if (pick.theirs == nullptr && !isOurs(*child)) {
      const Tenant& ours = **(std::ranges::find(path_, pick.queue) - 1);
      if (!mayTakeFrom(*child, ours)) {
        // No other child has a higher share, so only our own side is left to try, if it is still open.
        close(*child);
        return !isClosed(ours);
      }
      pick.ours = &ours;
      pick.theirs = child;
    }
    pick.queue = child;
    return true;
  }

  const Tenant* highestChild(const Tenant& cohort) {
    const Tenant* best = nullptr;
    for (const Tenant* child : cohort.children) {
      if (isClosed(*child) || (best != nullptr && child->share() < best->share())) continue;
      if (!child->overOnAny(claim_.shortPairs) && !isOurs(*child)) continue;
      if (child->isQueue && front(*child) == nullptr) {
        close(*child);
      } else if (best == nullptr || best->share() < child->share() || winsTie(*child, *best)) {
        best = child;
      }
    }
    search_.cluster().effort += std::ssize(cohort.children) / kChildrenPerStep;
    return best;
  }

  bool winsTie(const Tenant& a, const Tenant& b) {
    if (a.isQueue != b.isQueue) return b.isQueue;
    return a.isQueue ? isBefore(a, b) : a.name < b.name;
  }

  bool isBefore(const Tenant& a, const Tenant& b) {
    if (&a == &search_.own() || &b == &search_.own()) return &b == &search_.own();
    return VictimFirst()(front(a), front(b));
  }

  static constexpr int kChildrenPerStep = 8;

  KueueSearch& search_;
  const Claim& claim_;
  const std::vector<FairStrategy>& strategies_;
  const bool entitled_;
  const Tenant* top_ = nullptr;
  std::vector<const Tenant*> path_;  // From the job's queue up to the root.
  int round_ = 1;
  int rejections_ = 0;  // Since the last candidate was accepted.
};

}  // namespace

Victims searchByShares(KueueSearch& search) { return ShareSearch(search).run(); }

}  // namespace cohort::core
