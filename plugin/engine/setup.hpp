// What the engine reads from files: the policy, the fabric and the hwloc descriptions.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "conf/machines.hpp"
#include "conf/policy_reader.hpp"
#include "plugin/slurm/cluster/controller.hpp"
#include "topology/fabric.hpp"

namespace cohort {

struct Setup {
  LoadedPolicy loaded;
  std::set<std::string, std::less<>> queues;
  Fabric fabric;
  Machines machines;
  bool isFallback = false;  // The files beside slurm.conf are not valid, and this is the last good policy.

  const Settings& settings() const { return loaded.policy.settings; }
};

// From the files beside slurm.conf. A valid policy is saved as the last good one. Throws InputError.
Setup readSetup(const slurm::Configuration& configuration);

// The same, except that it falls back on the last good policy: nobody may be there to mend the files.
Setup startingSetup(const slurm::Configuration& configuration);

}  // namespace cohort
