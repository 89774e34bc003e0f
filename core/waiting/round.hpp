// Turns for the work that any change anywhere may bear on: the victim searches of borrowers, which hang on
// every share, and finding earlier times for holds.
#pragma once

#include <algorithm>
#include <utility>

#include "base/resources.hpp"

namespace cohort::core {

// The seconds over which a round is spread. With 0, each change has a whole round.
inline Time roundLength(std::size_t waitingQueues, std::size_t runningJobs) {
  constexpr std::size_t kPairsPerSecond = 16'384;
  constexpr Time kLongest = 60;
  return std::min(static_cast<Time>(waitingQueues * runningJobs / kPairsPerSecond), kLongest);
}

class Round {
 public:
  // Each member is to have one more turn.
  void renew(std::size_t members) { left_ = members_ = static_cast<Time>(members); }
  bool isOver() const { return left_ == 0; }

  bool takeTurn(Time now, Time length) {
    if (std::exchange(second_, now) != now) taken_ = 0;
    if (isOver() || taken_ * length >= members_) return false;
    ++taken_;
    --left_;
    return true;
  }

 private:
  std::int64_t members_ = 0;
  std::int64_t left_ = 0;
  Time second_ = 0;
  std::int64_t taken_ = 0;  // In that second.
};

}  // namespace cohort::core
