// The options that spank_cohort adds to sbatch, srun and salloc. The same code checks them at submission and
// reads them in slurmctld, so it depends on no library.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "job/job.hpp"

namespace cohort {

// Slurm sends an option to slurmctld as a variable of this prefix.
inline constexpr std::string_view kOptionPrefix = "_SLURM_SPANK_OPTION_cohort_";

// What a job learns of its start from its environment. srun passes SLURM_* on, whatever --export says.
inline constexpr const char* kQueueVariable = "SLURM_COHORT_QUEUE";
inline constexpr const char* kFlavorsVariable = "SLURM_COHORT_FLAVORS";
inline constexpr const char* kBorrowingVariable = "SLURM_COHORT_BORROWING";
inline constexpr std::array kStartVariables{kQueueVariable, kFlavorsVariable, kBorrowingVariable};

inline constexpr std::size_t kMostSegmentLayers = 3;

// Cuts the request's tasks, or else its finest segments, into segments.
void addSegmentLayer(TopologyRequest& request, Count size, std::string level);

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
