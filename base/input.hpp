// What all readers of users' files share.
#pragma once

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace cohort {

// what() is "FILE:LINE: cause".
class InputError : public std::runtime_error {
 public:
  InputError(const std::string& file, long line, const std::string& cause)
      : std::runtime_error(file + ":" + std::to_string(line) + ": " + cause) {}
};

struct InputFile {
  std::string path;
  std::string text;
};

// The file without any byte-order mark of UTF-8. Throws InputError if it cannot be read or is too large.
InputFile readInput(const std::filesystem::path& path, std::size_t mostBytes);

}  // namespace cohort
