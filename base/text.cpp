#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <locale>
#include <numeric>
#include <utility>
#include <vector>

#include "base/numbers.hpp"

namespace cohort {
namespace {

constexpr Time kMinute = 60;
constexpr Time kHour = 60 * kMinute;
constexpr Time kDay = 24 * kHour;

std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

// The bytes of the first letter, or 0 if it is a control character or not UTF-8. The facet needs no locale.
std::size_t printableLetter(std::string_view text) {
  using Utf8 = std::codecvt<char32_t, char, std::mbstate_t>;
  std::mbstate_t state{};
  char32_t letter = 0;
  char32_t* written = nullptr;
  const char* end = text.data();
  std::use_facet<Utf8>(std::locale::classic())
      .in(state, text.begin(), text.end(), end, &letter, &letter + 1, written);
  const bool isControl = letter < ' ' || (letter >= 0x7f && letter < 0xa0);
  const bool isSurrogate = letter >= 0xd800 && letter <= 0xdfff;  // GCC 12 lets these pass.
  return isControl || isSurrogate ? 0 : end - text.data();
}

// The numbers of "1:02:03", or none if it is anything else.
std::vector<Time> clockParts(std::string_view text) {
  std::vector<Time> parts;
  while (true) {
    const std::string_view part = text.substr(0, text.find(':'));
    const auto number = parseNumber<std::uint32_t>(part);
    if (!number) return {};
    parts.push_back(*number);
    if (part.size() == text.size()) return parts;
    text.remove_prefix(part.size() + 1);
  }
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(text);
  std::string shown;
  while (!text.empty()) {
    const std::size_t size = printableLetter(text);
    size > 0 ? shown += text.substr(0, size)
             : shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return shown;
}

std::string didYouMean(std::string_view word, std::span<const std::string_view> names) {
  if (word.size() > 64) return "";
  const std::string lower = lowercase(word);
  std::string_view best;
  std::size_t least = std::min<std::size_t>(3, (word.size() + 1) / 3) + 1;
  for (const std::string_view name : names) {
    const std::size_t distance = editDistance(lower, lowercase(name));
    if (distance < least) std::tie(least, best) = std::pair(distance, name);
  }
  return best.empty() ? "" : fmt::format("; did you mean {}?", quoted(best));
}

std::optional<Time> parseDuration(std::string_view text) {
  const std::size_t dash = text.find('-');
  const bool hasDays = dash != std::string_view::npos;
  const std::vector<Time> days = hasDays ? clockParts(text.substr(0, dash)) : std::vector<Time>{0};
  std::vector<Time> clock = clockParts(hasDays ? text.substr(dash + 1) : text);
  if (days.size() != 1 || clock.empty() || clock.size() > 3) return std::nullopt;
  if (!hasDays && clock.size() < 3) clock.insert(clock.begin(), 0);
  clock.resize(3);
  return days[0] * kDay + clock[0] * kHour + clock[1] * kMinute + clock[2];
}

std::string formatDuration(Time seconds) {
  if (seconds >= kNever) return "UNLIMITED";
  seconds = std::max<Time>(seconds, 0);
  const Time hours = seconds % kDay / kHour;
  const Time minutes = seconds % kHour / kMinute;
  if (seconds >= kDay)
    return fmt::format("{}-{:02}:{:02}:{:02}", seconds / kDay, hours, minutes, seconds % 60);
  if (hours > 0) return fmt::format("{}:{:02}:{:02}", hours, minutes, seconds % 60);
  return fmt::format("{}:{:02}", minutes, seconds % 60);
}

std::string formatAmount(std::string_view resource, Amount amount) {
  if (amount >= kMostAmount) return "UNLIMITED";
  if (resource != kMemory || amount == 0) return fmt::to_string(amount);
  auto size = static_cast<double>(amount);
  std::string_view units = "MGTPE";
  for (; size >= 1024; units.remove_prefix(1)) size /= 1024;
  return fmt::format("{:.4g}{}", size, units[0]);
}

}  // namespace cohort
