#include "cli/output/words.hpp"

#include <fmt/format.h>
#include <langinfo.h>
#include <pwd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cmath>
#include <ctime>
#include <iostream>
#include <set>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "topology/hostlist.hpp"

namespace cohort {

std::string nodeList(const std::vector<NodeId>& ids, const std::vector<Node>& nodes) {
  std::vector<std::string> names;
  names.reserve(ids.size());
  for (const NodeId id : ids) names.push_back(nodes[id].name);
  return compressHostlist(names);
}

std::vector<NodeId> nodesOf(const std::vector<Holding>& holdings) {
  std::vector<NodeId> ids;
  ids.reserve(holdings.size());
  for (const Holding& holding : holdings) ids.push_back(holding.node);
  return ids;
}

std::string flavorList(const std::map<std::string, std::string>& flavorOfResource) {
  std::set<std::string_view> flavors;
  for (const auto& entry : flavorOfResource) flavors.insert(entry.second);
  return fmt::to_string(fmt::join(flavors, ","));
}

std::string tresList(const Resources& resources) {
  std::vector<std::string> parts;
  for (const auto& [name, amount] : resources) {
    if (amount == 0) continue;
    const auto place =
        name == kMemory ? parts.begin() + (amountOf(resources, kCpu) > 0 ? 1 : 0) : parts.end();
    parts.insert(place, fmt::format("{}={}", name == kMemory ? "mem" : name, formatAmount(name, amount)));
  }
  return fmt::to_string(fmt::join(parts, ","));
}

std::string reasonText(const Wait& wait) {
  return fmt::format("{}{}{}", codeOf(wait.reason), wait.message.empty() ? "" : ": ", wait.message);
}

std::string timeText(Time time) {
  const char* chosen = std::getenv("SLURM_TIME_FORMAT");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view style = chosen != nullptr ? chosen : "";
  const char* format = style == "relative" ? "%-d %b %H:%M" : "%FT%T";
  if (style.find('%') != std::string_view::npos) format = chosen;
  std::tm local{};
  std::array<char, 256> text{};
  const auto seconds = static_cast<std::time_t>(time);
  if (localtime_r(&seconds, &local) == nullptr) return "Unknown";
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

std::string briefSpan(double seconds) {
  const Time whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d{:02}h", whole / 86400, whole / 3600 % 24);
}

std::string briefHours(double hours) {
  return fmt::format("{:.{}f}", hours, hours >= 100 || hours == std::floor(hours) ? 0 : hours < 1 ? 2 : 1);
}

std::string few(const std::vector<std::string>& items, std::size_t most) {
  const auto shown = static_cast<std::ptrdiff_t>(std::min(items.size(), most));
  return fmt::format("{}{}", fmt::join(items.begin(), items.begin() + shown, ", "),
                     items.size() > most ? fmt::format(" and {} more", items.size() - most) : "");
}

bool isInList(std::string_view list, std::string_view item) {
  while (!list.empty()) {
    if (takeField(list, ",") == item) return true;
  }
  return false;
}

void addToList(std::string& list, std::string_view item) {
  if (!isInList(list, item)) list.append(list.empty() ? "" : ",").append(item);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

const std::string& userName(std::uint32_t uid) {
  static std::map<std::uint32_t, std::string> names;  // A lookup may cross the network.
  const auto [entry, isNew] = names.try_emplace(uid);
  if (isNew) {
    const passwd* user = getpwuid(uid);
    entry->second = user != nullptr ? user->pw_name : fmt::to_string(uid);
  }
  return entry->second;
}

bool isAmongResources(std::string_view resource, const std::vector<std::string>& names) {
  return names.empty() || std::ranges::any_of(names, [&](const std::string& name) {
           return name == resource || "gres/" + name == resource || (name == "mem" && resource == kMemory);
         });
}

bool showsUnicode() {
  static const bool kShows =
      std::setlocale(LC_CTYPE, "") != nullptr && std::string_view(nl_langinfo(CODESET)) == "UTF-8";
  return kShows;
}

Glyphs glyphs() {
  return showsUnicode() ? Glyphs{"├─", "└─", "│ ", "█", "▓", "░", "·", "×"}
                        : Glyphs{"|-", "`-", "| ", "#", "+", "-", ".", "x"};
}

std::size_t terminalWidth() {
  static const std::size_t kWidth = []() -> std::size_t {
    if (isatty(STDOUT_FILENO) == 0) return 0;
    const char* columns = std::getenv("COLUMNS");  // NOLINT(concurrency-mt-unsafe)
    if (const long width = columns != nullptr ? std::strtol(columns, nullptr, 10) : 0; width > 0)
      return width;
    winsize size{};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  }();
  return kWidth;
}

std::vector<std::string_view> wrapped(std::string_view text, std::size_t width) {
  std::vector<std::string_view> lines;
  while (text.size() > width) {
    std::size_t end = text.rfind(' ', width);
    if (end == std::string_view::npos)
      end = std::min(text.rfind(',', width - 1), text.find_first_of(" ,", width));
    if (end == std::string_view::npos) break;
    lines.push_back(text.substr(0, text[end] == ',' ? end + 1 : end));
    text.remove_prefix(end + 1);
  }
  lines.push_back(text);
  return lines;
}

void printWrapped(std::string_view lead, std::string_view text) {
  const std::string safe = printable(text);
  const std::size_t room = terminalWidth() > lead.size() + 20 ? terminalWidth() - lead.size() : SIZE_MAX;
  std::string indent = printable(lead);
  for (const std::string_view line : wrapped(safe, room)) {
    std::cout << indent << line << '\n';
    indent.assign(lead.size(), ' ');
  }
}

}  // namespace cohort
