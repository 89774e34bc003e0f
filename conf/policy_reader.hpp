// Reads and validates the policy: Kueue's manifests and our own.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/input.hpp"
#include "core/policy.hpp"

namespace cohort {

// A file with all that lies in cohort.d/*.yaml beside it if it is named cohort.yaml; or a folder's
// cohort.yaml and cohort.d/*.yaml; or, in a folder without those, its *.yaml. Throws InputError.
std::vector<InputFile> readPolicyFiles(const std::filesystem::path& fileOrFolder);

// The files of the policy `rest`, with `part` added, in place of any that has its name.
std::vector<InputFile> readPolicyFilesWith(const std::filesystem::path& part,
                                           const std::filesystem::path& rest);

// "FILE:LINE" of each manifest, by "ClusterQueue/vision", "Settings/" and so on. Also of each name in
// the Settings that Slurm has to know, by "account/physics", "qos/scavenger" and "partition/gpu".
using Origins = std::map<std::string, std::string>;

struct LoadedPolicy {
  Policy policy;
  std::vector<std::string> warnings;  // Each begins with "FILE:LINE: ".
  Origins origins;
  // The same policy as a line for each manifest that counts, without comments or annotations.
  std::vector<InputFile> manifests;
};

// Throws InputError.
LoadedPolicy parsePolicy(const std::vector<InputFile>& files);
// For a policy that slurmctld has accepted before, perhaps in another release: unknown fields are only
// warnings.
LoadedPolicy parseAcceptedPolicy(const std::vector<InputFile>& files);

}  // namespace cohort
