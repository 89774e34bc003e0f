// Who owns a site's hardware today, as far as its limits tell.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/init/node_kinds.hpp"
#include "cli/init/site_preemption.hpp"

namespace cohort {

// An account, a QOS, a partition, or everybody else.
struct Owner {
  // What it has of one kind of nodes.
  struct Part {
    Amount reach = 0;  // All that its partitions hold.
    Amount quota = 0;
    std::optional<Amount> limit;  // What Slurm lets it use.
  };

  std::string name;  // Empty for everybody else.
  std::string cohort;
  const Partition* partition = nullptr;
  std::set<std::string> classes;  // That its jobs can have, but for the scavengers. See SitePreemption.
  std::string limitHolder;        // The account or QOS with its GrpTRES, if it has one.
  std::string grpTres;
  std::string above;  // The nearest owner whose limit includes this one's jobs.
  std::vector<Part> parts;
};

struct Ownership {
  QueueBy queueBy = QueueBy::Partition;
  std::string root;                            // The cohort at the top.
  std::map<std::string, std::string> cohorts;  // The parents of the others.
  std::vector<Owner> owners;                   // Each comes before those above it.
  std::vector<Amount> unowned;                 // By kind.
};

// By account if one has a GrpTRES of the rationed resource, else by QOS if one that jobs name has, else by
// partition. Merges the kinds if a limit spans several.
Ownership ownershipOf(const SlurmConfig& config, const std::vector<const Partition*>& partitions,
                      const SitePreemption& preemption, NodeKinds& kinds);

}  // namespace cohort
