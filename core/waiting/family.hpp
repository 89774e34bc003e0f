// A family is the jobs of a queue that differ only in their CPUs, memory, time limit and age. A backlog has
// few families however long it is, and within one a few numbers tell which job asks for more.
#pragma once

#include "core/quota/demand.hpp"

namespace cohort::core {

struct Waiting {
  Workload workload;
  std::optional<Prospect> prospect;  // Known once somebody has asked,
  std::int64_t prospectAt = 0;       // and until quotas or the nodes in service change.
};

struct ByRank {
  bool operator()(const Waiting* a, const Waiting* b) const {
    return a->workload.rank() < b->workload.rank();
  }
};

struct Measures {
  std::array<Amount, 2> cpus{};  // For each task, and for each node.
  std::array<Amount, 2> memory{};
  Time timeLimit = 0;
  Time submitTime = 0;

  // In every respect.
  bool isAtMost(const Measures& other) const {
    return cpus[0] <= other.cpus[0] && memory[0] <= other.memory[0] && timeLimit <= other.timeLimit &&
           cpus[1] <= other.cpus[1] && memory[1] <= other.memory[1] && submitTime <= other.submitTime;
  }
};

Measures measuresOf(const Cluster& cluster, const Workload& workload);

// The least that any job of its family asks of the nodes.
const std::shared_ptr<const Kind>& familyKindOf(const Workload& workload);

// The parts of a heterogeneous job each stand alone.
inline auto familyOf(const Workload& workload) {
  return std::tuple(workload.user, familyKindOf(workload).get(), workload.tasks, workload.priority,
                    workload.exemptTime, workload.preemptions, workload.neverBorrows, workload.pinsQuota,
                    workload.leader == 0 ? 0 : workload.id);
}

using FamilyKey = decltype(familyOf(Workload()));

class Family {
 public:
  using Jobs = std::map<Waiting*, Measures, ByRank>;

  const Jobs& jobs() const { return jobs_; }
  void insert(const Cluster& cluster, Waiting& job);
  // Returns whether it was there.
  bool erase(Waiting& job);
  // No job has less in any respect.
  const Measures& least() const;
  // One of its jobs, cut down to that. If it fails, so do all.
  Workload leastLike(const Cluster& cluster, Workload job) const;

 private:
  Jobs jobs_;
  std::size_t erased_ = 0;
  mutable std::optional<Measures> least_;
  mutable std::shared_ptr<const Kind> leastKind_;
};

// Whether `b` has no quota and room while `a` has none, given that its measures are no less.
bool asksNoMore(const Workload& a, const Workload& b);
// Whether `a` may take every job that `b` may, given the same.
bool hasNoFewerRights(const Workload& a, const Workload& b);

}  // namespace cohort::core
