// The summaries as tables for people, shared by the terminal and the HTML report.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/simulate/summary.hpp"

namespace cohort {

using TextRows = std::vector<std::vector<std::string>>;  // The header first.

std::string describeTrace(const Trace& trace);
// A column for each policy.
TextRows comparisonRows(std::span<const Summary> summaries);
// A row for each queue.
TextRows queueRows(const Summary& summary);

std::string simulationText(const Trace& trace, std::span<const Summary> summaries);

// Its two largest units, such as 45s, 37m13s or 2d04h.
std::string briefSpan(double seconds);

}  // namespace cohort
