#include "core/quota/tariff.hpp"

namespace cohort::core {

Tariff::Tariff(const Policy& policy, Names& resources) {
  const auto ratesIn = [&](std::map<ResourceId, Rates>& table, std::string_view name) -> Rates& {
    const ResourceId resource = resources.add(name);
    return table.try_emplace(resource, Rates{{resource, 1}}).first->second;
  };
  // A typed GRES also counts under its plain name, and leaves that too when it is replaced.
  std::map<ResourceId, Rates> inputs;
  for (const Transformation& each : policy.transformations) {
    if (const std::size_t colon = each.input.find(':'); each.replacesInput && colon != std::string::npos)
      ratesIn(inputs, each.input.substr(0, colon))[resources.add(each.input)] = -1;
  }
  rates_ = inputs;
  for (const Transformation& each : policy.transformations) {
    if (each.replacesInput) ratesIn(rates_, each.input).clear();
  }
  for (const Transformation& each : policy.transformations) {
    for (const auto& [output, rate] : each.outputs) {
      outputs_.push_back(resources.add(output));
      for (const auto& [held, part] : ratesIn(inputs, each.input))
        ratesIn(rates_, output)[held] += part * rate;
    }
  }
}

bool Tariff::charges(ResourceId resource, ResourceId input) const {
  const auto rates = rates_.find(resource);
  if (rates == rates_.end()) return resource == input;
  const auto rate = rates->second.find(input);
  return rate != rates->second.end() && rate->second > 0;
}

}  // namespace cohort::core
