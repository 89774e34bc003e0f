// The combinations in which Slurm's schedulers try a pending job.
#pragma once

#include "plugin/slurm/jobs/job.hpp"

namespace cohort::slurm {

struct Choice {
  std::string partition;
  std::string qos;
  std::string reservation;
  bool magnetic = false;  // The job does not name the reservation, but is drawn into it.
  Time timeLimit = 0;     // Under --time-min, a shorter one than the job's own. Otherwise 0.

  bool operator==(const Choice&) const = default;
};

int tierOf(std::string partition);  // Its PriorityTier.

// Each of its partitions with each QOS, reservation and time limit, in Slurm's order of preference. Of a job
// that Slurm is trying, only the QOS and the reservation of that try are known.
std::vector<Choice> choicesOf(JobRecord job);

}  // namespace cohort::slurm
