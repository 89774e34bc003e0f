#include "job/note.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/fields.hpp"
#include "job/options.hpp"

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

// Where the note begins, or the comment's size. Burst buffers append text that a user may have chosen, so it
// is the first signature.
std::size_t findNote(std::string_view comment) {
  const std::string opening = fmt::format(" {} ", kSignature);
  if (comment.starts_with(std::string_view(opening).substr(1))) return 0;
  const std::size_t at = comment.find(opening);
  return at != std::string_view::npos ? at + 1 : comment.size();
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
  request.segmentSize = 0;
  request.innerSegments.clear();
  for (std::size_t layers = 0; layers < kMostSegmentLayers && !text.empty(); ++layers) {
    std::string_view layer = takeField(text, ",");
    Count size = 0;
    readNumber(takeField(layer, "@"), size);
    if (size > 0) addSegmentLayer(request, size, unescaped(layer));
  }
}

std::string segmentText(const TopologyRequest& request) {
  std::string text = fmt::format("{}@{}", request.segmentSize, escaped(request.segmentLevel));
  for (const InnerSegment& each : request.innerSegments)
    text += fmt::format(",{}@{}", each.size, escaped(each.level));
  return text;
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

// Returns whether the key is known.
bool readField(std::string_view key, std::string_view value, JobNote& note) {
  bool known = false;
  const auto is = [&](std::string_view name) { return key == name && (known = true); };
  if (is("queue")) note.queue = unescaped(value);
  if (is("flavors")) readFlavors(value, note);
  if (is("priority")) readNumber(value, note.priority);
  if (is("topology")) readTopology(value, topologyOf(note));
  if (is("segment")) readSegment(value, topologyOf(note));
  if (is("borrow")) note.neverBorrows = value == "never";
  if (is("requeue")) note.wasRequeueable = value == "dropped";
  if (is("slurmsegment")) readNumber(value, note.slurmSegment);
  if (is("minnodes")) readNumber(value, note.minNodes);
  if (is("cpus")) readCpus(value, note.cpus);
  if (is("queued")) readNumber(value, note.firstSubmitTime);
  if (is("preempted")) readNumber(value, note.preemptions);
  if (is("at")) readNumber(value, note.preemptionTime);
  if (is("cause")) note.preemptionCause = unescaped(value);
  if (is("by")) readNumber(value, note.preemptedBy);
  if (is("for")) note.preemptedFor = unescaped(value);
  return known;
}

struct Comment {
  std::string before;  // Without the space that sets the note off.
  JobNote note;
  std::string behind;  // With the fields that are not known here: a later release's, or another writer's.
};

Comment parse(std::string_view text) {
  const std::size_t at = findNote(text);
  if (at == text.size()) return {.before = std::string(text)};
  Comment comment{.before = std::string(text.substr(0, at > 0 ? at - 1 : 0))};
  text.remove_prefix(at + kSignature.size());
  while (text.starts_with(' ')) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n", 1));
    if (word.find('=') == std::string_view::npos) break;
    std::string_view value = word.substr(1);
    const std::string_view key = takeField(value, "=");
    if (!readField(key, value, comment.note)) comment.behind += word;
    text.remove_prefix(word.size());
  }
  comment.behind += text;
  return comment;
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
  word("queue", escaped(note.queue));
  word("flavors", flavorsText(note.flavors));
  number("priority", note.priority);
  if (note.topology) word("topology", topologyText(*note.topology));
  if (note.topology && note.topology->segmentSize > 0) word("segment", segmentText(*note.topology));
  if (note.neverBorrows) word("borrow", "never");
  if (note.wasRequeueable) word("requeue", "dropped");
  number("slurmsegment", note.slurmSegment);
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

bool wasDisplaced(const JobNote& note) { return note.preemptionCause == "SpreadOverDomains"; }

JobNote readNote(std::string_view comment) { return parse(comment).note; }

std::string withNote(std::string_view comment, const JobNote& note) {
  const Comment old = parse(comment);
  const std::string fields = fieldsText(note);
  if (fields.empty())
    return old.before + old.behind.substr(old.before.empty() && !old.behind.empty() ? 1 : 0);
  return fmt::format("{}{}{}{}{}", old.before, old.before.empty() ? "" : " ", kSignature, fields, old.behind);
}

std::map<std::string, std::string> abbreviateFlavors(const std::map<std::string, std::string>& flavors) {
  const auto differs = [&](const auto& entry) { return entry.second != flavors.begin()->second; };
  if (flavors.empty() || std::ranges::any_of(flavors, differs)) return flavors;
  return {{"*", flavors.begin()->second}};
}

}  // namespace cohort
