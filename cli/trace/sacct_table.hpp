// The table that sacct -P prints, or that a spreadsheet has saved again. It takes lines and gives rows, which
// differ where users have typed a line break.
#pragma once

#include <functional>

#include "cli/trace/sacct_layout.hpp"

namespace cohort {

class SacctTable {
 public:
  using Visit = std::function<void(const SacctRow&)>;

  // A row is valid during its visit. Rows that are hard to align come last, and steps not at all.
  SacctTable(const std::string& path, Visit onHeader, Visit onRow)
      : path_(path), onHeader_(std::move(onHeader)), onRow_(std::move(onRow)), row_(path) {}

  // Both throw InputError.
  void add(const TraceLine& line);
  // Returns warnings.
  std::vector<std::string> finish();

  bool hasHeader() const { return layout_.has_value(); }

 private:
  struct KeptLine {
    long number = 0;
    std::string text;
  };

  bool takeHeader(const TraceLine& line);
  bool takeRow(const TraceLine& line);
  void continueRow(const TraceLine& line);
  void giveUpRow();
  void reject(const TraceLine& line);
  void visitPutOffRows();
  void visit(long line, const SacctLayout::Fields& fields);

  std::string path_;
  Visit onHeader_;
  Visit onRow_;
  SacctRow row_;
  std::optional<SacctLayout> layout_;
  std::size_t titleLines_ = 0;
  KeptLine unfinished_;  // The lines of a row so far.
  std::vector<KeptLine> putOff_;
  std::string firstWarning_;
  long leftOut_ = 0;
};

}  // namespace cohort
