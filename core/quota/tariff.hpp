// What a job is charged for the resources that it holds: those very resources, unless the Configuration
// transforms them.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/names.hpp"
#include "core/policy.hpp"

namespace cohort::core {

class Tariff {
 public:
  Tariff(const Policy& policy, Names& resources);

  // `held` gives the job's amount of any resource.
  template <typename Held>
  Amount charge(ResourceId resource, Held held) const {
    const auto rates = rates_.find(resource);
    if (rates == rates_.end()) return held(resource);
    double sum = 0;
    for (const auto& [input, rate] : rates->second) sum += rate * static_cast<double>(held(input));
    return static_cast<Amount>(std::clamp(std::ceil(sum - kRounding), 0.0, static_cast<double>(kMostAmount)));
  }
  // Whether holding the input adds to the charge in the resource.
  bool charges(ResourceId resource, ResourceId input) const;
  // The resources that a job may be charged although it does not ask for them.
  const std::vector<ResourceId>& outputs() const { return outputs_; }

 private:
  static constexpr double kRounding = 1e-6;
  using Rates = std::map<ResourceId, double>;  // For each unit that is held.

  std::map<ResourceId, Rates> rates_;  // Of the resources that are not charged as they are held.
  std::vector<ResourceId> outputs_;
};

}  // namespace cohort::core
