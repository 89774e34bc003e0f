// One line on a terminal that rewrites itself, and is gone afterwards.
#pragma once

#include <string>

namespace cohort {

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // "LABEL: 40%"
  void show(std::string_view label, double done, double total);
  void clear();

 private:
  int shown_ = -1;
};

}  // namespace cohort
