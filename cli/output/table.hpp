// Listings in the manner of Slurm's commands: chosen columns, sorted rows, and a parsable form.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace cohort {

struct Entry {
  std::string text;              // Empty is shown as "-".
  std::optional<double> number;  // What it sorts by, if not by its text.
};

struct Column {
  std::string_view name;
  bool toRight = false;
  std::function<Entry(std::size_t row)> at;
};

struct Table {
  std::vector<Column> columns;
  std::size_t rows = 0;
};

// Lists of column names, as for --format.
struct Formats {
  std::string usual;
  std::string detailed;
  const char* variable;  // Of the environment. It replaces the usual list.
};

struct Listing {
  bool noHeader = false;
  bool parsable = false;
  bool detailed = false;
  bool json = false;
  bool helpFormat = false;
  std::string format;
  std::string sort;

  void declare(Options& options);
  // The indices of the rows, sorted as asked.
  std::vector<std::size_t> order(const Table& table) const;
  // On a terminal, the last column is wrapped to fit.
  void print(const Table& table, const Formats& formats) const;
};

// Of these columns side by side, with their headers.
std::size_t widthOf(const Table& table, std::string_view format);

// For --iterate: until the user interrupts it, each time under the time of day. With 0, once and without
// that.
void repeatEvery(std::int64_t seconds, const std::function<void()>& print);

// For --helpformat.
void printColumnNames(const Table& table);

}  // namespace cohort
