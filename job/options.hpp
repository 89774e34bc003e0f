// The options that spank_cohort adds to sbatch, srun and salloc. The same code checks them at submission and
// reads them in slurmctld, so it depends on no library.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "job/job.hpp"

namespace cohort {

// As typed.
struct JobOptionTexts {
  std::optional<std::string> required;
  std::optional<std::string> preferred;
  std::optional<std::string> segment;
  bool noBorrow = false;
};

struct JobOptions {
  // Segments are in nodes, and lie in "level0" unless the user names a level. A segment alone is
  // Unconstrained. Whether the levels exist is not checked.
  std::optional<TopologyRequest> topology;
  bool neverBorrows = false;
  std::string error;  // If not empty, what is wrong; there is then no topology.
};

JobOptions parseJobOptions(const JobOptionTexts& texts);

// From a job's spank_job_env, whose "NAME=value" entries the user controls.
JobOptions readJobOptions(std::span<const char* const> spankJobEnv);

}  // namespace cohort
