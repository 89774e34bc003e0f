// Takes Slurm's short texts apart.
#pragma once

#include <algorithm>
#include <string_view>

namespace cohort {

// The text before the first of these separators. It is removed from `text`, together with the separator.
inline std::string_view takeField(std::string_view& text, std::string_view separators) {
  const std::string_view field = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

}  // namespace cohort
