// The planner says what a waiting job lacks. This finds who has it.
#pragma once

#include "cli/why/absent_nodes.hpp"

namespace cohort {

struct Holder {
  std::string queue;      // Empty for the jobs of a partition that have none.
  std::string partition;  // Of its first job.
  Amount amount = 0;
  Amount borrowed = 0;
  std::vector<JobId> jobs;
};

struct Shortage {
  Obstacle obstacle;
  std::string resource;         // Empty if the flavor would not serve even on an idle cluster.
  std::optional<Usage> usage;   // The account of the job's own queue, if quota is what it lacks.
  std::vector<Holder> holders;  // The largest first.
  Time nextEnd = kNever;        // Of the holders' jobs.
};

struct Diagnosis {
  std::vector<Shortage> shortages;  // One for each flavor that was passed over.
  std::string reclaim;              // Why it takes nothing back, if its own quota is lent.
  AbsentNodes absent;
  std::optional<Forecast> forecast;
  bool isHeld = false;  // Quota and nodes are held for it.
};

// For a view that has a wait, with the planner as viewJobs() has left it.
Diagnosis diagnose(const JobView& waiting, const std::vector<JobView>& views, const Inputs& inputs,
                   Planner& planner);

}  // namespace cohort
