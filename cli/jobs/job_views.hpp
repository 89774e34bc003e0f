// What the planner says of each job: the matter of `scohort jobs` and `scohort why`.
#pragma once

#include <optional>

#include "cli/holdings.hpp"
#include "cli/inputs.hpp"

namespace cohort {

struct JobView {
  const JobInfo* info = nullptr;
  const Job* job = nullptr;  // Null if Slurm itself holds it back, or it has ended.
  Count position = 0;        // Among the pending jobs of its queue, from 1. 0 for any other job.
  Count turn = 0;            // The same in the order of admission of the whole cluster, if that is known.

  // Of a job that runs or can start now.
  std::map<std::string, std::string> flavors;
  std::vector<Holding> holdings;
  bool borrowing = false;
  Count risk = 0;  // Among the running jobs that an owner could take now, from 1. 0 for any other job.
  Cause riskCause = Cause::InClusterQueue;
  std::optional<Start> start;

  std::optional<Wait> wait;
  // As in squeue. Empty for a job that runs.
  std::string reason;
};

// One for each of the inputs' jobs, in their order. The planner is left with its plan carried out.
std::vector<JobView> viewJobs(const Inputs& inputs, Planner& planner);

// Gives up to a thousand waiting jobs their turns, by letting the running ones end one by one, in the order
// of their time limits and then of their age. The more jobs wait, the fewer get one. This uses the planner
// up.
void foretellTurns(std::vector<JobView>& views, Planner& planner, Time now);

}  // namespace cohort
