#include "cli/inputs.hpp"

#include "topology/fabric_reader.hpp"

namespace cohort {

void Sources::declare(Options& options) {
  options.value("--policy", "FILE", policy, "Policy file or folder, not the cluster's own");
  options.value("--state", "FILE", state, "State from 'scohort dump', not the live one");
  options.value("--topology", "FILE", topology, "topology.conf or topology.yaml");
}

Inputs loadInputs(const Sources& sources, bool policyOptional) {
  Inputs inputs;
  if (sources.state.empty()) throw std::runtime_error("--state is required");
  if (!sources.policy.empty() || !policyOptional) {
    LoadedPolicy loaded = parsePolicy(readPolicyFiles(sources.policy));
    warn(loaded.warnings);
    inputs.policy = std::move(loaded.policy);
  }
  if (!sources.topology.empty()) {
    LoadedFabric loaded = readFabric(sources.topology);
    warn(loaded.warnings);
    inputs.fabric = std::move(loaded.fabric);
  }
  LoadedState loaded = readState(sources.state);
  warn(loaded.warnings);
  adoptCohorts(inputs.policy, loaded.qosOfPartition);
  inputs.state = std::move(loaded.state);
  return inputs;
}

}  // namespace cohort
