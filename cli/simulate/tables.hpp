// The summaries as tables for people, shared by the terminal and the HTML report.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/simulate/summary.hpp"

namespace cohort {

using TextRows = std::vector<std::vector<std::string>>;  // The header first.

std::string describeTrace(const Trace& trace);
// A column for each policy, after one for what really happened if the trace tells.
TextRows comparisonRows(std::span<const Summary> summaries);
// A row for each queue.
TextRows queueRows(const Summary& summary);
TextRows hourRows(const Summary& summary);

std::string simulationText(const Trace& trace, std::span<const Summary> summaries);

}  // namespace cohort
