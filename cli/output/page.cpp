#include "cli/output/page.hpp"

#include "base/input.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostScriptBytes = std::size_t{8} << 20;
constexpr const char* kPage =
#include "cli/output/page.html.inc"
    ;

// Inside a script element, only "<" can end the script or change how it is read.
std::string insideScript(const Json& json) {
  std::string safe;
  for (const char c : json.text()) safe += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return safe;
}

}  // namespace

std::string readChartJs(const std::string& path) {
  if (std::filesystem::exists(path)) return readInput(path, kMostScriptBytes).text;
  throw std::runtime_error("the page needs Chart.js, and " + path +
                           " is missing: install libjs-chart.js, or name a copy with --chart-js");
}

std::string pageOf(std::string_view body, const Json& data, std::string_view chartJs) {
  // The later mark first, so that no search runs through inserted text.
  std::string page = kPage;
  const auto fill = [&](std::string_view mark, std::string_view text) {
    page.replace(page.find(mark), mark.size(), text);
  };
  fill("@BODY@", body);
  fill("@DATA@", insideScript(data));
  fill("@CHART_JS@", chartJs);
  return page;
}

}  // namespace cohort
