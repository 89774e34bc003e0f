// What a simulation writes for programs and browsers.
#pragma once

#include <ostream>
#include <span>
#include <string>

#include "cli/simulate/summary.hpp"

namespace cohort {

void printSimulationJson(const Trace& trace, std::span<const Summary> summaries);

// One JSON line for each run. `policy` is added to each line unless it is empty.
void writeRunLog(std::ostream& out, const Trace& trace, const std::vector<Node>& nodes,
                 const Replayed& replayed, std::string_view policy);

// One page that needs no network. `chartJs` is the text of Chart.js 3 or 4.
std::string simulationPage(const Trace& trace, std::string_view traceName, std::span<const Summary> summaries,
                           std::string_view chartJs);

}  // namespace cohort
