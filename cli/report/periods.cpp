#include "cli/report/periods.hpp"

#include <fmt/core.h>

#include <ctime>
#include <stdexcept>

namespace cohort {
namespace {

constexpr std::size_t kMostPeriods = 5000;

std::tm dateOf(Time time) {
  std::tm date{};
  const auto seconds = static_cast<std::time_t>(time);
  localtime_r(&seconds, &date);
  return date;
}

}  // namespace

Time startOf(Period period, Time time, int later) {
  std::tm date = dateOf(time);
  date.tm_hour = date.tm_min = date.tm_sec = 0;
  date.tm_isdst = -1;
  if (period == Period::Day) date.tm_mday += later;
  if (period == Period::Week) date.tm_mday += 7 * later - (date.tm_wday + 6) % 7;
  if (period == Period::Month) std::tie(date.tm_mday, date.tm_mon) = std::pair(1, date.tm_mon + later);
  return std::mktime(&date);
}

std::vector<Time> boundsOf(Period period, Time from, Time until) {
  std::vector<Time> bounds{from};
  for (int later = 1; period != Period::Whole && startOf(period, from, later) < until; ++later) {
    if (bounds.size() == kMostPeriods)
      throw std::runtime_error(fmt::format("a report has at most {} periods", kMostPeriods));
    bounds.push_back(startOf(period, from, later));
  }
  bounds.push_back(until);
  return bounds;
}

std::string labelOf(Period period, Time time) {
  const std::tm date = dateOf(startOf(period, time));
  const std::string month = fmt::format("{}-{:02}", date.tm_year + 1900, date.tm_mon + 1);
  return period == Period::Month ? month : fmt::format("{}-{:02}", month, date.tm_mday);
}

}  // namespace cohort
