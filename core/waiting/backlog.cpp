#include "core/waiting/backlog.hpp"

#include <utility>

#include "core/victims/rights.hpp"

namespace cohort::core {
namespace {

constexpr std::size_t kMostFailures = 64;
constexpr Workload::Rank kBeforeAll{false, -1, 0, 0, 0, 0, 0};
constexpr Workload::Rank kAfterAll{true, HUGE_VAL, INT64_MAX, INT64_MAX, 0, 0, 0};

// The parts of a heterogeneous job each stand alone.
auto lineOf(const Workload& workload) {
  return std::tuple(workload.user, workload.kind.get(), workload.tasks, workload.priority, workload.timeLimit,
                    workload.exemptTime, workload.preemptions, workload.neverBorrows, workload.pinsQuota,
                    workload.leader == 0 ? 0 : workload.id);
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
  return order != 0 ? order < 0 : a->workload.rank() < b->workload.rank();
}

void Backlog::addHead(Waiting& job) {
  heads_.insert(&job);
  untried_ = std::min(untried_, job.workload.rank());
  unknown_ = std::min(unknown_, job.workload.rank());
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
  std::tie((*next)->prospect, (*next)->prospectAt) = std::tie(job.prospect, job.prospectAt);
  addHead(**next);
}

void Backlog::rescore(User& user, double score) {
  std::vector<Waiting*> heads;
  for (auto [job, end] = lines_.equal_range(&user); job != end; ++job) {
    if (heads.empty() || lineOf(heads.back()->workload) != lineOf((*job)->workload))
      heads_.erase(heads.emplace_back(*job));
  }
  user.score = score;
  for (Waiting* head : heads) addHead(*head);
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

Waiting* Backlog::first(Prospect least, std::size_t among) const {
  const std::int64_t changes = cluster_->nodeTable.serviceChanges() + cluster_->ledger.quotaChanges();
  for (auto head = heads_.begin(); head != heads_.end() && among-- > 0; ++head) {
    Waiting& job = **head;
    if (job.workload.isStopped()) continue;
    if (least == Prospect::Never) return &job;
    if (std::exchange(job.prospectAt, changes) != changes || !job.prospect)
      job.prospect = prospectOf(*cluster_, job.workload);
    if (*job.prospect >= least) return &job;
  }
  return nullptr;
}

// Whether `b` cannot start without victims if `a` cannot.
bool Backlog::asksNoMore(const Workload& a, const Workload& b) const {
  if (a.leader != 0 || b.leader != 0) return a.id == b.id;
  if (a.tasks > b.tasks || a.neverBorrows > b.neverBorrows || a.isStopped()) return false;
  if (a.kind == b.kind && a.tasks == b.tasks) return true;
  const Kind& x = *a.kind;
  const Kind& y = *b.kind;
  if (x.preemptableClasses != y.preemptableClasses || x.inReservation != y.inReservation) return false;
  if (!x.plain || x.tree != y.tree || y.alternatives.empty() || !isNoLarger(x.piece, y.piece)) return false;
  const bool sameFilter = y.alternatives.size() == 1 && x.alternatives[0].filter == y.alternatives[0].filter;
  if (!sameFilter && !(x.unfiltered && x.allowedNodes == y.allowedNodes)) return false;
  // Among blocks, a larger job may spread further than a smaller one.
  return (a.tasks == 1 && x.minNodes <= 1) || (isSpreadAlike(x, y) && !x.tree->hasBlocks());
}

// A job that is charged more may be sure to be preempted, and so pass a hold that keeps a smaller one back.
bool Backlog::isChargedAlike(const Workload& a, const Workload& b) const {
  const auto isAlike = [&](const Want& x, const Want& y) {
    return x.resource == y.resource &&
           (std::tie(x.perTask, x.perNode, x.least) == std::tie(y.perTask, y.perNode, y.least) ||
            (a.queue->groupOf(x.resource) == nullptr && cluster_->tariff.outputs().empty()));
  };
  return a.kind == b.kind || ((a.tasks == 1 || (a.kind->exactDemand && b.kind->exactDemand)) &&
                              a.kind->piece.exclusive == b.kind->piece.exclusive &&
                              a.kind->piece.allMemory == b.kind->piece.allMemory &&
                              std::ranges::equal(a.kind->wants, b.kind->wants, isAlike));
}

bool Backlog::refutes(const Failure& failure, const Workload& workload) const {
  const Workload& failed = failure.workload;
  if (failure.verdict == Verdict::Waits || workload.leader != 0) return asksNoMore(failed, workload);
  const auto standing = [](const Workload& each) {
    return std::tuple(each.user, each.tasks, each.priority, each.neverBorrows, each.pinsQuota, each.leader);
  };
  return failed.timeLimit <= workload.timeLimit && standing(failed) == standing(workload) &&
         isChargedAlike(failed, workload) && asksNoMore(failed, workload) &&
         failed.rank() <= workload.rank() && failed.exemptTime <= workload.exemptTime;
}

bool Backlog::isHopeless(const Workload& workload) const {
  const bool ageCounts = workload.queue->policy->withinClusterQueue == Preempts::LowerOrNewerEqualPriority;
  return std::ranges::any_of(hopeless_, [&](const Failure& failure) {
    const Workload& failed = failure.workload;
    const bool noWeaker =
        failed.priority > workload.priority ||
        (failed.priority == workload.priority && (!ageCounts || failed.submitTime <= workload.submitTime));
    return noWeaker && (failed.user == workload.user || !workload.queue->policy->userPreemption) &&
           failed.preemptions <= workload.preemptions && refutes(failure, workload);
  });
}

bool Backlog::isRefuted(const Workload& workload) const {
  return std::ranges::any_of(
      failures_, [&](const Failure& failure) { return !failure.doubtful && refutes(failure, workload); });
}

bool Backlog::waitsForAHold() const {
  return std::ranges::count(failures_, Verdict::WaitsForAHold, &Failure::verdict) +
             std::ranges::count(hopeless_, Verdict::WaitsForAHold, &Failure::verdict) >
         0;
}

void Backlog::addFailure(const Failure& failure) {
  std::erase_if(failures_, [&](const Failure& other) {
    return failure.verdict <= other.verdict && refutes(failure, other.workload);
  });
  if (failures_.size() < kMostFailures) {
    failures_.push_back(failure);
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
  std::erase_if(failures_, [](const Failure& failure) { return failure.verdict == Verdict::WaitsForAHold; });
  skippedSearches_ = false;
  untried_ = unknown_ = kBeforeAll;
}

// Returns whether they all still fail.
bool Backlog::confirmFailures(const Try& tryJob) {
  const auto isDoubtful = [](const Failure& failure) { return failure.doubtful; };
  for (auto next = failures_.begin();
       (next = std::ranges::find_if(failures_, isDoubtful)) != failures_.end();) {
    const Outcome failure = tryJob(next->workload, false);
    if (failure.verdict == Verdict::Starts) return false;
    // It no longer speaks for larger jobs.
    if (failure.verdict > next->verdict) unknown_ = kBeforeAll;
    failures_.erase(next);
    addFailure({failure});
  }
  return true;
}

bool Backlog::isDueForSearch(const Waiting& job) {
  if (job.searchedIn == epoch_ || (!mayPreempt(job.workload) && job.workload.leader == 0)) return false;
  const bool affordable = job.searchedIn < 0 || allowance_->remains();
  skippedSearches_ = skippedSearches_ || !affordable;
  return affordable;
}

Backlog::Outcome Backlog::tryAndRecord(Waiting& job, const Try& tryJob, bool withVictims) {
  const std::int64_t effort = cluster_->effort;
  Outcome outcome = tryJob(job.workload, withVictims);
  if (withVictims && job.searchedIn >= 0) allowance_->spend(cluster_->effort - effort);
  if (outcome.verdict == Verdict::Starts) return outcome;
  job.searchedIn = epoch_;
  if (withVictims && hopeless_.size() < kMostFailures) hopeless_.push_back({outcome});
  if (outcome.verdict == Verdict::WaitsAsOwner) outcome.verdict = Verdict::Waits;
  return outcome;
}

bool Backlog::startsAnyway(Waiting& job, const Try& tryJob) {
  const Outcome outcome = tryAndRecord(job, tryJob, isDueForSearch(job));
  if (outcome.verdict == Verdict::WaitsForAHold) addFailure({outcome});
  return outcome.verdict == Verdict::Starts;
}

bool Backlog::starts(Waiting& job, const Try& tryJob) {
  const bool withVictims = isDueForSearch(job) && !isHopeless(job.workload);
  const bool refuted = isRefuted(job.workload);
  if (withVictims || !refuted) {
    const Outcome outcome = tryAndRecord(job, tryJob, withVictims);
    if (outcome.verdict == Verdict::Starts) return true;
    if (!refuted) addFailure({outcome});
  }
  job.searchedIn = epoch_;
  return false;
}

Waiting* Backlog::findStartable(const Try& tryJob) {
  if (confirmFailures(tryJob)) untried_ = std::max(untried_, unknown_);
  for (auto head = heads_.lower_bound(untried_); head != heads_.end(); ++head) {
    untried_ = (*head)->workload.rank();
    unknown_ = std::max(unknown_, untried_);
    if (starts(**head, tryJob)) return *head;
  }
  untried_ = unknown_ = kAfterAll;
  // Every head has a fresh failure to its name, so what is still in doubt stood for jobs that have left.
  std::erase_if(failures_, [](const Failure& failure) { return failure.doubtful; });
  return nullptr;
}

}  // namespace cohort::core
