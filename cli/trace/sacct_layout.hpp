// Finds a row's fields. sacct quotes nothing, so the delimiter within a job's name or comment looks like any
// other, and only the values of the other columns tell where that text ends. A spreadsheet that saves the
// table again does quote.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/trace/sacct_row.hpp"

namespace cohort {

class SacctLayout {
 public:
  using Fields = std::vector<std::string_view>;

  // Nothing unless the line is a header with a column of job ids.
  static std::optional<SacctLayout> fromHeader(std::string_view line);

  const std::vector<SacctHeading>& headings() const { return headings_; }
  bool hasFreeText() const { return freeColumns_ > 0; }

  bool beginsWithFreeText() const;
  bool endsWithFreeText() const;

  // The fields are valid until the next call, and as long as the text.
  // Wherever the delimiter stands outside a spreadsheet's quotes.
  const Fields& split(std::string_view text);
  // One for each column. Null if no reading gives each column a value of its kind.
  const Fields* align(std::string_view text);
  // Whether align() had to choose among columns for a delimiter.
  bool wasAmbiguous() const { return wasJoined_ && freeColumns_ > 1; }
  // Whether the columns before the first free text are there.
  bool opensRow(std::string_view line);
  // Takes note of a row's partition, user and so on, which helps to align others.
  void learn(const Fields& row);

 private:
  bool splitQuoted(std::string_view text);
  void splitPlainly(std::string_view text);
  void dropPadding();
  int score(std::size_t column, std::size_t piece, bool continues) const;
  bool joinPieces();

  char delimiter_ = '|';
  bool endsWithDelimiter_ = false;  // As under sacct -p.
  std::vector<SacctHeading> headings_;
  int freeColumns_ = 0;
  std::vector<std::set<std::string, std::less<>>> seen_;
  std::vector<std::string> unquoted_;
  Fields fields_;
  bool wasJoined_ = false;
};

}  // namespace cohort
