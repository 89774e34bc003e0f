// The readers of each kind of manifest. Only policy_reader.cpp calls them.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "conf/document.hpp"
#include "conf/manifests/quantity.hpp"
#include "core/policy.hpp"

namespace cohort {

// What the Settings say of one queue, and have no place for.
struct QueueSettings {
  const Value* name = nullptr;
  bool hasMatch = false;
  bool userPreemption = false;
  Time maxBorrowTime = kNever;
};

// The policy so far, with the names that can be checked only once every file has been read.
struct Draft {
  Policy policy;
  Warnings warnings;
  std::vector<const Value*> queueFlavors;
  std::vector<const Value*> cohortFlavors;
  std::vector<const Value*> topologyNames;
  std::vector<QueueSettings> queueSettings;
  const Value* defaultQueue = nullptr;
  // By queue and user, each with its field `clusterQueue`.
  std::map<std::string, std::map<std::string, std::pair<LocalQueue, const Value*>>> localQueues;
  std::vector<const Value*> loanSpecs;             // One for each of the policy's loans.
  std::map<std::string, const Value*> slurmNames;  // By keys such as "account/physics".
  std::set<std::string> outputs;                   // Of transformations.
  std::set<std::string> gpuSpellings;
  bool wasAccepted = false;  // See parseAcceptedPolicy().

  // For the fields of our own kinds. A misspelt one is an error: `mod: Observe` must not enforce.
  void finishOwn(const Fields& fields) { wasAccepted ? fields.finish(warnings) : fields.refuseOthers(); }

  // For what an earlier release ignored, and so may have accepted with any mistake in it.
  template <typename Read>
  void readOnceIgnored(Read read) {
    try {
      read();
    } catch (const InputError& error) {
      if (!wasAccepted) throw;
      ignoredErrors.push_back(std::string(error.what()) + "; this is ignored");
    }
  }
  std::vector<std::string> ignoredErrors;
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
void readLocalQueue(const Manifest& manifest, Draft& draft);
void readSettings(const Manifest& manifest, Draft& draft);
void readLoan(const Manifest& manifest, Draft& draft);
// Once all manifests are read.
void checkLoans(Draft& draft);

std::vector<ResourceGroup> readResourceGroups(const Value& groups, const Member& member, bool isQueue,
                                              Draft& draft);

// Its name in Slurm, or that of an output of a transformation. Empty if it is neither.
std::string resourceNamed(const std::string& name, const Draft& draft);
// "; did you mean ...?" for such a name, or nothing.
std::string resourceHint(const std::string& name);
void warnOfForeignResource(const Value& at, const std::string& name, Draft& draft);
// One that is not negative.
Quantity readQuantity(const Value& value);
// In whole CPUs, devices or MiB.
Amount readAmount(const Value& value, const std::string& resource, Draft& draft);

// Text without an unexpanded ${VARIABLE}.
const std::string& readText(const Value& value);
// What Slurm allows as the name of a partition.
const std::string& readName(const Value& value);
// A list whose length is within bounds.
const std::vector<Value>& readList(const Value& value, std::size_t least, std::size_t most);

}  // namespace cohort
