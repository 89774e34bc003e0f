#include "cli/output/output_file.hpp"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/text.hpp"

namespace cohort {

OutputFile::OutputFile(std::string path, const std::vector<std::string>& inputs) : path_(std::move(path)) {
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(input, path_, absent))
      throw std::runtime_error(quoted(path_) + " is an input, and is not overwritten");
  }
  if (*this) stream_.open(path_);
  flush();
}

void OutputFile::flush() {
  if (*this && !stream_.flush())
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
}

}  // namespace cohort
