// An HTML page with charts, which needs no network. page.html has the style and the script that all share.
#pragma once

#include <string>

#include "cli/output/json.hpp"

namespace cohort {

constexpr const char* kUsualChartJs = "/usr/share/javascript/chart.js/chart.min.js";

// The text of Chart.js 3 or 4. Throws, with advice, if it is missing.
std::string readChartJs(const std::string& path);

// A script of the body finds the data as `data`.
std::string pageOf(std::string_view body, const Json& data, std::string_view chartJs);

}  // namespace cohort
