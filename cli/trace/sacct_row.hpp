// One row of what sacct prints, with its columns found by name.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "cli/trace/trace_fields.hpp"

namespace cohort {

// Those that are read.
enum class SacctColumn : std::uint8_t {
  JobID,
  JobIDRaw,
  Partition,
  Account,
  QOS,
  Group,
  User,
  Submit,
  Eligible,
  Start,
  End,
  Elapsed,
  ElapsedRaw,
  Timelimit,
  TimelimitRaw,
  NNodes,
  AllocNodes,
  AllocCPUS,
  NCPUS,
  ReqCPUS,
  AllocTRES,
  ReqTRES,
  AllocGRES,
  ReqGRES,
  State,
  NodeList,
  Constraints,
  AdminComment,
  SystemComment,
  Other,
};

// What the values of a column look like.
enum class SacctSyntax : std::uint8_t {
  Id,
  Name,
  Moment,
  Span,
  Number,
  Tres,
  State,
  Features,
  FreeText,
  Any
};

struct SacctHeading {
  std::string_view name;
  SacctSyntax syntax = SacctSyntax::Any;
  SacctColumn column = SacctColumn::Other;
};

// "Job ID" and "job_id" are JobID.
SacctHeading headingNamed(std::string_view name);

// Its functions throw InputError at a value that they cannot read.
class SacctRow {
 public:
  using Columns = std::initializer_list<SacctColumn>;

  struct Cell {
    SacctColumn column;
    std::string_view text;  // Empty if none of the columns asked for has a value.
  };

  explicit SacctRow(std::string path) : path_(std::move(path)) {}
  void moveTo(long line) { line_ = line; }
  void set(SacctColumn column, std::string_view text) { cells_[static_cast<std::size_t>(column)] = text; }
  void clear() { cells_ = {}; }

  long line() const { return line_; }
  // Whether the table has one of these columns.
  bool has(Columns columns) const;
  // The first of these columns that has a value.
  Cell cell(Columns columns) const;
  std::string_view text(SacctColumn column) const { return cell({column}).text; }

  bool isStep() const;
  // States are given in lower case.
  bool stateIs(std::initializer_list<std::string_view> states) const;
  // Of the first column that has one. Nothing for Unknown and None.
  std::optional<Time> time(Columns columns) const;
  std::optional<Amount> count(Columns columns) const;
  std::optional<Time> elapsed() const;
  Time timeLimit() const;
  Resources tres(Columns columns, Rounded rounded) const;
  // All that the job held, or else asked for, with its nodes as "node" if they are known.
  Resources totals(Rounded rounded) const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  template <typename Value>
  Value checked(std::optional<Value> value, Cell cell, std::string_view expected) const;
  Amount gpusOf(SacctColumn column) const;

  std::string path_;
  long line_ = 0;
  std::array<std::optional<std::string_view>, static_cast<std::size_t>(SacctColumn::Other) + 1> cells_;
};

}  // namespace cohort
