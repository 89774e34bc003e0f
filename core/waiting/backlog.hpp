// One queue's pending jobs, and the blockers that they sleep on.
//
// Nearly all of a long backlog fails for the same few reasons. So jobs that ask for the same stand in one
// line, of which only the head is tried, and a head is not tried while a blocker covers it.
#pragma once

#include <functional>

#include "core/waiting/blocker.hpp"

namespace cohort::core {

class Backlog {
 public:
  // How the job failed, or nothing if it can start.
  using Try = std::function<std::optional<Attempt>(const Workload&, Depth)>;

  explicit Backlog(Cluster& cluster) : cluster_(&cluster) {}

  void insert(Waiting& job);
  void erase(Waiting& job);
  // Moves the user's jobs to their new places.
  void rescore(User& user, double score);
  bool empty() const { return lines_.empty(); }
  std::size_t size() const { return lines_.size(); }
  std::vector<JobId> inOrder() const;
  // The first job with at least that prospect, among the first so many that differ. Null if there is none.
  Waiting* first(Prospect least, std::size_t among = SIZE_MAX);

  // The first job that can start, which is then also the last that was tried. Null if there is none.
  Waiting* findStartable(const Present& present, const Try& tryJob);
  // The same for one job, which is the head of its line.
  bool starts(Waiting& job, const Present& present, const Try& tryJob);
  // These return whether they have woken any job. The first asks each blocker, the second ends those that a
  // hold has a part in, and the third leaves only shortages.
  bool wake(const Present& present);
  bool wakeHeld();
  bool wakeAll();

 private:
  struct ByLine {
    bool operator()(const Waiting* a, const Waiting* b) const;
  };

  struct ByFirst {
    bool operator()(const Family* a, const Family* b) const {
      return ByRank()(a->jobs().begin()->first, b->jobs().begin()->first);
    }
  };
  using Order = std::set<const Family*, ByFirst>;
  struct Cursor {
    const Family* family;
    Family::Jobs::const_iterator head;
    bool hasFailed = false;  // Some job of the family has, in this pass.
  };
  struct Sleep {
    Blocker blocker;
    bool isLifted = false;  // Only a shortage is kept then.
  };
  // The attempts that a job is due for.
  struct Due {
    bool withoutVictims = false;
    bool withVictims = false;
  };

  void addHead(Waiting& job);
  bool eraseHead(Waiting& job);
  template <typename Families, typename StopsAt>
  static Waiting* visitHeads(const Families& inOrder, StopsAt stopsAt);
  Due skipSleepers(Cursor& cursor, Family::Jobs::const_iterator end) const;
  bool tryHead(Cursor& cursor, Due due, const Present& present, const Try& tryJob);
  void add(const Family& family, Blocker blocker);
  bool recheckShortages(const Present& present);
  template <typename Ends>
  bool end(Ends ends);
  void fallAsleep();
  void tidy();

  Cluster* cluster_;
  std::set<Waiting*, ByLine> lines_;
  std::map<FamilyKey, Family> families_;  // Of the heads of the lines.
  Order order_;
  std::vector<Sleep> shared_;                // Those that speak for several families,
  std::multimap<const Family*, Sleep> own_;  // and the others.
  // Since the last pass, jobs have come to these families or their own blockers have ended.
  std::set<const Family*> awake_;
  bool areAllAwake_ = false;  // A shared blocker has ended.
  bool hasOffer_ = false;     // That pass stopped short, at a job that could start.
};

}  // namespace cohort::core
