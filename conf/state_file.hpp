// The cluster's state as JSON: what `scohort dump` writes, and `plan` and `simulate` read.
// docs/policy.md describes the format.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "base/input.hpp"
#include "core/state.hpp"

namespace cohort {

struct LoadedState {
  State state;
  std::map<std::string, std::string> qosOfPartition;  // For adoptCohorts.
  std::map<JobId, std::string> labels;                // Of the jobs that squeue does not show by their id.
  std::vector<std::string> warnings;                  // Each begins with "FILE:LINE: ".
};

// Both throw InputError.
LoadedState parseState(const InputFile& file);
LoadedState readState(const std::filesystem::path& path);

// Their lines in a state file.
std::string stateLineOf(const Node& node);
std::string stateLineOf(const Job& job, const std::vector<Node>& nodes);

// One line for each node and job. Optional fields that have their default value are left out.
void writeState(std::ostream& out, const State& state,
                const std::map<std::string, std::string>& qosOfPartition,
                const std::map<JobId, std::string>& labels = {});

}  // namespace cohort
