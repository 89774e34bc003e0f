#include "core/waiting/backlog.hpp"

#include <queue>
#include <utility>

namespace cohort::core {
namespace {

// Each family is held against each shared blocker, so further ones stay with their own.
constexpr std::size_t kMostShared = 64;
// In a family of fewer, trying each job costs less than trying the smallest that there could be.
constexpr std::size_t kLargeFamily = 4;

auto lineOf(const Workload& workload) {
  return std::tuple(workload.kind.get(), workload.timeLimit, workload.tasks, workload.priority, workload.user,
                    workload.exemptTime, workload.preemptions, workload.neverBorrows, workload.pinsQuota,
                    workload.leader == 0 ? 0 : workload.id);
}

Workload smallestLike(Workload job) {
  job.kind = familyKindOf(job);
  return job;
}

std::optional<Blocker> blockerIfItFails(const Present& present, const Workload& job, Depth depth) {
  if (depth == Depth::WithoutVictims) {
    if (std::optional<Blocker> shortage = Blocker::ofShortage(present, job)) return shortage;
  }
  const Attempt result = attempt(present.cluster, present.holds, job, present.now, depth);
  if (result.admission || result.patientUntil < kNever) return std::nullopt;
  return Blocker(present, job, result, depth != Depth::WithoutVictims);
}

}  // namespace

bool Backlog::ByLine::operator()(const Waiting* a, const Waiting* b) const {
  const auto order = lineOf(a->workload) <=> lineOf(b->workload);
  return order != 0 ? order < 0 : ByRank()(a, b);
}

void Backlog::addHead(Waiting& job) {
  Family& family = families_[familyOf(job.workload)];
  if (!family.jobs().empty()) order_.erase(&family);
  family.insert(*cluster_, job);
  order_.insert(&family);
  if (!areAllAwake_) awake_.insert(&family);
}

// Returns whether it was one.
bool Backlog::eraseHead(Waiting& job) {
  const auto entry = families_.find(familyOf(job.workload));
  Family& family = entry->second;
  order_.erase(&family);
  const bool wasHead = family.erase(job);
  if (family.jobs().empty()) {
    own_.erase(&family);
    awake_.erase(&family);
    families_.erase(entry);
  } else {
    order_.insert(&family);
  }
  return wasHead;
}

void Backlog::insert(Waiting& job) {
  // An empty backlog is not woken.
  if (empty()) {
    shared_.clear();
    areAllAwake_ = true;
  }
  const auto place = lines_.insert(&job).first;
  if (place != lines_.begin() && lineOf((*std::prev(place))->workload) == lineOf(job.workload)) return;
  addHead(job);
  const auto next = std::next(place);
  if (next != lines_.end() && lineOf((*next)->workload) == lineOf(job.workload)) eraseHead(**next);
}

void Backlog::erase(Waiting& job) {
  const auto next = lines_.erase(lines_.find(&job));
  if (!eraseHead(job) || next == lines_.end() || lineOf((*next)->workload) != lineOf(job.workload)) return;
  std::tie((*next)->prospect, (*next)->prospectAt) = std::tie(job.prospect, job.prospectAt);
  addHead(**next);
}

// A family is one user's, so the order within it stays.
void Backlog::rescore(User& user, double score) {
  FamilyKey first;
  std::get<User*>(first) = &user;
  std::vector<const Family*> moved;
  for (auto each = families_.lower_bound(first);
       each != families_.end() && std::get<User*>(each->first) == &user; ++each) {
    order_.erase(moved.emplace_back(&each->second));
    own_.erase(moved.back());
    awake_.insert(moved.back());
  }
  user.score = score;
  order_.insert(moved.begin(), moved.end());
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

// Merges the families in the order of their jobs. Where it does not stop, the visitor moves the cursor on.
template <typename Families, typename StopsAt>
Waiting* Backlog::visitHeads(const Families& inOrder, StopsAt stopsAt) {
  const auto isLater = [](const Cursor& a, const Cursor& b) {
    return ByRank()(b.head->first, a.head->first);
  };
  std::priority_queue<Cursor, std::vector<Cursor>, decltype(isLater)> begun;
  for (auto next = inOrder.begin(); next != inOrder.end() || !begun.empty();) {
    const bool begins =
        begun.empty() || (next != inOrder.end() && isLater(begun.top(), {*next, (*next)->jobs().begin()}));
    Cursor cursor = begins ? Cursor{*next, (*next)->jobs().begin()} : begun.top();
    begins ? static_cast<void>(++next) : begun.pop();
    if (stopsAt(cursor)) return cursor.head->first;
    if (cursor.head != cursor.family->jobs().end()) begun.push(cursor);
  }
  return nullptr;
}

Waiting* Backlog::first(Prospect least, std::size_t among) {
  const std::int64_t changes = cluster_->prospectChanges();
  const auto suits = [&](Waiting& job) {
    if (job.workload.isStopped()) return false;
    if (least == Prospect::Never) return true;
    if (std::exchange(job.prospectAt, changes) != changes || !job.prospect)
      job.prospect = prospectOf(*cluster_, job.workload);
    return *job.prospect >= least;
  };
  Waiting* found = visitHeads(order_, [&](Cursor& cursor) {
    if (suits(*cursor.head->first) || --among == 0) return true;
    ++cursor.head;
    return false;
  });
  return among > 0 ? found : nullptr;
}

// Moves the cursor to the first head that is due for anything, or to `end`.
Backlog::Due Backlog::skipSleepers(Cursor& cursor, Family::Jobs::const_iterator end) const {
  const Workload& first = cursor.head->first->workload;

  Due ofFamily{true, mayPreempt(first) || first.leader != 0};
  const auto part = [](Due& due, const Blocker& blocker) -> bool& {
    return blocker.isOfVictims() ? due.withVictims : due.withoutVictims;
  };
  std::vector<const Blocker*> partial;
  const auto consider = [&](const Sleep& sleep) {
    const Blocker& blocker = sleep.blocker;
    if (sleep.isLifted || !part(ofFamily, blocker) || !blocker.speaksFor(first)) return;
    blocker.coversAllFrom(cursor.family->least()) ? static_cast<void>(part(ofFamily, blocker) = false)
                                                  : partial.push_back(&blocker);
  };
  std::ranges::for_each(shared_, consider);
  for (auto [each, last] = own_.equal_range(cursor.family); each != last; ++each) consider(each->second);

  if (!ofFamily.withoutVictims && !ofFamily.withVictims) cursor.head = end;
  for (; cursor.head != end; ++cursor.head) {
    Due due = ofFamily;
    for (const Blocker* blocker : partial) {
      if (blocker->covers(cursor.head->second)) part(due, *blocker) = false;
    }
    if (due.withoutVictims || due.withVictims) return due;
  }
  return {};
}

void Backlog::add(const Family& family, Blocker blocker) {
  if (blocker.reachesOut() && shared_.size() < kMostShared) {
    shared_.push_back({std::move(blocker)});
  } else {
    own_.emplace(&family, Sleep{std::move(blocker)});
  }
}

// The smaller the job that a blocker is made for, the more it covers. So the smallest that the family could
// have is looked at first, and if the job then fails, the least that it does have.
bool Backlog::tryHead(Cursor& cursor, Due due, const Present& present, const Try& tryJob) {
  const Family& family = *cursor.family;
  const Workload& job = cursor.head->first->workload;
  const bool isFirst = !std::exchange(cursor.hasFailed, true);
  const bool probes = isFirst && family.jobs().size() >= kLargeFamily;
  const auto isKept = [&](std::optional<Blocker> blocker) {
    if (blocker) add(family, std::move(*blocker));
    return blocker.has_value();
  };
  if (due.withoutVictims && isFirst)
    due.withoutVictims = !isKept(Blocker::ofShortage(present, smallestLike(job)));
  if (due.withVictims && probes)
    due.withVictims = !isKept(Blocker::ofNoCandidates(present, smallestLike(job)));
  if (!due.withoutVictims && !due.withVictims) return false;

  const std::optional<Attempt> failed =
      tryJob(job, due.withVictims ? Depth::WithVictims : Depth::WithoutVictims);
  if (!failed) return true;
  const auto leastFails = [&](Depth depth) {
    return probes && isKept(blockerIfItFails(present, family.leastLike(*cluster_, job), depth));
  };
  if (due.withoutVictims && !leastFails(Depth::WithoutVictims) && !isKept(Blocker::ofShortage(present, job)))
    add(family, {present, job, *failed, false});
  // Kueue's search alone may find victims for a larger job in a resource that a smaller one does not lack.
  const bool growsHarder = searchesByNode(*cluster_, job) && failed->patientUntil == kNever;
  if (due.withVictims && !(growsHarder && leastFails(Depth::WithVictims)))
    add(family, {present, job, *failed, true});
  return false;
}

// Returns whether any is still lifted.
bool Backlog::recheckShortages(const Present& present) {
  bool any = false;
  for (Sleep& sleep : shared_) {
    sleep.isLifted = sleep.isLifted && sleep.blocker.isLifted(present);
    any = any || sleep.isLifted;
  }
  return any;
}

// Every job is covered, so the lifted blockers stood for jobs that have left.
void Backlog::tidy() {
  std::erase_if(shared_, [](const Sleep& sleep) { return sleep.isLifted; });
  for (Sleep& sleep : shared_) {
    sleep.isLifted = std::ranges::any_of(shared_, [&](const Sleep& other) {
      return &other != &sleep && !other.isLifted &&
             other.blocker.isShortage() >= sleep.blocker.isShortage() && other.blocker.covers(sleep.blocker);
    });
  }
  std::erase_if(shared_, [](const Sleep& sleep) { return sleep.isLifted; });
}

Waiting* Backlog::findStartable(const Present& present, const Try& tryJob) {
  const bool visitsAll = recheckShortages(present) || areAllAwake_ || hasOffer_;
  if (!visitsAll && awake_.empty()) return nullptr;
  const auto canStart = [&](Cursor& cursor) {
    const auto from = cursor.head;
    const Due due = skipSleepers(cursor, cursor.family->jobs().end());
    if (cursor.head != from) return false;
    if (tryHead(cursor, due, present, tryJob)) return true;
    ++cursor.head;
    return false;
  };
  Waiting* job =
      visitsAll ? visitHeads(order_, canStart) : visitHeads(Order(awake_.begin(), awake_.end()), canStart);
  fallAsleep();
  hasOffer_ = job != nullptr;
  if (job == nullptr) tidy();
  return job;
}

bool Backlog::starts(Waiting& job, const Present& present, const Try& tryJob) {
  std::erase_if(shared_, [](const Sleep& sleep) { return sleep.isLifted; });
  const Family& family = families_.at(familyOf(job.workload));
  Cursor cursor{&family, family.jobs().find(&job), true};
  const Due due = skipSleepers(cursor, std::next(cursor.head));
  fallAsleep();
  return (due.withoutVictims || due.withVictims) && tryHead(cursor, due, present, tryJob);
}

template <typename Ends>
bool Backlog::end(Ends ends) {
  const auto endsOwn = [&](const auto& entry) {
    if (!ends(entry.second, false)) return false;
    awake_.insert(entry.first);
    return true;
  };
  const bool endsShared = std::erase_if(shared_, [&](const Sleep& sleep) { return ends(sleep, true); }) > 0;
  areAllAwake_ = areAllAwake_ || endsShared;
  return std::erase_if(own_, endsOwn) > 0 || endsShared;
}

void Backlog::fallAsleep() {
  awake_.clear();
  areAllAwake_ = false;
}

bool Backlog::wake(const Present& present) {
  for (Sleep& sleep : shared_) sleep.isLifted = sleep.blocker.isLifted(present);
  for (auto& [family, sleep] : own_) sleep.isLifted = sleep.blocker.isLifted(present);
  end([](const Sleep& sleep, bool isShared) {
    return sleep.isLifted && !(isShared && sleep.blocker.isShortage());
  });
  return areAllAwake_ || !awake_.empty() || std::ranges::any_of(shared_, &Sleep::isLifted);
}

bool Backlog::wakeHeld() {
  return end([](const Sleep& sleep, bool /*isShared*/) { return sleep.blocker.isOfAHold(); });
}

bool Backlog::wakeAll() {
  return end([](const Sleep& sleep, bool /*isShared*/) { return !sleep.blocker.isShortage(); });
}

}  // namespace cohort::core
