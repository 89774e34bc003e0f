#include "cli/report/rows.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.hpp"
#include "cli/output/words.hpp"

namespace cohort {
namespace {

enum class Unit : std::uint8_t { Hours, Runs, Seconds };

struct Figure {
  std::string_view column;
  const char* key;
  Unit unit;
  std::optional<double> (*of)(const ReportRow&);
};

std::optional<double> when(bool applies, auto value) {
  return applies ? std::optional(static_cast<double>(value)) : std::nullopt;
}

// Rounded, so that sums of fractions show as the whole numbers that they are.
double inHours(double seconds) { return std::round(seconds / 3600 * 1e6) / 1e6; }

using Row = const ReportRow&;
constexpr auto kFigures = std::to_array<Figure>({
    {"Quota", "quotaHours", Unit::Hours,
     [](Row row) { return when(row.hasQuota, inHours(row.hours.quota)); }},
    {"Own", "ownHours", Unit::Hours, [](Row row) { return when(true, inHours(row.hours.own)); }},
    {"Borrowed", "borrowedHours", Unit::Hours,
     [](Row row) { return when(true, inHours(row.hours.borrowed)); }},
    {"Lent", "lentHours", Unit::Hours, [](Row row) { return when(row.hasQuota, inHours(row.hours.lent)); }},
    {"Lost", "lostHours", Unit::Hours, [](Row row) { return when(true, inHours(row.hours.lost)); }},
    {"Victims", "preemptions", Unit::Runs, [](Row row) { return when(true, row.hours.preemptions); }},
    {"Starts", "starts", Unit::Runs, [](Row row) { return when(true, row.waits.count); }},
    {"Wait", "meanWait", Unit::Seconds,
     [](Row row) { return when(row.waits.count > 0, std::round(row.waits.mean * 10) / 10); }},
    {"P95", "p95Wait", Unit::Seconds, [](Row row) { return when(row.waits.count > 0, row.waits.p95); }},
    {"Owed", "longestOwedWait", Unit::Seconds,
     [](Row row) { return when(row.waits.count > 0, row.hours.longestOwedWait); }},
});

std::string briefly(const Figure& figure, const ReportRow& row, double value) {
  if (figure.unit == Unit::Seconds) return briefSpan(value);
  if (figure.unit == Unit::Runs) return fmt::format("{:.0f}", value);
  return row.key.resource == kMemory ? formatAmount(kMemory, std::llround(value)) : briefHours(value);
}

// A spreadsheet runs a cell that begins with one of these, and shows one after an apostrophe.
std::string csvCell(std::string_view name) {
  const std::string text = printable(name);
  const std::size_t first = text.find_first_not_of(' ');
  std::string cell =
      first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos ? "'"
                                                                                                         : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",;\"") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

Table reportTable(const std::vector<ReportRow>& rows, bool exact) {
  Table table{{{"Period", false, [&rows](std::size_t row) { return Entry{rows[row].period}; }},
               {"Name", false, [&rows](std::size_t row) { return Entry{rows[row].key.name}; }},
               {"Flavor", false, [&rows](std::size_t row) { return Entry{rows[row].key.flavor}; }},
               {"Resource", false, [&rows](std::size_t row) { return Entry{rows[row].key.resource}; }}},
              rows.size()};
  for (const Figure& figure : kFigures) {
    table.columns.push_back(
        {figure.column, true, [&rows, &figure, exact](std::size_t row) {
           const std::optional<double> value = figure.of(rows[row]);
           if (!value) return Entry{};
           return Entry{exact ? fmt::format("{:.15g}", *value) : briefly(figure, rows[row], *value), value};
         }});
  }
  return table;
}

Json reportJson(const ReportRow& row) {
  Json json{{"name", row.key.name}, {"flavor", row.key.flavor}, {"resource", row.key.resource}};
  if (!row.period.empty()) json["period"] = row.period;
  for (const Figure& figure : kFigures) {
    const std::optional<double> value = figure.of(row);
    const bool isWhole = value && *value == std::floor(*value) && *value < 0x1p53;
    json[figure.key] = !value ? Json() : isWhole ? Json(static_cast<std::int64_t>(*value)) : Json(*value);
  }
  return json;
}

std::string reportCsv(const std::vector<ReportRow>& rows, bool withPeriods, bool withHeader) {
  std::string text = withPeriods ? "period,name,flavor,resource" : "name,flavor,resource";
  for (const Figure& figure : kFigures) (text += ',') += figure.key;
  text = withHeader ? text + '\n' : "";
  for (const ReportRow& row : rows) {
    if (withPeriods) text += row.period + ',';
    text +=
        fmt::format("{},{},{}", csvCell(row.key.name), csvCell(row.key.flavor), csvCell(row.key.resource));
    for (const Figure& figure : kFigures) {
      const std::optional<double> value = figure.of(row);
      text += value ? fmt::format(",{:.15g}", *value) : ",";
    }
    text += '\n';
  }
  return text;
}

}  // namespace cohort
