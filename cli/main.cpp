#include <array>

#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace cohort;  // NOLINT(google-build-using-namespace)
  constexpr auto kCommands = std::to_array<Command>({
      {"plan", "Show what a policy would start and preempt", declarePlan},
      {"simulate", "Replay a job trace under one or more policies", declareSimulate},
  });
  return dispatch(kCommands, {argv + 1, argv + argc});
}
