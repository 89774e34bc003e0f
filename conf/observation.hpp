// What a policy in Observe mode would have done otherwise than Slurm did.
#pragma once

#include <array>
#include <map>
#include <string>

#include "base/input.hpp"
#include "base/resources.hpp"

namespace cohort {

constexpr const char* kObservationFile = "cohort_observation";  // In StateSaveLocation.

struct ObservedQueue {
  std::int64_t sooner = 0;  // Jobs that would have started sooner.
  Time soonerSeconds = 0;   // By how much, in all.
  std::int64_t later = 0;   // Jobs that Slurm started, and that the policy would have kept waiting.
  std::int64_t victims = 0;
  Amount lostGpuSeconds = 0;
  Amount lostCpuSeconds = 0;

  bool operator==(const ObservedQueue&) const = default;
};

inline constexpr std::array kObservedFigures{&ObservedQueue::sooner,         &ObservedQueue::soonerSeconds,
                                             &ObservedQueue::later,          &ObservedQueue::victims,
                                             &ObservedQueue::lostGpuSeconds, &ObservedQueue::lostCpuSeconds};

struct Observation {
  Time since = 0;  // When the policy came into force.
  std::map<std::string, ObservedQueue> queues;

  bool operator==(const Observation&) const = default;
};

std::string observationText(const Observation& observation);
// Both throw InputError.
Observation parseObservation(const InputFile& file);
Observation readObservation(const std::filesystem::path& path);

}  // namespace cohort
