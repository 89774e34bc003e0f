#include "core/policy.hpp"

#include <algorithm>

namespace cohort {
namespace {

bool spells(std::string_view feature, std::string_view key, std::string_view value) {
  if (feature == value) return true;
  if (!feature.starts_with(key)) return false;
  feature.remove_prefix(key.size());
  return feature.empty() ? value == "true" : feature.front() == '=' && feature.substr(1) == value;
}

}  // namespace

bool matches(const Flavor& flavor, const std::vector<std::string>& features) {
  return std::ranges::all_of(flavor.nodeLabels, [&](const auto& label) {
    return std::ranges::any_of(
        features, [&](const std::string& feature) { return spells(feature, label.first, label.second); });
  });
}

void adoptCohorts(Policy& policy, const std::map<std::string, std::string>& qosOfPartition) {
  for (ClusterQueue& queue : policy.queues) {
    const auto qos = qosOfPartition.find(queue.name);
    if (queue.parent.empty() && qos != qosOfPartition.end()) queue.parent = qos->second;
  }
}

}  // namespace cohort
