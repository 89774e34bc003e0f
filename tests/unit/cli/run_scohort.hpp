// Runs scohort within the test, as a user types it.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <iterator>
#include <sstream>

#include "cli/command.hpp"

namespace cohort {

struct Printed {
  int status = 0;
  std::string out;
  std::string errors;

  // Standard output, or standard error if the command fails.
  std::string text() const { return status == 0 ? out : "failed: " + errors; }
};

inline Printed runScohort(const std::string& line) {
  constexpr auto kCommands = std::to_array<Command>({{"status", "", declareStatus},
                                                     {"jobs", "", declareJobs},
                                                     {"why", "", declareWhy},
                                                     {"report", "", declareReport},
                                                     {"check", "", declareCheck},
                                                     {"plan", "", declarePlan},
                                                     {"diff", "", declareDiff},
                                                     {"simulate", "", declareSimulate}});
  std::istringstream words(line);
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const int status = dispatch(kCommands, {std::istream_iterator<std::string>(words), {}});
  return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
}

}  // namespace cohort
