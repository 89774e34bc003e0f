#include "cli/output/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iostream>
#include <numeric>
#include <thread>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/output/words.hpp"

namespace cohort {
namespace {

constexpr std::size_t kLeastWrapWidth = 30;
constexpr std::size_t kHangingIndent = 4;

struct Chosen {
  const Column* column;
  std::size_t width = 0;  // 0 fits the texts.
  std::vector<std::string> texts;
};

bool beginsLetter(char byte) { return (byte & 0xc0) != 0x80; }

std::size_t widthOf(std::string_view text) { return std::ranges::count_if(text, beginsLetter); }

// Ends in "+" if it is too long, as in sacct.
std::string cut(std::string text, std::size_t width) {
  if (widthOf(text) <= width) return text;
  std::size_t letters = 0;
  text.erase(std::ranges::find_if(text, [&](char byte) { return beginsLetter(byte) && ++letters == width; }),
             text.end());
  return text + '+';
}

const Column& columnNamed(const Table& table, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Column& column : table.columns) {
    if (lowercase(column.name) == lowercase(name)) return column;
    names.push_back(column.name);
  }
  const std::string hint = didYouMean(name, names);
  throw std::runtime_error("unknown field " + quoted(name) +
                           (hint.empty() ? "; --helpformat lists them" : hint));
}

std::vector<Chosen> choose(const Table& table, std::string_view format) {
  std::vector<Chosen> chosen;
  while (!format.empty()) {
    std::string_view width = takeField(format, ",");
    Chosen& next = chosen.emplace_back(Chosen{&columnNamed(table, takeField(width, "%"))});
    std::uint8_t letters = 0;
    const auto [end, error] = std::from_chars(width.begin(), width.end(), letters);
    if (!width.empty() && (error != std::errc() || end != width.end())) {
      throw std::runtime_error("a width must be a number up to 255, but is " + quoted(width));
    }
    next.width = letters;
  }
  return chosen;
}

std::string headerOf(const Column& column) {
  std::string header(column.name);
  for (char& letter : header) letter = static_cast<char>(std::toupper(letter));
  return header;
}

void printParsable(const std::vector<Chosen>& chosen) {
  for (std::size_t row = 0; row < chosen[0].texts.size(); ++row) {
    std::string line;
    for (const Chosen& each : chosen) {
      for (const char letter : each.texts[row]) letter == '|' ? line += "\\x7c" : line += letter;
      line += &each == &chosen.back() ? '\n' : '|';
    }
    std::cout << line;
  }
}

// The last column, if it has no width of its own, goes on in further lines where the terminal is too narrow.
void appendWrapped(std::string& line, const std::string& text) {
  const std::size_t room = terminalWidth() - std::min(widthOf(line), terminalWidth());
  if (terminalWidth() <= 2 * kHangingIndent || widthOf(text) <= room) return void(line += text);
  const bool staysInColumn = room >= kLeastWrapWidth;
  const std::string newLine = '\n' + std::string(staysInColumn ? widthOf(line) : kHangingIndent, ' ');
  if (!staysInColumn) line.erase(line.find_last_not_of(' ') + 1) += newLine;
  line += fmt::to_string(fmt::join(wrapped(text, terminalWidth() + 1 - newLine.size()), newLine));
}

void printAligned(std::vector<Chosen>& chosen) {
  const bool wraps = chosen.back().width == 0 && !chosen.back().column->toRight;
  for (Chosen& each : chosen) {
    if (each.width > 0) continue;
    each.width = 1;
    for (const std::string& text : each.texts) each.width = std::max(each.width, widthOf(text));
  }
  for (std::size_t row = 0; row < chosen[0].texts.size(); ++row) {
    std::string line;
    for (const Chosen& each : chosen) {
      const std::string text = each.texts[row].empty() ? "-" : cut(each.texts[row], each.width);
      const std::size_t padding = each.width - widthOf(text);
      line.append(each.column->toRight ? padding : 0, ' ');
      if (wraps && &each == &chosen.back()) {
        appendWrapped(line, text);
      } else {
        line.append(text).append(each.column->toRight ? 1 : padding + 1, ' ');
      }
    }
    line.erase(line.find_last_not_of(' ') + 1);
    std::cout << line << '\n';
  }
}

}  // namespace

void Listing::declare(Options& options) {
  options.flag("-h,-n,--noheader", noHeader, "Print no header");
  options.flag("-l,--long", detailed, "Print more fields");
  options.value("-o,--format", "FIELDS", format, "Fields to print, such as Name,Flavor%20");
  options.flag("--helpformat", helpFormat, "List the fields");
  options.value("-S,--sort", "FIELDS", sort, "Fields to sort by; a leading - descends");
  options.flag("-P,--parsable2", parsable, "Separate the fields with |");
  options.flag("--json", json, "Print JSON");
}

std::vector<std::size_t> Listing::order(const Table& table) const {
  std::vector<std::string_view> keys;
  for (std::string_view rest = sort; !rest.empty();) keys.insert(keys.begin(), takeField(rest, ","));
  std::vector<std::size_t> rows(table.rows);
  std::iota(rows.begin(), rows.end(), 0);
  for (std::string_view key : keys) {
    const bool descending = key.starts_with('-');
    if (descending || key.starts_with('+')) key.remove_prefix(1);
    const Column& column = columnNamed(table, key);
    std::vector<Entry> entries;
    for (std::size_t row = 0; row < table.rows; ++row) entries.push_back(column.at(row));
    std::ranges::stable_sort(rows, [&](std::size_t a, std::size_t b) {
      if (descending) std::swap(a, b);
      return std::tie(entries[a].number, entries[a].text) < std::tie(entries[b].number, entries[b].text);
    });
  }
  return rows;
}

void Listing::print(const Table& table, const Formats& formats) const {
  const char* preferred = std::getenv(formats.variable);
  const std::string usual = preferred != nullptr && *preferred != '\0' ? preferred : formats.usual;
  std::vector<Chosen> chosen = choose(table, !format.empty() ? format : detailed ? formats.detailed : usual);
  const std::vector<std::size_t> rows = order(table);
  for (Chosen& each : chosen) {
    if (!noHeader) each.texts.push_back(headerOf(*each.column));
    for (const std::size_t row : rows) each.texts.push_back(printable(each.column->at(row).text));
  }
  parsable ? printParsable(chosen) : printAligned(chosen);
}

std::size_t widthOf(const Table& table, std::string_view format) {
  std::size_t sum = 0;
  for (const Chosen& each : choose(table, format)) {
    std::size_t width = each.column->name.size();
    for (std::size_t row = 0; row < table.rows; ++row)
      width = std::max(width, widthOf(printable(each.column->at(row).text)));
    sum += width + 1;
  }
  return sum - 1;
}

void repeatEvery(std::int64_t seconds, const std::function<void()>& print) {
  if (seconds == 0) return print();
  for (;; std::this_thread::sleep_for(std::chrono::seconds(seconds))) {
    std::cout << timeText(std::time(nullptr)) << std::endl;
    forgetWarnings();
    print();
    if (!(std::cout << std::endl)) return;
  }
}

void printColumnNames(const Table& table) {
  std::vector<std::string_view> names;
  for (const Column& column : table.columns) names.push_back(column.name);
  printWrapped("", fmt::to_string(fmt::join(names, " ")));
}

}  // namespace cohort
