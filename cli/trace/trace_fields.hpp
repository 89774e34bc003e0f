// The lines and values of a trace. A parser of values gives nothing for text that it does not know.
#pragma once

#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/resources.hpp"

namespace cohort {

constexpr Time kLongestTime = Time{1} << 36;  // Two thousand years.

struct TraceLine {
  long number = 0;
  std::string_view text;
};

using VisitLine = std::function<void(const TraceLine&)>;

// Those that are not blank, whichever way they end. Returns the number of the line that would follow.
long forEachLine(std::string_view text, const VisitLine& visit, long firstNumber = 1);
// The same for a file of any size. Throws InputError.
void forEachLine(std::FILE* file, const std::string& path, const VisitLine& visit);
// Throws InputError unless a file that begins so is text.
void refuseBinary(const std::string& path, std::string_view text);

// sacct prints 64375M as 62.87G if it is asked to. Such a value stands for the middle of all that it could
// have been, or for the least, so that jobs that shared a node fit it again.
enum class Rounded : std::uint8_t { ToMiddle, ToLeast };

std::vector<std::string_view> splitAtAny(std::string_view text, std::string_view separators);
std::string_view withoutPadding(std::string_view text);

std::optional<double> parseDecimal(std::string_view text);
// A whole number, perhaps with Slurm's suffix K for 1024.
std::optional<Amount> parseTraceCount(std::string_view text);
// MiB, from a number with one of the suffixes K, M, G, T and P.
std::optional<Amount> parseTraceMemory(std::string_view text, Rounded rounded);
// [DAYS-]HH:MM:SS or MM:SS.
std::optional<Time> parseTraceSpan(std::string_view text);
// Unix seconds, or a date that begins with the year. Without a zone, it is local time.
std::optional<Time> parseTraceTime(std::string_view text);
// The CPUs, memory and GRES of a list such as "billing=8,cpu=8,gres/gpu=2,mem=32G,node=1", and "node".
std::optional<Resources> parseTres(std::string_view text, Rounded rounded);

}  // namespace cohort
