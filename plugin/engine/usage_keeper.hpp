// Keeps the histories of queues, cohorts and users in StateSaveLocation, for the next controller in charge.
#pragma once

#include <filesystem>

#include "core/state.hpp"

namespace cohort {

// Neither function needs slurmctld's locks. What goes wrong is logged, and costs only the history.
class UsageKeeper {
 public:
  explicit UsageKeeper(const std::filesystem::path& stateFolder);

  // For a controller that takes charge. Empty if there is no file.
  History load();
  // Replaces the file in one step, unless it has this history already.
  void save(const History& history);

 private:
  std::filesystem::path path_;
  History saved_;
  bool isFailing_ = false;
};

}  // namespace cohort
