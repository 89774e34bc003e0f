// Many waits in a few figures.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/resources.hpp"

namespace cohort {

struct Distribution {
  std::int64_t count = 0;
  double mean = 0;
  Time p95 = 0;
  Time p99 = 0;
  Time most = 0;
};

inline Distribution distributionOf(std::vector<Time> values) {
  if (values.empty()) return {};
  std::sort(values.begin(), values.end());
  const auto percentile = [&](std::size_t percent) {
    return values[(values.size() * percent + 99) / 100 - 1];
  };
  return {.count = std::ssize(values),
          .mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size()),
          .p95 = percentile(95),
          .p99 = percentile(99),
          .most = values.back()};
}

}  // namespace cohort
