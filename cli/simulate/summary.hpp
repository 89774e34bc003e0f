// The figures of a replay. Work is counted in one resource: GPUs, or CPUs where no job uses a GPU.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/simulate/replay.hpp"
#include "cli/trace/distribution.hpp"

namespace cohort {

struct Figures {
  std::string name;
  Count jobs = 0;
  Count stuck = 0;
  Distribution delay;     // From a job's submission to its last start.
  Distribution recorded;  // The same as it really was, if the trace tells.
  // How long a job that took quota back had been waiting within its queue's nominal quota.
  Distribution reclaim;
  Distribution denials;  // See denialsOf().
  Count preemptions = 0;
  double usefulHours = 0;
  double lostHours = 0;
  double ownHours = 0;  // These three as in `scohort report`.
  double borrowedHours = 0;
  double lentHours = 0;
  Amount capacity = 0;                // The cluster's, or a queue's nominal quota.
  std::optional<double> utilisation;  // Of `capacity`, over the summary's window.
  std::vector<double> domainsPerJob;  // For each level.

  // Means over equal parts of the window, and the part of the jobs delayed beyond each of kDelayMarks.
  std::vector<double> inUse;
  std::vector<double> waiting;
  std::vector<double> delayedBeyond;
  std::vector<double> recordedBeyond;
};

constexpr std::array<Time, 11> kDelayMarks{0, 10, 60, 300, 900, 3600, 10800, 21600, 43200, 86400, 259200};

struct Summary {
  std::string policy;
  std::string resource;
  Time opening = 0;  // See Trace::opening.
  Time window = 0;   // From there to the last submission, after which the cluster only empties.
  Time lastEnd = 0;
  std::vector<std::string> levels;
  std::vector<std::string> levelLabels;
  Figures overall;
  std::vector<Figures> queues;  // Those that have jobs or lend, by name.
};

Summary summarise(const Trace& trace, const std::vector<Node>& nodes, const Replayed& replayed);

inline std::string unitOf(const Summary& summary) { return summary.resource == kGpu ? "GPU" : "CPU"; }

// Lost work as a part of the useful work.
inline double lostFraction(const Figures& figures) {
  return figures.usefulHours > 0 ? figures.lostHours / figures.usefulHours : 0;
}

}  // namespace cohort
