#include "job/options.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/fields.hpp"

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

// Returns what is wrong, if anything.
std::string parseSegments(std::string_view text, TopologyRequest& request) {
  if (static_cast<std::size_t>(std::ranges::count(text, ',')) >= kMostSegmentLayers)
    return "--topology-segment takes at most three layers";
  Count outer = 0;
  for (bool isLast = false; !isLast;) {
    isLast = text.find(',') == std::string_view::npos;
    std::string_view level = takeField(text, ",");
    const bool namesLevel = level.find('@') != std::string_view::npos;
    const std::string_view digits = takeField(level, "@");
    Count size = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size);
    if (error != std::errc() || end != digits.end() || size < 1 || size > kMostSegmentNodes ||
        (namesLevel && !isLevelName(level))) {
      return "--topology-segment takes NODES or NODES@LEVEL, with at least 1 node, or layers such as "
             "8@block,4@rack";
    }
    if (!namesLevel && !isLast)
      return "--topology-segment needs the level of each outer layer, as in 8@block,4@rack";
    if (outer % size != 0) {
      return "--topology-segment: " + std::to_string(size) + " does not divide " + std::to_string(outer) +
             "; the coarsest layer comes first";
    }
    addSegmentLayer(request, outer = size, std::string(namesLevel ? level : "level0"));
  }
  return "";
}

}  // namespace

void addSegmentLayer(TopologyRequest& request, Count size, std::string level) {
  if (request.segmentSize > 0) return request.innerSegments.push_back({size, std::move(level)});
  request.segmentSize = size;
  request.segmentLevel = std::move(level);
}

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
  if (const std::string flaw = texts.segment ? parseSegments(*texts.segment, request) : ""; !flaw.empty())
    return refuse(flaw);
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
