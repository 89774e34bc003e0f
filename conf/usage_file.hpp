// The histories of queues, cohorts and users as text, for slurmctld to keep and to publish.
#pragma once

#include <string>

#include "base/input.hpp"
#include "core/state.hpp"

namespace cohort {

constexpr const char* kUsageFile = "cohort_usage";  // In StateSaveLocation.

// A line with a signature, the format's version and a checksum; then the `history` of a state file.
std::string usageText(const History& history);

// Throws InputError if the text is damaged or of another version.
History parseUsage(const InputFile& file);

}  // namespace cohort
