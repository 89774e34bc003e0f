#include "topology/ranking.hpp"

#include <tuple>

namespace cohort {

bool Ranking::hasLessVacancy(DomainId a, DomainId b) const {
  const Tree& tree = vacancy_->tree();
  const bool earlier = a < b;
  for (int level = level_; a != b; ++level) {
    const std::span<const Count> vacant = vacancy_->tasks(level);
    if (vacant[a] != vacant[b]) return vacant[a] < vacant[b];
    a = tree.parent(level, a);
    b = tree.parent(level, b);
  }
  return earlier;
}

// Siblings differ only in themselves, so just the best of each family needs the walk up the tree.
DomainId Ranking::tightest(Count amount) const {
  const std::span<const Count> vacant = vacancy_ != nullptr ? vacancy_->tasks(level_) : rooms_;
  const auto key = [&](DomainId domain) { return std::tie(slots_[domain], rooms_[domain], vacant[domain]); };
  const auto among = [&](DomainRange range) {
    DomainId best = -1;
    for (DomainId domain = range.begin; domain < range.end; ++domain) {
      if (slots_[domain] >= amount && (best < 0 || key(domain) < key(best))) best = domain;
    }
    return best;
  };
  if (vacancy_ == nullptr || level_ == vacancy_->tree().islands()) {
    return among({0, static_cast<DomainId>(slots_.size())});
  }
  const Tree& tree = vacancy_->tree();
  DomainId best = -1;
  for (DomainId parent = 0; parent < tree.size(level_ + 1); ++parent) {
    const DomainId child = among(tree.children(level_ + 1, parent));
    if (child >= 0 && (best < 0 || tighter(child, best))) best = child;
  }
  return best;
}

DomainId Ranking::largest() const {
  DomainId best = 0;
  for (DomainId domain = 1; domain < std::ssize(slots_); ++domain) {
    if (larger(domain, best)) best = domain;
  }
  return best;
}

}  // namespace cohort
