// What a job lacked when it failed to start. The job sleeps on that, and so do those that ask for no less.
//
//   It lacked                   It wakes when
//   quota or room               both are there in some flavor
//   quota that is held          that hold changes, or the job borrows less
//   nodes that are held         a node with room for it changes, or the job borrows less
//   victims                     it is an owner and anything changes, or its patience ends
#pragma once

#include "core/attempt.hpp"
#include "core/waiting/family.hpp"

namespace cohort::core {

// What blockers are made and checked against.
struct Present {
  Cluster& cluster;
  Holds& holds;
  Time now = 0;
  std::int64_t changes = 0;  // Counts all that can alter a decision, other than the passing of time.
};

class Blocker {
 public:
  // Nothing if the job has quota and room in some way.
  static std::optional<Blocker> ofShortage(const Present& present, const Workload& job);
  // Nothing if some running job might be its victim.
  static std::optional<Blocker> ofNoCandidates(const Present& present, const Workload& job);
  // `failed` is how its attempt went, with or without victims.
  Blocker(const Present& present, const Workload& job, const Attempt& failed, bool ofVictims);

  // Whether it spares jobs the search for victims, or else the attempt without.
  bool isOfVictims() const { return isOfVictims_; }
  bool isOfAHold() const { return isOfAHold_; }
  // A shortage is read off the cluster, so it misses no change, and stands again when it returns.
  bool isShortage() const { return isShortage_; }
  // Whether it may speak for other families than its job's.
  bool reachesOut() const { return reachesOut_; }

  // Whether it says anything about this job, and about the later ones of its family.
  bool speaksFor(const Workload& job) const;
  // Whether it keeps one of those asleep.
  bool covers(const Measures& job) const { return least_.isAtMost(job) && job.isAtMost(most_); }
  // Whether it does so for every job that the other does. Both reach out.
  bool covers(const Blocker& other) const;
  // Whether it does so for all that have at least these measures.
  bool coversAllFrom(const Measures& least) const;

  // Looks at what has changed since the last call.
  bool isLifted(const Present& present);

 private:
  struct Option : Way {
    Charge leading;        // Of the demand, if it has any. Most checks end with this one.
    bool wasOpen = false;  // It had quota and room, but the job was kept from them.
    int distance = 0;
    std::optional<HoldVersion> bar;  // The hold on its quota.
  };

  Blocker(const Present& present, const Workload& job);
  bool isOpen(Cluster& cluster, const Option& way) const;
  bool isOwner(Cluster& cluster, const Option& way) const;
  bool hasNewRoom(const NodeTable& nodes, const Way& way) const;
  bool isLifted(const Present& present, Option& option) const;
  void keepToEqualCharges(const Cluster& cluster);

  std::vector<Option> options_;
  bool isOfVictims_ = false;
  bool isOfAHold_ = false;
  bool isShortage_ = false;
  bool reachesOut_ = false;
  bool awaitsAnyChange_ = false;
  Time until_ = kNever;
  Moment moment_;  // These two are of the last look.
  std::int64_t changes_;
  Workload job_;
  Measures least_;
  Measures most_;
};

}  // namespace cohort::core
