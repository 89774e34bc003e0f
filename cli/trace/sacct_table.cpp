#include "cli/trace/sacct_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/input.hpp"
#include "base/text.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostTitleLines = 100;
constexpr std::size_t kMostRowBytes = std::size_t{64} << 10;

bool isBlank(std::string_view text) { return withoutPadding(text).empty(); }

}  // namespace

void SacctTable::add(const TraceLine& line) {
  if (!layout_) {
    if (++titleLines_ > kMostTitleLines || line.text.starts_with("; ") || takeHeader(line)) return;
    if (withoutPadding(line.text).starts_with("JobID ")) {
      throw InputError(path_, line.number,
                       "the columns are padded with spaces, which cuts values short; use sacct -P");
    }
    return;
  }
  const char first = line.text.front();
  const bool isComment = first == '#' && unfinished_.text.empty() && !layout_->beginsWithFreeText();
  if (isComment || ((first < '0' || first > '9') && takeHeader(line)) || takeRow(line)) return;
  layout_->hasFreeText() ? continueRow(line) : reject(line);
}

bool SacctTable::takeHeader(const TraceLine& line) {
  if (layout_ && lowercase(line.text).find("job") == std::string::npos) return false;
  std::optional<SacctLayout> layout = SacctLayout::fromHeader(line.text);
  // Exports that were joined may differ in their columns, but a line of some job's text is no header.
  if (!layout ||
      (layout_ && layout_->hasFreeText() && layout->headings().size() != layout_->headings().size()))
    return false;
  giveUpRow();
  visitPutOffRows();
  layout_ = std::move(layout);
  row_.clear();
  row_.moveTo(line.number);
  for (const SacctHeading& heading : layout_->headings()) row_.set(heading.column, "");
  onHeader_(row_);
  return true;
}

bool SacctTable::takeRow(const TraceLine& line) {
  const SacctLayout::Fields* fields = layout_->align(line.text);
  if (fields == nullptr) return false;
  if (!unfinished_.text.empty() && line.number != unfinished_.number) {
    giveUpRow();
    return takeRow(line);
  }
  if (layout_->wasAmbiguous()) {
    putOff_.push_back({line.number, std::string(line.text)});
  } else {
    visit(line.number, *fields);
  }
  return true;
}

void SacctTable::continueRow(const TraceLine& line) {
  if (!unfinished_.text.empty()) {
    const bool isWholeRow =
        layout_->split(line.text).size() == layout_->headings().size() && layout_->opensRow(line.text);
    if (!isWholeRow && unfinished_.text.size() < kMostRowBytes) {
      unfinished_.text.append("\n").append(line.text);
      if (takeRow({unfinished_.number, unfinished_.text})) unfinished_ = {};
      return;
    }
    giveUpRow();
  }
  if (!layout_->opensRow(line.text)) return reject(line);
  unfinished_ = {line.number, std::string(line.text)};
}

void SacctTable::giveUpRow() {
  if (unfinished_.text.empty()) return;
  const KeptLine lines = std::exchange(unfinished_, {});
  reject({lines.number, std::string_view(lines.text).substr(0, lines.text.find('\n'))});
}

// With the right number of fields, it is for the reader to say which is wrong.
void SacctTable::reject(const TraceLine& line) {
  const bool opensRow = layout_->opensRow(line.text);
  const SacctLayout::Fields& fields = layout_->split(line.text);
  const std::size_t columns = layout_->headings().size();
  if (std::ranges::all_of(fields, isBlank)) return;
  const bool mayBeText = layout_->beginsWithFreeText() || (layout_->endsWithFreeText() && !opensRow);
  const auto isValue = [](std::string_view text) { return parseTraceTime(text) || parseTraceSpan(text); };
  if (mayBeText && (fields.size() < columns || std::ranges::count_if(fields, isValue) < 2)) return;
  if (fields.size() == columns) return visit(line.number, fields);
  const std::string cause = fmt::format("the row has {} fields and the header {}", fields.size(), columns);
  if (!layout_->hasFreeText()) throw InputError(path_, line.number, cause);
  if (leftOut_++ == 0) firstWarning_ = InputError(path_, line.number, cause).what();
}

void SacctTable::visitPutOffRows() {
  for (const KeptLine& line : std::exchange(putOff_, {})) visit(line.number, *layout_->align(line.text));
}

void SacctTable::visit(long line, const SacctLayout::Fields& fields) {
  if (std::ranges::all_of(fields, isBlank)) return;
  layout_->learn(fields);
  row_.moveTo(line);
  for (std::size_t i = fields.size(); i-- > 0;)
    row_.set(layout_->headings()[i].column, withoutPadding(fields[i]));
  if (!row_.isStep()) onRow_(row_);
}

std::vector<std::string> SacctTable::finish() {
  giveUpRow();
  visitPutOffRows();
  if (leftOut_ == 0) return {};
  return {fmt::format("{}; it is left out{}", firstWarning_,
                      leftOut_ > 1 ? fmt::format(", and so are {} more", leftOut_ - 1) : "")};
}

}  // namespace cohort
