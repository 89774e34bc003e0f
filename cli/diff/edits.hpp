// How two policies differ as texts, field by field, whatever their files, order and comments.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/input.hpp"

namespace cohort {

struct Edit {
  std::string manifest;  // "ClusterQueue vision"
  std::string field;     // "preemption.reclaimWithinCohort". Empty if the whole manifest comes or goes.
  std::optional<std::string> before;
  std::optional<std::string> after;
};

// Both are the manifests of a LoadedPolicy.
std::vector<Edit> editsBetween(const std::vector<InputFile>& before, const std::vector<InputFile>& after);

}  // namespace cohort
