#include <array>

#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace cohort;  // NOLINT(google-build-using-namespace)
  constexpr auto kCommands = std::to_array<Command>({
      {"status", "Show each queue's quota and use (the default)", declareStatus},
      {"jobs", "List the jobs, in order of admission", declareJobs},
      {"why", "Explain why a job waits, or was preempted", declareWhy},
      {"report", "Show the hours owned, borrowed, lent and lost", declareReport},
      {"topology", "Draw the network and the use of each domain", declareTopology},
      {"init", "Write a first policy for this cluster", declareInit},
      {"check", "Validate a policy, topology or hwloc file", declareCheck},
      {"dump", "Print the cluster's state, for plan and simulate", declareDump},
      {"plan", "Show what a policy would start and preempt", declarePlan},
      {"diff", "Show what a change of policy would do", declareDiff},
      {"observed", "Sum up what Observe mode has found", declareObserved},
      {"simulate", "Replay a job trace under one or more policies", declareSimulate},
  });
  return dispatch(kCommands, {argv + 1, argv + argc});
}
