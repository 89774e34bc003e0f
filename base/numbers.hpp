// Numbers in text.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace cohort {

// Nothing unless all of the text is one number that fits. `base` may follow for whole numbers.
template <typename Number>
std::optional<Number> parseNumber(std::string_view text, auto... base) {
  Number number{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number, base...);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

}  // namespace cohort
