// A file that the user has asked for. It is opened before the work, so that a wrong path costs no wait.
#pragma once

#include <fstream>
#include <string>
#include <vector>

namespace cohort {

class OutputFile {
 public:
  // An empty path stands for no file. Throws if it cannot be written, or is one of the inputs.
  OutputFile(std::string path, const std::vector<std::string>& inputs);

  explicit operator bool() const { return !path_.empty(); }
  std::ostream& stream() { return stream_; }
  // Throws if anything could not be written.
  void flush();

 private:
  std::string path_;
  std::ofstream stream_;
};

}  // namespace cohort
