#include "cli/trace/trace_fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ctime>
#include <system_error>
#include <unordered_map>

#include "base/input.hpp"
#include "base/text.hpp"

namespace cohort {
namespace {

std::optional<Amount> whole(std::optional<double> number, double unit, Amount most) {
  if (!number || *number < 0 || *number * unit > static_cast<double>(most)) return std::nullopt;
  return static_cast<Amount>(std::ceil(*number * unit));
}

// Seconds east of UTC, from what follows the time of day.
std::optional<Time> parseZone(std::string_view text) {
  if (text == "Z" || text == "UTC") return 0;
  std::tm zone{};
  const std::string copy(text);
  const char* rest = strptime(copy.c_str(), "%z", &zone);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  return zone.tm_gmtoff;
}

// mktime is slow, so it is asked once for each hour.
Time localSeconds(const std::tm& date) {
  thread_local std::unordered_map<Time, Time> offsets;
  std::tm copy = date;
  const Time asUtc = timegm(&copy);
  const auto [entry, isNew] = offsets.try_emplace(asUtc / 3600);
  copy.tm_isdst = -1;
  if (isNew) entry->second = asUtc - std::mktime(&copy);
  return asUtc - entry->second;
}

// Slurm lists a typed GRES under its plain name too, but only if the site accounts for both.
void addPlainGres(Resources& resources) {
  Resources plain;
  for (const auto& [name, amount] : resources) {
    if (const auto colon = name.find(':'); colon != std::string::npos) plain[name.substr(0, colon)] += amount;
  }
  resources.merge(plain);
}

}  // namespace

long forEachLine(std::string_view text, const VisitLine& visit, long firstNumber) {
  long number = firstNumber;
  for (; !text.empty(); ++number) {
    const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(text.begin(), end);
    if (!withoutPadding(line).empty()) visit({number, line});
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<std::size_t>(text.size(), text.starts_with("\r\n") ? 2 : 1));
  }
  return number;
}

void forEachLine(std::FILE* file, const std::string& path, const VisitLine& visit) {
  constexpr std::size_t kPiece = std::size_t{1} << 20;
  std::string text;
  for (long number = 1;;) {
    const std::size_t kept = text.size();
    if (kept > kPiece) throw InputError(path, number, "the line is longer than the limit of 1 MiB");
    text.resize(kept + kPiece);
    text.resize(kept + std::fread(&text[kept], 1, kPiece, file));
    if (std::ferror(file) != 0)
      throw InputError(path, number, "cannot read the file: " + std::generic_category().message(errno));
    if (number == 1) refuseBinary(path, text);
    const bool isLast = text.size() == kept;
    // The last byte may be the first half of a line's end.
    const std::size_t end =
        isLast ? text.size() : text.find_last_of("\r\n", text.size() - (text.ends_with('\r') ? 2 : 1)) + 1;
    number = forEachLine(std::string_view(text).substr(0, end), visit, number);
    if (isLast) return;
    text.erase(0, end);
  }
}

void refuseBinary(const std::string& path, std::string_view text) {
  if (text.starts_with("\x1f\x8b"))
    throw InputError(path, 1, "the file is compressed; pass it as --trace <(zcat FILE)");
  if (text.find('\0') != std::string::npos)
    throw InputError(path, 1, "the file is UTF-16 or binary; save it as UTF-8 text");
}

std::vector<std::string_view> splitAtAny(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = text.find_first_not_of(separators); begin != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, begin);
    pieces.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string_view withoutPadding(std::string_view text) {
  const auto isPlain = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (isPlain(text.front()) && isPlain(text.back()))) return text;
  for (std::size_t size = 0; size != text.size();) {
    size = text.size();
    for (const std::string_view blank : {" ", "\t", "\x1a", "\u00a0", "\u200b", "\ufeff"}) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::optional<double> parseDecimal(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<Amount> parseTraceCount(std::string_view text) {
  const bool kilo = text.ends_with('K');
  const auto number = parseDecimal(text.substr(0, text.size() - (kilo ? 1 : 0)));
  if (number && !kilo && *number != std::floor(*number)) return std::nullopt;
  return whole(number, kilo ? 1024 : 1, kMostAmount);
}

std::optional<Amount> parseTraceMemory(std::string_view text, Rounded rounded) {
  const auto power = text.empty() ? std::string_view::npos : std::string_view("KMGTP").find(text.back());
  if (power == std::string_view::npos) return whole(parseDecimal(text), 1, kMostAmount);
  text.remove_suffix(1);
  std::optional<double> number = parseDecimal(text);
  const bool hasSacctsDecimals = text.size() > 3 && text[text.size() - 3] == '.';
  if (number > 0 && hasSacctsDecimals && rounded == Rounded::ToLeast) *number -= 0.005;
  return whole(number, std::pow(1024.0, static_cast<double>(power) - 1), kMostAmount);
}

std::optional<Time> parseTraceSpan(std::string_view text) {
  // A bare number is minutes to sbatch, and seconds to whoever has converted the column.
  const auto seconds = text.find(':') == std::string_view::npos ? std::nullopt : parseDuration(text);
  return seconds <= kLongestTime ? seconds : std::nullopt;
}

std::optional<Time> parseTraceTime(std::string_view text) {
  if (const auto seconds = parseDecimal(text)) {
    const bool spreadsheetDays = *seconds < 1e6 && *seconds != std::floor(*seconds);
    return spreadsheetDays ? std::nullopt : whole(seconds, 1, kLongestTime);
  }
  const std::string copy(text);
  for (const char* format : {"%Y-%m-%dT%T", "%Y-%m-%d %T", "%Y/%m/%d %T", "%Y-%m-%dT%R", "%Y-%m-%d %R"}) {
    std::tm date{};
    const char* end = strptime(copy.c_str(), format, &date);
    if (end == nullptr || date.tm_year < 70) continue;
    std::string_view rest(end);
    if (rest.starts_with('.'))
      rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(".0123456789")));
    if (withoutPadding(rest).empty()) return localSeconds(date);
    if (const auto zone = parseZone(withoutPadding(rest))) return timegm(&date) - *zone;
  }
  return std::nullopt;
}

std::optional<Resources> parseTres(std::string_view text, Rounded rounded) {
  Resources resources;
  for (const auto item : splitAtAny(text, ", ")) {
    const auto equals = item.find('=');
    if (equals == std::string_view::npos) return std::nullopt;
    const std::string name = lowercase(item.substr(0, equals));
    const bool measured = name == "gres/gpumem" || name == "gres/gpuutil";
    if (name != "cpu" && name != "mem" && name != "node" && (!name.starts_with("gres/") || measured))
      continue;
    const auto value = item.substr(equals + 1);
    const auto amount = name == "mem" ? parseTraceMemory(value, rounded) : parseTraceCount(value);
    if (!amount) return std::nullopt;
    if (*amount > 0) resources[name == "mem" ? std::string(kMemory) : name] = *amount;
  }
  addPlainGres(resources);
  return resources;
}

}  // namespace cohort
