// A set of victims that grows and shrinks within a Trial, and is always lawful: its jobs can be taken in some
// order such that the claimant has a ground for each at its turn.
#pragma once

#include "core/victims/prices.hpp"

namespace cohort::core {

struct Candidate {
  Running* job = nullptr;
  Ground ground = Ground::Reclaim;  // With no other job taken.
  Price price;
};

inline bool isCheaper(const Candidate& a, const Candidate& b) {
  return a.price != b.price ? a.price < b.price : VictimFirst()(a.job, b.job);
}

class LawfulSet {
 public:
  LawfulSet(Trial& trial, const Rights& rights) : trial_(trial), rights_(rights) {}

  std::size_t size() const { return members_.size(); }
  Price price() const { return prices_.back(); }
  // Takes the job away, unless the set would not be lawful with it.
  bool add(const Candidate& candidate);
  // Gives back those that were added last.
  void shrinkTo(std::size_t size);
  // The members that the claim needs, each with its ground, once the dearest have been spared. The set meets
  // the claim, and stays as it is.
  std::vector<Candidate> trimmed();

 private:
  std::optional<std::vector<Candidate>> order(std::vector<Candidate> members, const Running* until);

  Trial& trial_;
  const Rights& rights_;
  std::vector<Candidate> members_;
  std::vector<Price> prices_{1};  // Of the first so many members.
};

}  // namespace cohort::core
