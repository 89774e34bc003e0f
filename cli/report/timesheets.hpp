// Charges past runs under the policy of their time.
#pragma once

#include "cli/report/hours.hpp"
#include "cli/report/past_runs.hpp"

namespace cohort {

struct DatedPolicy {
  Time since = 0;
  std::function<Policy()> load;
};

struct TimesheetRequest {
  std::vector<Time> bounds;           // Of the periods: one more than there are.
  std::vector<DatedPolicy> policies;  // The oldest first, which holds from the start.
  GroupBy groupBy = GroupBy::Queue;
  std::string RunOwner::*holder = &RunOwner::user;
  std::map<std::string, std::string> accountParents;
  std::function<void(Time reached)> progress;
};

// One for each period. The runs are sorted.
std::vector<Timesheet> timesheetsOf(const PastRuns& past, const TimesheetRequest& request);

}  // namespace cohort
