// The text is a signature, the time, and a line for each queue with its name and its figures.
#include "conf/observation.hpp"

#include <fmt/core.h>

#include "base/fields.hpp"
#include "base/numbers.hpp"

namespace cohort {
namespace {

constexpr std::string_view kObservationSignature = "slurm-cohort observation 1";
constexpr std::size_t kMostObservationBytes = std::size_t{64} << 20;

}  // namespace

std::string observationText(const Observation& observation) {
  std::string text = fmt::format("{}\n{}\n", kObservationSignature, observation.since);
  for (const auto& [name, queue] : observation.queues) {
    text += name;
    for (const auto figure : kObservedFigures) text += fmt::format(" {}", queue.*figure);
    text += '\n';
  }
  return text;
}

Observation parseObservation(const InputFile& file) {
  std::string_view lines = file.text;
  if (takeField(lines, "\n") != kObservationSignature)
    throw InputError(file.path, 1, "this is no observation");
  long line = 2;
  const auto number = [&](std::string_view text) {
    const std::optional<Amount> value = parseNumber<Amount>(text);
    if (!value) throw InputError(file.path, line, "the line is damaged");
    return *value;
  };
  Observation observation{number(takeField(lines, "\n"))};
  for (++line; !lines.empty(); ++line) {
    std::string_view fields = takeField(lines, "\n");
    ObservedQueue& queue = observation.queues[std::string(takeField(fields, " "))];
    for (const auto figure : kObservedFigures) queue.*figure = number(takeField(fields, " "));
  }
  return observation;
}

Observation readObservation(const std::filesystem::path& path) {
  return parseObservation(readInput(path, kMostObservationBytes));
}

}  // namespace cohort
