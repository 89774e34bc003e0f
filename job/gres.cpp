#include "job/gres.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <vector>

#include "base/fields.hpp"

namespace cohort {
namespace {

struct Entry {
  std::string name;
  std::string type;
  Amount count = 0;
};

// "4", "2K", "2KiB" or, in powers of ten, "2KB". A type may begin with a digit too, as "1g.5gb" does.
std::optional<Amount> parseCount(std::string_view text) {
  Amount count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || count < 0) return std::nullopt;
  if (end == text.end()) return std::min(count, kMostAmount);
  std::string suffix(end, text.end());
  for (char& letter : suffix) letter = static_cast<char>(std::tolower(letter & 0x7f));
  const std::size_t prefix = std::string_view("kmgtp").find(suffix.front());
  const std::string unit = suffix.substr(1);
  if (prefix == std::string_view::npos || (!unit.empty() && unit != "b" && unit != "ib")) return std::nullopt;
  for (std::size_t power = 0; power <= prefix; ++power) count = times(count, unit == "b" ? 1000 : 1024);
  return count;
}

std::vector<Entry> entriesOf(std::string_view tres) {
  std::vector<Entry> entries;
  while (!tres.empty()) {
    std::string_view entry = takeField(tres, ",");
    if (entry.starts_with("gres:") || entry.starts_with("gres/")) takeField(entry, ":/");
    const std::string name(takeField(entry, ":="));
    // Recent releases note CPUs and licences among a task's TRES.
    if (name.empty() || name == kCpu || name == "mem" || name.find('/') != std::string::npos) continue;
    const bool isTyped = !parseCount(entry);
    const std::string type(isTyped ? takeField(entry, ":=") : "");
    entries.push_back({name, type, parseCount(entry).value_or(1)});
  }
  return entries;
}

Resources totalOf(const std::vector<Entry>& entries) {
  Resources total;
  for (const auto& [name, type, count] : entries) {
    if (count == 0) continue;
    const auto add = [&, count = count](Amount& sum) { sum = std::min(sum + count, kMostAmount); };
    add(total["gres/" + name]);
    if (!type.empty()) add(total[std::string("gres/").append(name).append(":").append(type)]);
  }
  return total;
}

}  // namespace

Resources parseGres(std::string_view tres) { return totalOf(entriesOf(tres)); }

Resources parseGresRequest(std::string_view tres) {
  std::vector<Entry> entries;
  for (const Entry& entry : entriesOf(tres)) {
    std::erase_if(entries,
                  [&](const Entry& old) { return old.name == entry.name && old.type == entry.type; });
    entries.push_back(entry);
  }
  return totalOf(entries);
}

}  // namespace cohort
