#include "core/waiting/family.hpp"

#include <utility>

namespace cohort::core {
namespace {

bool isNoLarger(const Piece& a, const Piece& b) {
  return a.exclusive <= b.exclusive && a.allMemory <= b.allMemory &&
         std::ranges::equal(a.needs, b.needs, [](const Need& x, const Need& y) {
           return x.resource == y.resource && x.perTask <= y.perTask && x.perNode <= y.perNode;
         });
}

bool isSpreadAlike(const Kind& a, const Kind& b) {
  const bool sameDomain = a.mode != Mode::Required || (b.mode == Mode::Required && b.level <= a.level);
  return sameDomain && a.piece.mostPerNode >= b.piece.mostPerNode && a.maxNodes == b.maxNodes &&
         a.minNodes == b.minNodes;
}

Measures leastOf(const Measures& a, const Measures& b) {
  return {{std::min(a.cpus[0], b.cpus[0]), std::min(a.cpus[1], b.cpus[1])},
          {std::min(a.memory[0], b.memory[0]), std::min(a.memory[1], b.memory[1])},
          std::min(a.timeLimit, b.timeLimit),
          std::min(a.submitTime, b.submitTime)};
}

}  // namespace

Measures measuresOf(const Cluster& cluster, const Workload& workload) {
  Measures measures{.timeLimit = workload.timeLimit, .submitTime = workload.submitTime};
  for (const auto& [resource, perTask, perNode] : workload.kind->piece.needs) {
    if (resource == cluster.nodeTable.cpu()) measures.cpus = {perTask, perNode};
    if (resource == cluster.nodeTable.memory()) measures.memory = {perTask, perNode};
  }
  return measures;
}

// Among blocks, a larger job may spread further than a smaller one.
const std::shared_ptr<const Kind>& familyKindOf(const Workload& workload) {
  const Kind& kind = *workload.kind;
  const bool standsAlone = workload.leader != 0 || (workload.tasks > 1 && kind.tree->hasBlocks());
  return kind.smallest == nullptr || standsAlone ? workload.kind : kind.smallest;
}

void Family::insert(const Cluster& cluster, Waiting& job) {
  const Measures& measures = jobs_.emplace(&job, measuresOf(cluster, job.workload)).first->second;
  if (least_) least_ = leastOf(*least_, measures);
}

bool Family::erase(Waiting& job) {
  // One that is too low does no harm, so it is worked out again only once an eighth of the jobs has left.
  if (8 * ++erased_ > jobs_.size()) {
    least_.reset();
    erased_ = 0;
  }
  return jobs_.erase(&job) > 0;
}

const Measures& Family::least() const {
  if (least_) return *least_;
  least_ = jobs_.begin()->second;
  for (const auto& [job, measures] : jobs_) least_ = leastOf(*least_, measures);
  return *least_;
}

Workload Family::leastLike(const Cluster& cluster, Workload job) const {
  const auto& [cpus, memory, timeLimit, submitTime] = least();
  const std::array<Need, 2> needs{
      {{cluster.nodeTable.cpu(), cpus[0], cpus[1]}, {cluster.nodeTable.memory(), memory[0], memory[1]}}};
  const auto isLeast = [&] {
    const Measures measures = measuresOf(cluster, job);
    return measures.cpus == least().cpus && measures.memory == least().memory;
  };
  job.timeLimit = timeLimit;
  if (isLeast()) return job;
  const std::shared_ptr<const Kind> own = std::exchange(job.kind, leastKind_);
  if (job.kind == nullptr || !isLeast()) job.kind = leastKind_ = std::make_shared<Kind>(own->resized(needs));
  return job;
}

bool asksNoMore(const Workload& a, const Workload& b) {
  if (a.tasks > b.tasks || a.neverBorrows > b.neverBorrows || b.leader != 0) return false;
  const Kind& x = *familyKindOf(a);
  const Kind& y = *familyKindOf(b);
  if (&x == &y && a.tasks == b.tasks) return true;
  if (!x.plain || x.tree != y.tree || y.alternatives.empty() || !isNoLarger(x.piece, y.piece)) return false;
  if (x.preemptableClasses != y.preemptableClasses || x.inReservation != y.inReservation) return false;
  const bool sameFilter = y.alternatives.size() == 1 && x.alternatives[0].filter == y.alternatives[0].filter;
  if (!sameFilter && !(x.unfiltered && x.allowedNodes == y.allowedNodes)) return false;
  return (a.tasks == 1 && x.minNodes <= 1) || (isSpreadAlike(x, y) && !x.tree->hasBlocks());
}

bool hasNoFewerRights(const Workload& a, const Workload& b) {
  return a.priority >= b.priority && a.preemptions <= b.preemptions &&
         (a.user == b.user || !a.queue->policy->userPreemption);
}

}  // namespace cohort::core
