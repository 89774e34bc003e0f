// The readers of each kind of manifest. Only policy_reader.cpp calls them.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "conf/document.hpp"
#include "core/policy.hpp"

namespace cohort {

// The policy so far, with the names that can be checked only once every file has been read.
struct Draft {
  Policy policy;
  Warnings warnings;
  std::vector<const Value*> queueFlavors;
  std::vector<const Value*> cohortFlavors;
  std::vector<const Value*> topologyNames;
  std::vector<const Value*> settingsQueues;
  std::set<std::string> gpuSpellings;
  bool wasAccepted = false;  // See parseAcceptedPolicy().

  // For the fields of our own kinds. A misspelt one is an error: `mod: Observe` must not enforce.
  void finishOwn(const Fields& fields) { wasAccepted ? fields.finish(warnings) : fields.refuseOthers(); }
};

struct Manifest {
  std::string name;
  bool isOld = false;  // Older than v1beta2.
  const Value& spec;
};

constexpr auto kGpuSpellings = std::to_array<std::string_view>({"nvidia.com/gpu", "amd.com/gpu"});

void readClusterQueue(const Manifest& manifest, Draft& draft);
void readCohort(const Manifest& manifest, Draft& draft);
void readResourceFlavor(const Manifest& manifest, Draft& draft);
void readTopology(const Manifest& manifest, Draft& draft);
void readConfiguration(const Manifest& manifest, Draft& draft);
void readSettings(const Manifest& manifest, Draft& draft);

std::vector<ResourceGroup> readResourceGroups(const Value& groups, const Member& member, bool isQueue,
                                              Draft& draft);

// Text without an unexpanded ${VARIABLE}.
const std::string& readText(const Value& value);
// What Slurm allows as the name of a partition.
const std::string& readName(const Value& value);
// A list whose length is within bounds.
const std::vector<Value>& readList(const Value& value, std::size_t least, std::size_t most);

}  // namespace cohort
