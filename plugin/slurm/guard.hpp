// The wall between C and C++.
#pragma once

#include <exception>

#include "plugin/slurm/internals.hpp"

namespace cohort::slurm {

// Whether the hooks may be called: between hooks::start() and hooks::stop().
bool engineRuns();

// Runs the action if the engine does. Returns whether it ran to its end.
template <class Action>
bool guarded(const char* what, Action action) noexcept {
  try {
    if (!engineRuns()) return false;
    action();
    return true;
  } catch (const std::exception& failure) {
    error("cohort: %s failed: %s", what, failure.what());
  } catch (...) {
    error("cohort: %s failed", what);
  }
  return false;
}

}  // namespace cohort::slurm
