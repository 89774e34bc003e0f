#include "cli/trace/sacct_layout.hpp"

#include <csv.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace cohort {
namespace {

constexpr int kImpossible = -(1 << 28);
constexpr std::size_t kMostColumns = 256;
constexpr std::size_t kMostSurplus = 4096;
constexpr auto kStates =
    std::to_array<std::string_view>({"boot", "canc", "comp", "dead", "fail", "node", "out_", "pend", "pree",
                                     "requ", "resi", "revo", "runn", "susp", "time"});

bool isFree(const SacctHeading& heading) {
  return heading.syntax == SacctSyntax::FreeText || heading.syntax == SacctSyntax::Features;
}

bool isNumeral(std::string_view text, std::string_view marks) {
  const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
  return !text.empty() && isDigit(text[0]) && std::ranges::all_of(text, [&](char c) {
    return isDigit(c) || marks.find(c) != std::string_view::npos;
  });
}

bool isWord(std::string_view text) {
  const std::string word = lowercase(text);
  return word.empty() || word == "unknown" || word == "none" || word == "unlimited" ||
         word == "partition_limit" || word == "invalid";
}

bool isFeatures(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-.:=&,*()[]").find(static_cast<char>(c)) != std::string_view::npos;
  });
}

// Only by its letters. Reading the value may still fail.
bool couldBe(SacctSyntax syntax, std::string_view text) {
  using enum SacctSyntax;
  switch (syntax) {
    case Id:
      return isNumeral(text.substr(0, text.find('.')), "_+[]-,:%");
    case Moment:
      return (text.size() > 7 && isNumeral(text, "-/:T .+ZUC")) || isNumeral(text, "") || isWord(text);
    case Span:
      return isNumeral(text, "-:.") || isWord(text);
    case Number:
      return text.empty() || isNumeral(text, ".K");
    case Tres:
      return text.empty() || text.find('=') != std::string_view::npos;
    case State:
      return text.empty() || std::ranges::count(kStates, lowercase(text.substr(0, 4))) > 0;
    default:
      return true;
  }
}

}  // namespace

std::optional<SacctLayout> SacctLayout::fromHeader(std::string_view line) {
  for (const char delimiter : {'|', '\t', ';', ','}) {
    SacctLayout layout;
    layout.delimiter_ = delimiter;
    Fields names = layout.split(line);
    layout.endsWithDelimiter_ = withoutPadding(names.back()).empty();
    while (!names.empty() && withoutPadding(names.back()).empty()) names.pop_back();
    if (names.size() < 2 || names.size() > kMostColumns) continue;
    for (const std::string_view name : names) layout.headings_.push_back(headingNamed(withoutPadding(name)));
    if (std::ranges::count(layout.headings_, SacctSyntax::Id, &SacctHeading::syntax) == 0) continue;
    layout.freeColumns_ = static_cast<int>(std::ranges::count_if(layout.headings_, isFree));
    layout.seen_.resize(names.size());
    return layout;
  }
  return std::nullopt;
}

bool SacctLayout::beginsWithFreeText() const { return isFree(headings_.front()); }
bool SacctLayout::endsWithFreeText() const { return isFree(headings_.back()); }

bool SacctLayout::splitQuoted(std::string_view text) {
  if (text.find('"') == std::string_view::npos) return false;
  const auto addField = [](void* field, std::size_t size, void* row) {
    static_cast<std::vector<std::string>*>(row)->emplace_back(static_cast<const char*>(field), size);
  };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser, static_cast<unsigned char>(delimiter_));
  unquoted_.clear();
  const bool isCsv =
      csv_parse(&parser, text.data(), text.size(), addField, nullptr, &unquoted_) == text.size() &&
      csv_fini(&parser, addField, nullptr, &unquoted_) == 0;
  csv_free(&parser);
  fields_.assign(unquoted_.begin(), unquoted_.end());
  dropPadding();
  return isCsv && !fields_.empty();
}

void SacctLayout::splitPlainly(std::string_view text) {
  fields_.clear();
  for (std::size_t end = 0; (end = text.find(delimiter_)) != std::string_view::npos;
       text.remove_prefix(end + 1))
    fields_.push_back(text.substr(0, end));
  fields_.push_back(text);
  dropPadding();
}

// A spreadsheet fills short rows up. Beside free text, more empty fields may be the row's own.
void SacctLayout::dropPadding() {
  if (headings_.empty()) return;
  std::size_t most = hasFreeText() ? (endsWithDelimiter_ ? 1 : 0) : SIZE_MAX;
  for (; most > 0 && fields_.size() > headings_.size() && withoutPadding(fields_.back()).empty(); --most)
    fields_.pop_back();
}

const SacctLayout::Fields& SacctLayout::split(std::string_view text) {
  if (!splitQuoted(text)) splitPlainly(text);
  return fields_;
}

int SacctLayout::score(std::size_t column, std::size_t piece, bool continues) const {
  const SacctSyntax syntax = headings_[column].syntax;
  const std::string_view text = withoutPadding(fields_[piece]);
  if (syntax == SacctSyntax::Name)
    return seen_[column].contains(text) ? 8 : !text.empty() && isFeatures(text) ? 2 : 0;
  if (syntax != SacctSyntax::Features) return couldBe(syntax, text) ? 0 : kImpossible;
  return !isFeatures(text) || (continues && (text.empty() || fields_[piece - 1].empty())) ? -4 : 1;
}

// Gives the surplus of pieces to the columns of free text, so that the others look most like themselves.
bool SacctLayout::joinPieces() {
  if (fields_.size() < headings_.size() || fields_.size() > headings_.size() + kMostSurplus) return false;
  const std::size_t ways = fields_.size() - headings_.size() + 1;
  // By how many surplus pieces the columns so far have taken.
  std::vector<int> best(ways, kImpossible);
  best[0] = 0;
  std::vector<bool> continues(headings_.size() * ways);
  for (std::size_t column = 0; column < headings_.size(); ++column) {
    for (std::size_t taken = 0; taken < ways; ++taken) {
      const int anew = best[taken] + score(column, column + taken, false);
      const int longer = taken > 0 && isFree(headings_[column])
                             ? best[taken - 1] + score(column, column + taken, true)
                             : kImpossible;
      continues[column * ways + taken] = longer > anew;
      best[taken] = std::max(anew, longer) < kImpossible / 2 ? kImpossible : std::max(anew, longer);
    }
  }
  if (best.back() == kImpossible) return false;
  Fields row(headings_.size());
  for (std::size_t column = row.size(), taken = ways - 1; column-- > 0;) {
    const std::string_view last = fields_[column + taken];
    while (taken > 0 && continues[column * ways + taken]) --taken;
    row[column] = {fields_[column + taken].data(), last.data() + last.size()};
  }
  fields_ = std::move(row);
  wasJoined_ = true;
  return true;
}

const SacctLayout::Fields* SacctLayout::align(std::string_view text) {
  const auto fitsAsItIs = [&] {
    if (fields_.size() != headings_.size()) return false;
    for (std::size_t column = 0; hasFreeText() && column < headings_.size(); ++column) {
      if (!couldBe(headings_[column].syntax, withoutPadding(fields_[column]))) return false;
    }
    return true;
  };
  wasJoined_ = false;
  if (splitQuoted(text) && fitsAsItIs()) return &fields_;
  splitPlainly(text);
  return fitsAsItIs() || (hasFreeText() && joinPieces()) ? &fields_ : nullptr;
}

bool SacctLayout::opensRow(std::string_view line) {
  splitPlainly(line);
  for (std::size_t column = 0; column < std::min(fields_.size(), headings_.size()); ++column) {
    if (isFree(headings_[column])) return true;
    std::string_view text = withoutPadding(fields_[column]);
    if (text.starts_with('"')) text = text.substr(1, text.size() - 2);
    if (!couldBe(headings_[column].syntax, text)) break;
  }
  return false;
}

void SacctLayout::learn(const Fields& row) {
  for (std::size_t column = 0; freeColumns_ > 1 && column < row.size(); ++column) {
    if (headings_[column].syntax == SacctSyntax::Name && !seen_[column].contains(row[column]))
      seen_[column].emplace(row[column]);
  }
}

}  // namespace cohort
