// Slurm expands and compresses. Each list is checked first, because on bad input Slurm's code logs, guesses,
// exhausts memory or ends the process.
#include "topology/hostlist.hpp"

#include <fmt/format.h>
#include <slurm/slurm.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <type_traits>

namespace cohort {
namespace {

constexpr std::size_t kMostPerBracket = 65'536;  // Slurm's own limit.
constexpr std::size_t kLongestName = 255;
constexpr std::size_t kMostDigits = 18;

// hostlist_t is a pointer in older releases and the struct itself in newer ones.
using SlurmHostlist = std::remove_pointer_t<decltype(slurm_hostlist_create(nullptr))>;
using Hostlist = std::unique_ptr<SlurmHostlist, decltype(&slurm_hostlist_destroy)>;

Hostlist create(const char* list) { return {slurm_hostlist_create(list), &slurm_hostlist_destroy}; }

[[noreturn]] void refuse(std::string_view entry, std::string_view cause) {
  constexpr std::size_t kShown = 60;
  throw std::invalid_argument(fmt::format("host list \"{}{}\": {}", entry.substr(0, kShown),
                                          entry.size() > kShown ? "..." : "", cause));
}

// Cuts at commas and blanks outside brackets.
std::vector<std::string_view> entriesOf(std::string_view list) {
  std::vector<std::string_view> entries;
  std::size_t begin = 0;
  bool inBrackets = false;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    const char c = at < list.size() ? list[at] : ',';
    if (c == '[' || c == ']') {
      if (inBrackets == (c == '[')) refuse(list.substr(begin), "the brackets do not match");
      inBrackets = !inBrackets;
    } else if (!inBrackets && (c == ',' || c == ' ' || c == '\t' || c == '\n')) {
      if (at > begin) entries.push_back(list.substr(begin, at - begin));
      begin = at + 1;
    } else if (static_cast<unsigned char>(c) < ' ' || static_cast<unsigned char>(c) > '~') {
      refuse(list.substr(begin, at - begin), "what follows is not a printable ASCII character");
    }
  }
  if (inBrackets) refuse(list.substr(begin), "the brackets do not match");
  return entries;
}

std::size_t numberOf(std::string_view digits, std::string_view entry) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || digits.size() > kMostDigits) {
    refuse(entry, "brackets hold numbers and ranges, such as [01-04,07]");
  }
  return number;
}

// How many numbers "01-04,07" stands for.
std::size_t countRanges(std::string_view ranges, std::string_view entry) {
  std::size_t count = 0;
  for (std::size_t begin = 0; begin <= ranges.size();) {
    const std::string_view range = ranges.substr(begin, ranges.find(',', begin) - begin);
    const std::size_t dash = range.find('-');
    const std::size_t low = numberOf(range.substr(0, dash), entry);
    const std::size_t high = dash == std::string_view::npos ? low : numberOf(range.substr(dash + 1), entry);
    if (high < low) refuse(entry, fmt::format("the range {} runs backwards", range));
    count += high - low + 1;
    if (count > kMostPerBracket)
      refuse(entry, fmt::format("more than {} numbers in brackets", kMostPerBracket));
    begin += range.size() + 1;
  }
  return count;
}

// How many names an entry stands for, or some number above kMostHosts.
std::size_t countNames(std::string_view entry) {
  std::size_t count = 1;
  std::size_t length = entry.size();
  for (auto open = entry.find('['); open != std::string_view::npos; open = entry.find('[', open + 1)) {
    const std::string_view ranges = entry.substr(open + 1, entry.find(']', open) - open - 1);
    count = std::min(count * countRanges(ranges, entry), kMostHosts + 1);
    length -= ranges.size();
  }
  if (length > kLongestName) refuse(entry, fmt::format("a name is longer than {} characters", kLongestName));
  return count;
}

void expandEntry(std::string_view entry, std::vector<std::string>& names) {
  if (entry.find('[') == std::string_view::npos) {
    names.emplace_back(entry);
    return;
  }
  const Hostlist hosts = create(std::string(entry).c_str());
  if (!hosts) {
    refuse(entry, entry.ends_with(']') ? "Slurm cannot expand it"
                                       : "this release of Slurm allows no text after the last bracket");
  }
  using Name = std::unique_ptr<char, decltype(&std::free)>;
  while (const Name name{slurm_hostlist_shift(hosts.get()), &std::free}) names.emplace_back(name.get());
}

}  // namespace

std::vector<std::string> expandHostlist(std::string_view list) {
  const std::vector<std::string_view> entries = entriesOf(list);
  std::size_t count = 0;
  for (const std::string_view entry : entries) {
    count += countNames(entry);
    if (count > kMostHosts) refuse(list, fmt::format("more than the limit of {} names", kMostHosts));
  }
  std::vector<std::string> names;
  names.reserve(count);
  for (const std::string_view entry : entries) expandEntry(entry, names);
  return names;
}

std::string compressHostlist(std::span<const std::string> names) {
  const Hostlist hosts = create(nullptr);
  std::size_t mostBytes = 1;
  for (const std::string& name : names) {
    slurm_hostlist_push_host(hosts.get(), name.c_str());
    mostBytes += name.size() + 3;  // A comma and two brackets.
  }
  slurm_hostlist_uniq(hosts.get());
  std::string list(mostBytes, '\0');
  slurm_hostlist_ranged_string(hosts.get(), list.size(), list.data());
  list.resize(list.find('\0'));
  return list;
}

}  // namespace cohort
