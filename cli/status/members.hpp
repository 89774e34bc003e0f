// The cohort tree as `scohort status` shows it.
#pragma once

#include <map>

#include "cli/inputs.hpp"
#include "cli/jobs/job_filter.hpp"
#include "core/planner.hpp"

namespace cohort {

// Each task of an array counts.
struct JobCounts {
  Count running = 0;
  Count pending = 0;  // For a flavor, those that could use it.
};

struct MemberStatus {
  MemberReport member;  // Its usage keeps only the pairs that are to be shown.
  JobCounts jobs;
  std::map<std::string, JobCounts> jobsOfFlavor;
  std::vector<bool> isLastChild;  // For each member on the way from below the root down to this one.
};

struct StatusFilter {
  JobFilter jobs;  // Its partitions may be cohorts too.
  std::vector<std::string> flavors;
  std::vector<std::string> resources;
  bool onlyActive = false;  // Members and flavors that have jobs.
  std::int64_t depth = 0;   // 1 for the roots alone. 0 for all.
};

// Without a policy: the partitions that have jobs, with what those hold.
std::vector<MemberReport> reportWithoutPolicy(const Inputs& inputs);

// The members that pass the filter, each before its children. `planner` is null
// without a policy, and is left with its plan carried out.
std::vector<MemberStatus> membersShown(const std::vector<MemberReport>& members, const Inputs& inputs,
                                       Planner* planner, const StatusFilter& filter);

}  // namespace cohort
