// Keeps the history of policies and what Observe mode has found in StateSaveLocation, and publishes both for
// scohort. See conf/published.hpp.
#pragma once

#include <future>
#include <memory>

#include "conf/policy_history.hpp"
#include "plugin/engine/observer.hpp"
#include "plugin/engine/setup.hpp"

namespace cohort {

class Publisher {
 public:
  // Needs slurmctld's write lock on jobs. It is cheap while nothing changes. Faults of files are only logged.
  void follow(const std::shared_ptr<const Setup>& setup, Observer& observer, Time now);

  // Takes effect with the next follow().
  void publishUsage(const History& history);

 private:
  bool followPartitions(Time now);
  void adoptPolicy(Observer& observer, Time now);
  bool followObservation(const Observation& observation, Time now);
  void publish();

  std::shared_ptr<const Setup> setup_;
  bool inCharge_ = false;  // Only then are there partitions, and only then may it write.
  std::map<std::string, std::string> qosOfPartition_;
  Time partitionsReadAt_ = 0;

  std::string policiesItem_;
  std::string checksumItem_;
  std::string observationItem_;
  std::string usageItem_;
  std::size_t publishedSize_ = 0;
  Observation published_;
  Time observedAt_ = 0;
  std::future<void> saving_;
};

}  // namespace cohort
