// What a replay comes to, in a few sentences.
#pragma once

#include <span>

#include "cli/simulate/summary.hpp"

namespace cohort {

struct Conclusions {
  std::string heading;
  std::vector<std::string> sentences;
};

// Of each further policy against the first. Of a lone one against the trace's own waits, if it has them.
std::vector<Conclusions> findingsOf(std::span<const Summary> summaries);

}  // namespace cohort
