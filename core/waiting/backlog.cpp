#include "core/waiting/backlog.hpp"

#include "core/quota/demand.hpp"

namespace cohort::core {
namespace {

constexpr std::size_t kMostFailures = 64;
constexpr Waiting::Rank kBeforeAll{INT64_MIN, 0, 0, 0, 0};
constexpr Waiting::Rank kAfterAll{INT64_MAX, INT64_MAX, 0, 0, 0};

// The parts of a heterogeneous job each stand alone.
auto lineOf(const Workload& workload) {
  return std::tuple(workload.kind.get(), workload.tasks, workload.priority, workload.timeLimit,
                    workload.preemptions, workload.neverBorrows, workload.leader == 0 ? 0 : workload.id);
}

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

}  // namespace

bool Backlog::ByLine::operator()(const Waiting* a, const Waiting* b) const {
  const auto order = lineOf(a->workload) <=> lineOf(b->workload);
  return order != 0 ? order < 0 : a->rank() < b->rank();
}

void Backlog::addHead(Waiting& job) {
  heads_.insert(&job);
  untried_ = std::min(untried_, job.rank());
  unknown_ = std::min(unknown_, job.rank());
}

void Backlog::insert(Waiting& job) {
  // An empty backlog is not told of releases.
  if (empty()) {
    forgetSearches();
    noteRelease();
  }
  const auto place = lines_.insert(&job).first;
  if (place != lines_.begin() && lineOf((*std::prev(place))->workload) == lineOf(job.workload)) return;
  const auto next = std::next(place);
  if (next != lines_.end() && lineOf((*next)->workload) == lineOf(job.workload)) heads_.erase(*next);
  addHead(job);
}

void Backlog::erase(Waiting& job) {
  const auto next = lines_.erase(lines_.find(&job));
  if (heads_.erase(&job) == 0 || next == lines_.end() || lineOf((*next)->workload) != lineOf(job.workload))
    return;
  (*next)->impossible = job.impossible;
  addHead(**next);
}

std::vector<JobId> Backlog::inOrder() const {
  std::vector<const Waiting*> jobs(lines_.begin(), lines_.end());
  std::ranges::sort(jobs, ByRank());
  std::vector<JobId> ids;
  ids.reserve(jobs.size());
  for (const Waiting* job : jobs) ids.push_back(job->workload.id);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

Waiting* Backlog::first(bool skipImpossible) const {
  for (Waiting* job : heads_) {
    if (skipImpossible && !job->impossible) job->impossible = isImpossible(*cluster_, job->workload);
    if (!skipImpossible || !*job->impossible) return job;
  }
  return nullptr;
}

// Whether `b` cannot start without victims if `a` cannot.
bool Backlog::asksNoMore(const Workload& a, const Workload& b) const {
  if (a.leader != 0 || b.leader != 0) return a.id == b.id;
  if (a.tasks > b.tasks || a.timeLimit > b.timeLimit || a.neverBorrows > b.neverBorrows) return false;
  if (a.kind == b.kind && a.tasks == b.tasks) return true;
  const Kind& x = *a.kind;
  const Kind& y = *b.kind;
  if (!x.plain || y.alternatives.empty() || !isNoLarger(x.piece, y.piece)) return false;
  const bool sameFilter = y.alternatives.size() == 1 && x.alternatives[0].filter == y.alternatives[0].filter;
  if (!sameFilter && !(x.unfiltered && x.allowedNodes == y.allowedNodes)) return false;
  // Among blocks, a larger job may spread further than a smaller one.
  const Tree& tree = cluster_->nodeTable.tree();
  return (a.tasks == 1 && x.minNodes <= 1) || (isSpreadAlike(x, y) && tree.widestLevel(1) == tree.islands());
}

bool Backlog::isHopeless(const Workload& workload) const {
  const bool ageCounts = workload.queue->policy->withinClusterQueue == Preempts::LowerOrNewerEqualPriority;
  return std::ranges::any_of(hopeless_, [&](const Workload& failed) {
    const bool noWeaker =
        failed.priority > workload.priority ||
        (failed.priority == workload.priority && (!ageCounts || failed.submitTime <= workload.submitTime));
    return noWeaker && failed.preemptions <= workload.preemptions && asksNoMore(failed, workload);
  });
}

bool Backlog::isRefuted(const Workload& workload) const {
  return std::ranges::any_of(failures_, [&](const Failure& failure) {
    return !failure.doubtful && asksNoMore(failure.workload, workload);
  });
}

void Backlog::addFailure(const Workload& workload) {
  std::erase_if(failures_, [&](const Failure& failure) { return asksNoMore(workload, failure.workload); });
  if (failures_.size() < kMostFailures) {
    failures_.push_back({workload});
  } else {
    failuresOverflowed_ = true;
  }
}

void Backlog::noteRelease() {
  untried_ = kBeforeAll;
  for (Failure& failure : failures_) failure.doubtful = true;
  if (!failuresOverflowed_) return;
  failures_.clear();
  failuresOverflowed_ = false;
  unknown_ = kBeforeAll;
}

void Backlog::forgetSearches() {
  ++epoch_;
  hopeless_.clear();
  skippedSearches_ = false;
  untried_ = unknown_ = kBeforeAll;
}

// Returns whether they all still fail.
bool Backlog::confirmFailures(const Try& tryJob) {
  for (std::size_t i = 0; i < failures_.size(); ++i) {
    if (!failures_[i].doubtful) continue;
    if (tryJob(failures_[i].workload, false) == Verdict::Starts) return false;
    const Workload workload = failures_[i].workload;
    failures_[i].doubtful = false;
    // Larger jobs that failed while this one was in doubt.
    const auto isLarger = [&](const Failure& other) {
      return other.workload.id != workload.id && asksNoMore(workload, other.workload);
    };
    if (std::erase_if(failures_, isLarger) > 0) i = SIZE_MAX;
  }
  return true;
}

bool Backlog::isDueForSearch(const Waiting& job) {
  if (job.searchedIn == epoch_) return false;
  const bool affordable = job.searchedIn < 0 || allowance_->remains();
  skippedSearches_ = skippedSearches_ || !affordable;
  return affordable;
}

bool Backlog::tryAndRecord(Waiting& job, const Try& tryJob, bool withVictims) {
  const std::int64_t effort = cluster_->effort;
  const Verdict verdict = tryJob(job.workload, withVictims);
  if (withVictims && job.searchedIn >= 0) allowance_->spend(cluster_->effort - effort);
  if (verdict == Verdict::Starts) return true;
  job.searchedIn = epoch_;
  if (withVictims && hopeless_.size() < kMostFailures) {
    Workload& failed = hopeless_.emplace_back(job.workload);
    if (verdict != Verdict::WaitsForAHold) failed.timeLimit = 0;
  }
  return false;
}

bool Backlog::startsAnyway(Waiting& job, const Try& tryJob, bool mayPreempt) {
  return tryAndRecord(job, tryJob, mayPreempt && isDueForSearch(job));
}

bool Backlog::starts(Waiting& job, const Try& tryJob, bool mayPreempt) {
  const bool withVictims = mayPreempt && isDueForSearch(job) && !isHopeless(job.workload);
  const bool refuted = isRefuted(job.workload);
  if ((withVictims || !refuted) && tryAndRecord(job, tryJob, withVictims)) return true;
  job.searchedIn = epoch_;
  if (!refuted) addFailure(job.workload);
  return false;
}

Waiting* Backlog::findStartable(const Try& tryJob, bool mayPreempt) {
  if (confirmFailures(tryJob)) untried_ = std::max(untried_, unknown_);
  for (auto head = heads_.lower_bound(untried_); head != heads_.end(); ++head) {
    untried_ = (*head)->rank();
    unknown_ = std::max(unknown_, untried_);
    if (starts(**head, tryJob, mayPreempt)) return *head;
  }
  untried_ = unknown_ = kAfterAll;
  // Every head has a fresh failure to its name, so what is still in doubt stood for jobs that have left.
  std::erase_if(failures_, [](const Failure& failure) { return failure.doubtful; });
  return nullptr;
}

}  // namespace cohort::core
