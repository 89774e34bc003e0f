#include "conf/manifests/times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "conf/manifests/manifests.hpp"

namespace cohort {
namespace {

constexpr std::string_view kDigits = "0123456789.";
constexpr double kLongestSpan = 100 * 365 * 86400.0;
constexpr auto kGoUnits =
    std::to_array<Word<double>>({{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}});

std::optional<Time> parseGoDuration(std::string_view text) {
  if (text == "0") return 0;
  double seconds = 0;
  do {
    const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
    text.remove_prefix(digits.size());
    const std::string_view letters = text.substr(0, text.find_first_of(kDigits));
    text.remove_prefix(letters.size());
    const std::optional<double> number = parseNumber<double>(digits);
    const auto* const unit = std::ranges::find(kGoUnits, letters, &Word<double>::name);
    if (!number || unit == kGoUnits.end()) return std::nullopt;
    seconds += *number * unit->value;
  } while (!text.empty());
  return static_cast<Time>(std::ceil(std::min(seconds, kLongestSpan)));
}

// Takes what fits the format off the front of the text.
bool take(const char*& text, const char* format, std::tm& fields) {
  std::tm more = fields;
  const char* const rest = strptime(text, format, &more);
  if (rest == nullptr) return false;
  text = rest;
  fields = more;
  return true;
}

std::optional<Time> parseTimestamp(const std::string& whole) {
  std::tm fields{};
  const char* text = whole.c_str();
  if (!take(text, "%Y-%m-%d", fields) || fields.tm_year < 70) return std::nullopt;
  const bool hasClock = take(text, "T%H:%M", fields) || take(text, " %H:%M", fields);
  if (hasClock && take(text, ":%S", fields) && *text == '.') {
    while (*text == '.' || (*text >= '0' && *text <= '9')) ++text;
  }
  const bool hasZone = hasClock && *text != '\0' && take(text, "%z", fields);
  if (text != whole.c_str() + whole.size()) return std::nullopt;

  std::tm normal = fields;
  const Time asUtc = timegm(&normal);
  if (normal.tm_mon != fields.tm_mon) return std::nullopt;  // Such as February 30.
  fields.tm_isdst = -1;
  return hasZone ? asUtc - fields.tm_gmtoff : std::mktime(&fields);
}

Time need(std::optional<Time> time, const Value& value, std::string_view form) {
  if (!time) value.fail(fmt::format("'{}' must be {}, but is {}", value.key, form, quoted(value.scalar)));
  return *time;
}

}  // namespace

Time readDuration(const Value& value) {
  return need(parseDuration(readText(value)), value,
              "minutes, minutes:seconds or [days-]hours:minutes:seconds");
}

Time readDurationOrUnlimited(const Value& value) {
  const std::string word = lowercase(readText(value));
  return word == "unlimited" || word == "infinite" ? kNever : readDuration(value);
}

Time readGoDuration(const Value& value) {
  return need(parseGoDuration(readText(value)), value,
              "hours, minutes and seconds such as 168h, 5m or 1h30m");
}

Time readTimestamp(const Value& value) {
  return need(parseTimestamp(readText(value)), value,
              "a time such as 2027-01-18, 2027-01-18T09:00 or 2027-01-18T09:00:00Z");
}

std::string timestampText(Time time) {
  const std::time_t seconds = time;
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &fields))};
}

}  // namespace cohort
