// What a policy would start and preempt now: the matter of `scohort plan` and `scohort diff`.
#pragma once

#include <set>
#include <unordered_map>

#include "base/names.hpp"
#include "cli/inputs.hpp"
#include "core/planner.hpp"

namespace cohort {

class Outcome {
 public:
  // Takes the state's jobs out of the inputs, which have to outlive it.
  explicit Outcome(Inputs& inputs);

  // "job 12_3 (vision)"
  std::string named(JobId job) const;
  // With its victims.
  void print(const Start& start) const;
  std::set<JobId> preempted() const;

  std::unique_ptr<Planner> planner;  // With the plan carried out.
  std::vector<MemberReport> before;
  Plan plan;
  std::vector<JobId> waiting;

 private:
  const Inputs& inputs_;
  core::Names ownerNames_;  // Queues, and the partitions of jobs without one.
  std::unordered_map<JobId, int> owners_;
};

}  // namespace cohort
