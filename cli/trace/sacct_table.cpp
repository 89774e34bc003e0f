#include "cli/trace/sacct_table.hpp"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/input.hpp"
#include "base/text.hpp"

namespace cohort {
namespace {

std::vector<std::string> splitRow(std::string_view line, char delimiter) {
  using Row = std::vector<std::string>;
  const auto addField = [](void* text, std::size_t size, void* row) {
    static_cast<Row*>(row)->emplace_back(withoutPadding({static_cast<const char*>(text), size}));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter));
  // sacct itself quotes nothing, so a lone quotation mark belongs to a job's name.
  if (delimiter == '|' && std::ranges::count(line, '"') % 2 != 0) csv_set_quote(&parser, '\0');
  Row row;
  csv_parse(&parser, line.data(), line.size(), addField, nullptr, &row);
  csv_fini(&parser, addField, nullptr, &row);
  csv_free(&parser);
  return row;
}

// "Job ID" and "job_id" are JobID.
std::string keyOf(std::string_view name) {
  std::string key = lowercase(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '_' || c == '#'; });
  return key;
}

bool isIdColumn(std::string_view name) { return keyOf(name) == "jobid" || keyOf(name) == "jobidraw"; }

}  // namespace

SacctTable::SacctTable(std::string path, long line, char delimiter, std::vector<std::string> header)
    : path_(std::move(path)), line_(line), delimiter_(delimiter), header_(std::move(header)) {
  while (header_.back().empty()) header_.pop_back();
  for (std::size_t i = 0; i < header_.size(); ++i) columns_.emplace(keyOf(header_[i]), i);
}

std::optional<SacctTable> SacctTable::fromHeader(const std::string& path, const TraceLine& line) {
  for (const char delimiter : {'|', '\t', ';', ','}) {
    auto header = splitRow(line.text, delimiter);
    if (header.size() > 1 && std::ranges::any_of(header, isIdColumn)) {
      return SacctTable(path, line.number, delimiter, std::move(header));
    }
  }
  if (withoutPadding(line.text).starts_with("JobID ")) {
    throw InputError(path, line.number,
                     "the columns are padded with spaces, which cuts values short; use sacct -P");
  }
  return std::nullopt;
}

bool SacctTable::moveTo(const TraceLine& line) {
  line_ = line.number;
  if (line.text.starts_with('#')) return false;
  row_ = splitRow(line.text, delimiter_);
  if (std::ranges::all_of(row_, &std::string::empty)) return false;
  mendWidth();
  return !isIdColumn(cell({"JobID", "JobIDRaw"}).text);
}

// sacct does not escape its delimiter, which constraints and names may hold.
void SacctTable::mendWidth() {
  while (row_.size() > header_.size() && row_.back().empty()) row_.pop_back();
  if (row_.size() == header_.size()) return;
  std::vector<std::size_t> freeText;
  for (const char* key : {"constraints", "jobname", "comment", "submitline"}) {
    if (const auto column = columns_.find(key); column != columns_.end()) freeText.push_back(column->second);
  }
  if (row_.size() < header_.size() || freeText.size() != 1) {
    fail(fmt::format(
        "the row has {} fields and the header {}{}", row_.size(), header_.size(),
        row_.size() > header_.size() ? "; if a value holds the delimiter, use sacct --delimiter=';'" : ""));
  }
  const auto text = row_.begin() + static_cast<std::ptrdiff_t>(freeText.front());
  const auto end = text + 1 + static_cast<std::ptrdiff_t>(row_.size() - header_.size());
  for (auto piece = text + 1; piece != end; ++piece) *text += delimiter_ + *piece;
  row_.erase(text + 1, end);
}

bool SacctTable::has(Names names) const {
  return std::ranges::any_of(names,
                             [&](std::string_view name) { return columns_.contains(lowercase(name)); });
}

SacctTable::Cell SacctTable::cell(Names names) const {
  for (const std::string_view name : names) {
    const auto column = columns_.find(lowercase(name));
    if (column != columns_.end() && !row_[column->second].empty()) return {name, row_[column->second]};
  }
  return {*names.begin(), ""};
}

void SacctTable::fail(const std::string& cause) const { throw InputError(path_, line_, cause); }

}  // namespace cohort
