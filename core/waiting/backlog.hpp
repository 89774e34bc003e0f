// One queue's pending jobs, and what is known about those that cannot start.
//
// Nearly all of a long backlog fails for the same few reasons. So jobs that ask for the same stand in one
// line, of which only the head is tried, and a head is not tried while a job that asks for no more has
// failed. When resources are freed, only those few smallest failures are tried again.
#pragma once

#include <functional>

#include "core/quota/demand.hpp"
#include "core/waiting/allowance.hpp"

namespace cohort::core {

struct Waiting {
  Workload workload;

  std::int64_t searchedIn = -1;      // The backlog's epoch in which victims were last sought for it in vain.
  std::optional<Prospect> prospect;  // Known once somebody has asked,
  std::int64_t prospectAt = 0;       // and until quotas or the nodes in service change.
};

class Backlog {
 public:
  enum class Verdict {
    Starts,
    Waits,          // And so does any job that asks for more.
    WaitsForAHold,  // A job that is charged more, or ends sooner, may not be bound by it.
    WaitsAsOwner,   // Under a guaranteeLevel, a job that asks for more may displace more.
  };
  struct Outcome {
    Workload workload;  // The job, with the shortest time limit for which the verdict holds.
    Verdict verdict = Verdict::Waits;
  };
  using Try = std::function<Outcome(const Workload&, bool withVictims)>;

  // Searches for victims that have failed before draw on the allowance, and are left out when it is spent.
  Backlog(Cluster& cluster, Allowance& allowance) : cluster_(&cluster), allowance_(&allowance) {}

  void insert(Waiting& job);
  void erase(Waiting& job);
  // Moves the user's jobs to their new places.
  void rescore(User& user, double score);
  bool empty() const { return heads_.empty(); }
  std::size_t size() const { return lines_.size(); }
  std::vector<JobId> inOrder() const;
  // The first job with at least that prospect, among the first so many that differ. Null if there is none.
  Waiting* first(Prospect least, std::size_t among = SIZE_MAX) const;

  // The first job that can start, which is then also the last that was tried. Null if there is none.
  Waiting* findStartable(const Try& tryJob);
  // Resources were freed, so jobs may fit that did not.
  void noteRelease();
  // Victims are to be sought again, and holds to be tried.
  void forgetSearches();
  bool hasFailedSearches() const { return !hopeless_.empty() || skippedSearches_ || waitsForAHold(); }
  bool waitsForAHold() const;
  // Tries one job out of turn, whatever others have shown.
  bool startsAnyway(Waiting& job, const Try& tryJob);

 private:
  struct ByRank {
    using is_transparent = void;
    static Workload::Rank rankOf(const Waiting* job) { return job->workload.rank(); }
    static const Workload::Rank& rankOf(const Workload::Rank& rank) { return rank; }
    bool operator()(const auto& a, const auto& b) const { return rankOf(a) < rankOf(b); }
  };
  struct ByLine {
    using is_transparent = void;
    bool operator()(const Waiting* a, const Waiting* b) const;
    bool operator()(const Waiting* a, const User* b) const {
      return std::less<const User*>()(a->workload.user, b);
    }
    bool operator()(const User* a, const Waiting* b) const {
      return std::less<const User*>()(a, b->workload.user);
    }
  };
  struct Failure : Outcome {
    bool doubtful = false;  // It failed before the last release.
  };

  void addHead(Waiting& job);
  bool asksNoMore(const Workload& a, const Workload& b) const;
  bool isChargedAlike(const Workload& a, const Workload& b) const;
  bool refutes(const Failure& failure, const Workload& workload) const;
  bool isDueForSearch(const Waiting& job);
  bool isHopeless(const Workload& workload) const;
  bool isRefuted(const Workload& workload) const;
  void addFailure(const Failure& failure);
  bool confirmFailures(const Try& tryJob);
  bool starts(Waiting& job, const Try& tryJob);
  Outcome tryAndRecord(Waiting& job, const Try& tryJob, bool withVictims);

  Cluster* cluster_;
  Allowance* allowance_;
  std::set<Waiting*, ByLine> lines_;
  std::set<Waiting*, ByRank> heads_;
  std::vector<Failure> failures_;  // Without victims. None asks for more than another.
  bool failuresOverflowed_ = false;
  std::vector<Failure> hopeless_;  // Failed with victims, in this epoch.
  bool skippedSearches_ = false;
  std::int64_t epoch_ = 0;
  // Heads before the first have failed since the last release. Those before the second have been searched
  // for, and ask for no less than one of the failures.
  Workload::Rank untried_;
  Workload::Rank unknown_;
};

}  // namespace cohort::core
