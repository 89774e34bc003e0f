// Bounds the work that is merely repeated because something has changed somewhere: seeking victims again for
// jobs that found none, and revising holds. A cluster of some hundred nodes never exhausts an allowance. A
// huge one spreads such work over the following changes and seconds, so that no plan takes long.
#pragma once

#include <algorithm>

#include "base/resources.hpp"

namespace cohort::core {

// In the steps of Cluster::effort.
class Allowance {
 public:
  bool remains() const { return credit_ > 0; }
  std::int64_t credit() const { return credit_; }
  void spend(std::int64_t steps) { credit_ -= steps; }
  void earnForChange() { earn(kPerChange); }
  void earnUntil(Time now) {
    earn(std::clamp<Time>(now - last_, 0, kMostSeconds) * kPerSecond);
    last_ = now;
  }

 private:
  static constexpr std::int64_t kPerChange = 256;
  static constexpr std::int64_t kPerSecond = 65'536;
  static constexpr std::int64_t kMost = kPerSecond;
  static constexpr Time kMostSeconds = 3600;

  void earn(std::int64_t steps) { credit_ = std::min(credit_ + steps, kMost); }

  std::int64_t credit_ = kMost;
  Time last_ = 0;
};

}  // namespace cohort::core
