// The nodes that would suit a waiting job, if they were not out of service or reserved.
#pragma once

#include "cli/jobs/job_views.hpp"

namespace cohort {

struct ReservedNodes {
  const live::Reservation* reservation = nullptr;  // Null with a state file, which has none.
  std::vector<NodeId> nodes;
};

struct AbsentNodes {
  std::vector<NodeId> drained;
  std::vector<NodeId> down;
  bool areTheCause = false;  // With those two kinds back, the job could start now.
  std::vector<ReservedNodes> reserved;
};

// For a view that has a wait. Empty if more nodes would not help. The planner is left as it was.
AbsentNodes absentNodesOf(const JobView& waiting, const Inputs& inputs, Planner& planner);

}  // namespace cohort
