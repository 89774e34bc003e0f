// Short ways to write a policy.
#pragma once

#include <string>

#include "conf/policy_reader.hpp"

namespace cohort {

// Each manifest is three lines long, and its spec is on the second.
inline std::string manifest(const std::string& kind, const std::string& name, const std::string& spec = "") {
  return "{apiVersion: kueue.x-k8s.io/v1beta2, kind: " + kind + ", metadata: {name: " + name +
         "},\n spec: {" + spec + "}}\n---\n";
}

inline std::string settingsOf(const std::string& spec) {
  return "{apiVersion: slurm-cohort/v1, kind: Settings,\n spec: {" + spec + "}}\n---\n";
}

// One resource in one flavor, as in quota("nominalQuota: 8").
inline std::string quota(const std::string& fields, const std::string& resource = "gres/gpu",
                         const std::string& flavor = "a100") {
  return "resourceGroups: [{coveredResources: [" + resource + "], flavors: [{name: " + flavor +
         ", resources: [{name: " + resource + ", " + fields + "}]}]}]";
}

inline std::string a100() { return manifest("ResourceFlavor", "a100", "nodeLabels: {gpu: a100}"); }

inline LoadedPolicy policyOf(const std::string& text) { return parsePolicy({{"p.yaml", text}}); }

// The text of the InputError, or nothing.
template <typename Read>
std::string refusalOf(Read read) {
  try {
    read();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace cohort
