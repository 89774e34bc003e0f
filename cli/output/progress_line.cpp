#include "cli/output/progress_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "base/text.hpp"

namespace cohort {

void ProgressLine::show(std::string_view label, double done, double total) {
  static const bool kOnTerminal = isatty(STDERR_FILENO) != 0;
  const int percent = total > 0 ? static_cast<int>(100 * done / total) : 0;
  if (kOnTerminal && std::exchange(shown_, percent) != percent)
    std::cerr << fmt::format("\r{:.60}: {:3}%\033[K", printable(label), percent);
}

void ProgressLine::clear() {
  if (std::exchange(shown_, -1) >= 0) std::cerr << "\r\033[K";
}

}  // namespace cohort
