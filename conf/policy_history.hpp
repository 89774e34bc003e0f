// Every policy that has been in force on a cluster. slurmctld keeps it, and scohort reads it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/input.hpp"
#include "core/policy.hpp"

namespace cohort {

constexpr const char* kPolicyHistoryFile = "cohort_history";  // In StateSaveLocation.

class PolicyHistory {
 public:
  struct Version {
    Time since = 0;
    std::vector<std::size_t> manifests;
    std::map<std::string, std::string> qosOfPartition;
  };

  // Both throw InputError.
  static PolicyHistory parse(const InputFile& file);
  static PolicyHistory read(const std::filesystem::path& path);

  // `manifests` are those of a LoadedPolicy. Returns false, and adds nothing, if this is the last version.
  bool add(Time since, const std::vector<InputFile>& manifests,
           const std::map<std::string, std::string>& qosOfPartition);

  // The oldest first.
  const std::vector<Version>& versions() const { return versions_; }
  // Whether older versions have been left out.
  bool isCut() const { return isCut_; }
  std::vector<InputFile> manifestsOf(const Version& version) const;
  // With the cohorts that the partitions' QOS gave. Throws InputError.
  Policy policyOf(const Version& version) const;

  // The newest `count` versions, as parse() reads them.
  std::string text(std::size_t count = SIZE_MAX) const;

 private:
  std::vector<InputFile> manifests_;  // Each only once, since most outlive many versions.
  std::vector<Version> versions_;
  bool isCut_ = false;
};

}  // namespace cohort
