// The two formats behind parseTrace(). Their jobs come in the file's order, with its own times.
#pragma once

#include <optional>
#include <span>

#include "cli/trace/trace.hpp"
#include "cli/trace/trace_fields.hpp"

namespace cohort {

// Each gives nothing if the lines are not in its format, and throws InputError at a bad line.
std::optional<Trace> parseSacct(const std::string& path, std::span<const TraceLine> lines);
std::optional<Trace> parseSwf(const std::string& path, std::span<const TraceLine> lines);

}  // namespace cohort
