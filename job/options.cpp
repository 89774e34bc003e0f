#include "job/options.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace cohort {
namespace {

constexpr Count kMostSegmentNodes = 1'000'000;
constexpr std::size_t kLongestLevel = 317;  // That of a Kubernetes label's key.

bool isLevelName(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
  };
  return !name.empty() && name.size() <= kLongestLevel && std::ranges::all_of(name, allowed);
}

bool parseSegment(std::string_view text, TopologyRequest& request) {
  const std::size_t at = text.find('@');
  const std::string_view size = text.substr(0, at);
  const auto [end, error] = std::from_chars(size.begin(), size.end(), request.segmentSize);
  request.segmentLevel = at == std::string_view::npos ? "level0" : text.substr(at + 1);
  return error == std::errc() && end == size.end() && request.segmentSize >= 1 &&
         request.segmentSize <= kMostSegmentNodes && isLevelName(request.segmentLevel);
}

}  // namespace

JobOptions parseJobOptions(const JobOptionTexts& texts) {
  const auto refuse = [&](const std::string& cause) {
    return JobOptions{std::nullopt, texts.noBorrow, cause};
  };
  if (!texts.required && !texts.preferred && !texts.segment) return {std::nullopt, texts.noBorrow, ""};
  if (texts.required && texts.preferred)
    return refuse("--topology-required and --topology-preferred exclude each other");

  TopologyRequest request;
  if (const std::optional<std::string>& level = texts.required ? texts.required : texts.preferred) {
    request.mode = texts.required ? Mode::Required : Mode::Preferred;
    request.level = *level;
    const std::string option = texts.required ? "--topology-required" : "--topology-preferred";
    if (!isLevelName(*level)) return refuse(option + " takes the name of one level, such as node");
  }
  if (texts.segment && !parseSegment(*texts.segment, request)) {
    return refuse("--topology-segment takes NODES or NODES@LEVEL, with at least 1 node");
  }
  return {request, texts.noBorrow, ""};
}

JobOptions readJobOptions(std::span<const char* const> spankJobEnv) {
  JobOptionTexts texts;
  for (const char* text : spankJobEnv) {
    std::string_view entry = text != nullptr ? text : "";
    if (!entry.starts_with(kOptionPrefix)) continue;
    entry.remove_prefix(kOptionPrefix.size());
    const std::string_view name = entry.substr(0, entry.find('='));
    const std::string_view value = entry.substr(std::min(name.size() + 1, entry.size()));
    if (name == "no_borrow") texts.noBorrow = true;
    // So Slurm passes on an option that only an earlier part of a heterogeneous job has.
    if (value.empty() || value == "(null)") continue;
    if (name == "topology_required") texts.required = value;
    if (name == "topology_preferred") texts.preferred = value;
    if (name == "topology_segment") texts.segment = value;
  }
  return parseJobOptions(texts);
}

}  // namespace cohort
