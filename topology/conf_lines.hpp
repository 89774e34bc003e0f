// The syntax that Slurm's .conf files share: Key=value pairs, comments, continued lines and Include.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.hpp"

namespace cohort {

struct Origin {
  std::string file;
  long line = 1;

  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(file, line, cause); }
  std::string warning(const std::string& text) const { return InputError(file, line, text).what(); }
};

struct ConfPair {
  std::string key;  // As written.
  std::string value;

  bool is(std::string_view name) const;  // In any case.
};

struct ConfLine {
  Origin origin;
  std::vector<ConfPair> pairs;  // At least one.

  const std::string* find(std::string_view key) const;
};

constexpr std::size_t kMostConfBytes = std::size_t{16} << 20;

// With the lines of included files in their place. Throws InputError.
std::vector<ConfLine> parseConfLines(const InputFile& file);

// The names of a host list in a file. Throws InputError.
std::vector<std::string> expandHostlistAt(const Origin& origin, std::string_view list);

}  // namespace cohort
