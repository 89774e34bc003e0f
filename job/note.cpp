#include "job/note.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/fields.hpp"

namespace cohort {
namespace {

constexpr std::string_view kSignature = "cohort/1";

// Names are written with %XX for whatever would end a word or a list.
std::string escaped(std::string_view name) {
  std::string text;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    const bool special = byte <= ' ' || std::string_view("%,=|\x7f").find(c) != std::string_view::npos;
    text += special ? fmt::format("%{:02X}", byte) : std::string(1, c);
  }
  return text;
}

std::string unescaped(std::string_view text) {
  std::string name;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = text[at];
    if (byte == '%' && at + 2 < text.size()) {
      std::from_chars(&text[at + 1], &text[at + 1] + 2, byte, 16);
      at += 2;
    }
    name += static_cast<char>(byte);
  }
  return name;
}

// Where the note begins, or the comment's size.
std::size_t findNote(std::string_view comment) {
  const std::string opening = fmt::format(" {} ", kSignature);
  if (const std::size_t at = comment.rfind(opening); at != std::string_view::npos) return at + 1;
  return comment.starts_with(std::string_view(opening).substr(1)) ? 0 : comment.size();
}

void readFlavors(std::string_view list, JobNote& note) {
  while (!list.empty()) {
    std::string_view flavor = takeField(list, ",");
    const std::string_view resource =
        flavor.find('=') == std::string_view::npos ? "*" : takeField(flavor, "=");
    note.flavors[unescaped(resource)] = unescaped(flavor);
  }
}

template <typename Number>
void readNumber(std::string_view text, Number& number) {
  Amount value = 0;
  std::from_chars(text.begin(), text.end(), value);
  if (value >= -kMostAmount && value <= kMostAmount) number = static_cast<Number>(value);
}

TopologyRequest& topologyOf(JobNote& note) {
  return note.topology ? *note.topology : note.topology.emplace();
}

void readTopology(std::string_view text, TopologyRequest& request) {
  const std::string_view mode = takeField(text, ":");
  request.mode = mode == "required"    ? Mode::Required
                 : mode == "preferred" ? Mode::Preferred
                                       : Mode::Unconstrained;
  request.level = unescaped(text);
}

void readSegment(std::string_view text, TopologyRequest& request) {
  readNumber(takeField(text, "@"), request.segmentSize);
  request.segmentLevel = unescaped(text);
}

// "32x3,16" is three nodes with 32 and one with 16.
void readCpus(std::string_view list, std::vector<Amount>& cpus) {
  constexpr Count kMostNodes = 1'000'000;
  while (!list.empty()) {
    std::string_view run = takeField(list, ",");
    Amount amount = 0;
    Count nodes = 1;
    readNumber(takeField(run, "x"), amount);
    if (!run.empty()) readNumber(run, nodes);
    cpus.insert(cpus.end(), std::clamp<Count>(nodes, 0, kMostNodes - std::ssize(cpus)), amount);
  }
}

// A key that is not known here may be a later release's, and is skipped.
void readField(std::string_view key, std::string_view value, JobNote& note) {
  if (key == "flavors") readFlavors(value, note);
  if (key == "priority") readNumber(value, note.priority);
  if (key == "topology") readTopology(value, topologyOf(note));
  if (key == "segment") readSegment(value, topologyOf(note));
  if (key == "borrow") note.neverBorrows = value == "never";
  if (key == "minnodes") readNumber(value, note.minNodes);
  if (key == "cpus") readCpus(value, note.cpus);
  if (key == "queued") readNumber(value, note.firstSubmitTime);
  if (key == "preempted") readNumber(value, note.preemptions);
  if (key == "at") readNumber(value, note.preemptionTime);
  if (key == "cause") note.preemptionCause = unescaped(value);
  if (key == "by") readNumber(value, note.preemptedBy);
  if (key == "for") note.preemptedFor = unescaped(value);
}

std::string flavorsText(const std::map<std::string, std::string>& flavors) {
  std::string text;
  for (const auto& [resource, flavor] : flavors) {
    text += (text.empty() ? "" : ",") + (resource == "*" ? "" : escaped(resource) + "=") + escaped(flavor);
  }
  return text;
}

std::string topologyText(const TopologyRequest& request) {
  if (request.mode == Mode::Unconstrained) return "unconstrained";
  return (request.mode == Mode::Required ? "required:" : "preferred:") + escaped(request.level);
}

std::string cpusText(const std::vector<Amount>& cpus) {
  std::string text;
  for (auto run = cpus.begin(); run != cpus.end();) {
    const auto end = std::find_if(run, cpus.end(), [&](Amount amount) { return amount != *run; });
    text += fmt::format("{}{}{}", text.empty() ? "" : ",", *run,
                        end - run > 1 ? fmt::format("x{}", end - run) : "");
    run = end;
  }
  return text;
}

std::string fieldsText(const JobNote& note) {
  std::string text;
  const auto word = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) text += fmt::format(" {}={}", key, value);
  };
  const auto number = [&](std::string_view key, std::int64_t value) {
    if (value != 0) word(key, std::to_string(value));
  };
  word("flavors", flavorsText(note.flavors));
  number("priority", note.priority);
  if (note.topology) word("topology", topologyText(*note.topology));
  if (note.topology && note.topology->segmentSize > 0) {
    word("segment", fmt::format("{}@{}", note.topology->segmentSize, escaped(note.topology->segmentLevel)));
  }
  if (note.neverBorrows) word("borrow", "never");
  number("minnodes", note.minNodes);
  word("cpus", cpusText(note.cpus));
  number("queued", note.firstSubmitTime);
  number("preempted", note.preemptions);
  number("at", note.preemptionTime);
  word("cause", escaped(note.preemptionCause));
  number("by", note.preemptedBy);
  word("for", escaped(note.preemptedFor));
  return text;
}

}  // namespace

JobNote readNote(std::string_view comment) {
  JobNote note;
  for (std::string_view words = comment.substr(findNote(comment)); !words.empty();) {
    std::string_view value = takeField(words, " ");
    const std::string_view key = takeField(value, "=");
    readField(key, value, note);
  }
  return note;
}

std::string withNote(std::string_view comment, const JobNote& note) {
  const std::size_t at = findNote(comment);
  const std::string others(comment.substr(0, at > 0 && at < comment.size() ? at - 1 : at));
  const std::string fields = fieldsText(note);
  return fields.empty() ? others
                        : fmt::format("{}{}{}{}", others, others.empty() ? "" : " ", kSignature, fields);
}

std::map<std::string, std::string> abbreviateFlavors(const std::map<std::string, std::string>& flavors) {
  const auto differs = [&](const auto& entry) { return entry.second != flavors.begin()->second; };
  if (flavors.empty() || std::ranges::any_of(flavors, differs)) return flavors;
  return {{"*", flavors.begin()->second}};
}

}  // namespace cohort
