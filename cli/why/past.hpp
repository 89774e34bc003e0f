// What the accounting database remembers of a job, long after slurmctld has forgotten it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/note.hpp"

namespace cohort {

struct EndedRun {
  Time start = 0;
  Time end = 0;
  std::string nodes;
  Resources held;
  std::optional<JobNote>
      preemption;  // If it ended in one. Without a time where Slurm's own rules preempted it.
};

struct PastJob {
  JobId id = 0;
  std::string label;
  std::string partition;
  std::string queue;  // If its note tells.
  std::string user;
  std::string state;
  std::vector<EndedRun> runs;  // The oldest first.
};

// All that a user who types 12, 12_3 or 12+1 means. Throws if sacct fails.
std::vector<PastJob> recallJobs(const std::string& name);

}  // namespace cohort
