#include "core/victims/lawful_set.hpp"

namespace cohort::core {

// Finding another order costs more the larger the set is, and gains it less.
constexpr std::size_t kMostReordered = 32;

bool LawfulSet::add(const Candidate& candidate) {
  if (candidate.job->absent) return false;
  const bool canBeLast = rights_.over(candidate.job).has_value();
  if (!canBeLast && size() >= kMostReordered) return false;
  trial_.take(candidate.job);
  prices_.push_back(price() + candidate.price);
  members_.push_back(candidate);
  if (canBeLast || order(members_, candidate.job)) return true;
  shrinkTo(size() - 1);
  return false;
}

void LawfulSet::shrinkTo(std::size_t size) {
  for (; members_.size() > size; members_.pop_back(), prices_.pop_back())
    trial_.giveBack(members_.back().job);
}

std::vector<Candidate> LawfulSet::trimmed() {
  std::vector<Candidate> dearestFirst = members_;
  std::ranges::sort(dearestFirst, [](const Candidate& a, const Candidate& b) { return isCheaper(b, a); });
  std::vector<Candidate> needed;
  for (const Candidate& member : dearestFirst) {
    trial_.giveBack(member.job);
    if (trial_.isMet()) continue;
    trial_.take(member.job);
    needed.push_back(member);
  }
  std::vector<Candidate> ordered = order(std::move(needed), nullptr).value_or(std::vector<Candidate>());
  for (const Candidate& member : members_) {
    if (!member.job->absent) trial_.take(member.job);
  }
  return ordered;
}

// Finds the order backwards. A part of a lawful set is lawful, so any job that can be the last will do. It
// stops early at `until`, without which the set is known to be lawful.
std::optional<std::vector<Candidate>> LawfulSet::order(std::vector<Candidate> members, const Running* until) {
  Cluster& cluster = trial_.cluster();
  const auto setAbsent = [&](const Candidate& member, bool absent) {
    for (Running* part : cluster.partsOf(member.job))
      absent ? cluster.takeAway(*part, false) : cluster.giveBack(*part, false);
  };
  std::vector<Candidate> ordered;
  const auto isDone = [&] { return members.empty() || (until != nullptr && !until->absent); };
  // A job gets a worse ground than its first only where the others do not get on otherwise.
  for (bool anyGround = until != nullptr; !isDone();) {
    const std::size_t placed = std::erase_if(members, [&](const Candidate& member) {
      setAbsent(member, false);
      const std::optional<Ground> ground = rights_.over(member.job);
      if (ground && (anyGround || *ground <= member.ground)) {
        ordered.push_back({member.job, *ground, member.price});
        return true;
      }
      setAbsent(member, true);
      return false;
    });
    if (placed == 0 && anyGround) break;
    anyGround = placed == 0 || until != nullptr;
  }
  const bool isLawful = isDone();
  for (const Candidate& member : ordered) setAbsent(member, true);
  std::ranges::reverse(ordered);
  return isLawful ? std::optional(std::move(ordered)) : std::nullopt;
}

}  // namespace cohort::core
