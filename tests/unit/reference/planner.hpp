// A slow, plain planner that computes every decision afresh from the specs, to check the real one against.
// It says who starts, on which flavor and at whose cost. Any nodes with room will do for it, so it takes
// over those that the real planner chose.
#pragma once

#include "tests/unit/reference/victims.hpp"

namespace cohort::reference {

struct Admission {
  const Job* job = nullptr;
  int flavor = kAnyFlavor;
  Demand demand;
  int distance = 0;
  Runs victims;
};

// quota.md 5 and topology.md 7. Nothing if the job waits.
std::optional<Admission> admit(const World& world, const Job& job);

class Planner {
 public:
  // It keeps the history current.
  Planner(const Policy& policy, const Fabric& fabric, const State& state, History& history);

  const World& world() const { return world_; }
  const Job& pending(JobId job) const { return pending_.at(job); }
  Runs victimsOf(const Start& start) const;
  // A queue's pending jobs, first to last.
  std::vector<const Job*> backlog(const Member& queue) const;
  // Those of all queues that may be offered: of a StrictFIFO queue, only the first.
  std::vector<const Job*> eligible() const;

  // quota.md 7
  std::optional<Admission> offer(const Member& queue) const;
  std::optional<Admission> next() const { return pick(site_.root()); }
  // The first time at which the job could start if jobs ran to their limits and no other started, or kNever.
  Time forecast(const Job& job) const;

  // Victims are gone, until the next planner finds them in their queues.
  void carryOut(const Start& start);
  // teams.md 2: so much time passes as things stand.
  void rememberShares(Time seconds);
  // teams.md 3: a sampling interval is over.
  void rememberUsers();

 private:
  std::optional<Admission> pick(const Member& member) const;
  void add(Job job);
  double recency() const;

  History& history_;
  Site site_;
  World world_;
  std::deque<Run> runs_;
  std::map<JobId, Job> pending_;
};

}  // namespace cohort::reference
