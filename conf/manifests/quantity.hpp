// Kubernetes quantities such as 8, 8000m, 1.5Gi and 2e3, held exactly.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/resources.hpp"

namespace cohort {

class Quantity {
 public:
  static std::optional<Quantity> parse(std::string_view text);

  // The same number of bytes, in MiB.
  Quantity inMebibytes() const;

  // The magnitude, rounded down, and at most kMostAmount.
  Amount floor() const;
  // The nearest finite double.
  double real() const;
  bool isWhole() const { return exponent_ >= 0; }
  bool isZero() const { return digits_.empty(); }
  bool isNegative() const { return negative_ && !isZero(); }

 private:
  void multiply(int factor, int repeats);
  void dropZeros();

  bool negative_ = false;
  std::string digits_;  // With no zero at either end. The value is digits_ × 10^exponent_.
  int exponent_ = 0;
};

}  // namespace cohort
