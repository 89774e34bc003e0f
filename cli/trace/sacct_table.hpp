// The table that sacct -P prints, or that a spreadsheet has saved again: its header, and one row at a time.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/trace/trace_fields.hpp"

namespace cohort {

class SacctTable {
 public:
  using Names = std::initializer_list<std::string_view>;

  struct Cell {
    std::string_view column;
    std::string_view text;  // Empty if none of the columns asked for has a value.
  };

  // Nothing unless the line is a header with a column of job ids.
  static std::optional<SacctTable> fromHeader(const std::string& path, const TraceLine& line);

  // False for a line without a job, such as a repeated header.
  bool moveTo(const TraceLine& line);

  bool has(Names names) const;
  // The first of these columns that has a value in the current row.
  Cell cell(Names names) const;
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  SacctTable(std::string path, long line, char delimiter, std::vector<std::string> header);
  void mendWidth();

  std::string path_;
  long line_;
  char delimiter_;
  std::vector<std::string> header_;
  std::map<std::string, std::size_t, std::less<>> columns_;
  std::vector<std::string> row_;
};

}  // namespace cohort
