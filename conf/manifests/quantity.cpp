#include "conf/manifests/quantity.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace cohort {
namespace {

struct Suffix {
  std::string_view name;
  int powerOf10;
  int powerOf1024;
};

constexpr auto kSuffixes = std::to_array<Suffix>({
    {"", 0, 0},
    {"n", -9, 0},
    {"u", -6, 0},
    {"m", -3, 0},
    {"k", 3, 0},
    {"M", 6, 0},
    {"G", 9, 0},
    {"T", 12, 0},
    {"P", 15, 0},
    {"E", 18, 0},
    {"Ki", 0, 1},
    {"Mi", 0, 2},
    {"Gi", 0, 3},
    {"Ti", 0, 4},
    {"Pi", 0, 5},
    {"Ei", 0, 6},
});

std::optional<Suffix> parseSuffix(std::string_view text) {
  const auto* const known = std::ranges::find(kSuffixes, text, &Suffix::name);
  if (known != kSuffixes.end()) return *known;
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  const bool negative = text.substr(1).starts_with('-');
  text.remove_prefix(negative || text.substr(1).starts_with('+') ? 2 : 1);
  std::uint16_t power = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), power);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return Suffix{"", negative ? -power : power, 0};
}

}  // namespace

std::optional<Quantity> Quantity::parse(std::string_view text) {
  if (text.size() > 100) return std::nullopt;
  Quantity quantity;
  quantity.negative_ = text.starts_with('-');
  if (quantity.negative_ || text.starts_with('+')) text.remove_prefix(1);

  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::optional<Suffix> suffix = parseSuffix(text.substr(number.size()));
  quantity.digits_ = number;
  if (const std::size_t point = number.find('.'); point != std::string_view::npos) {
    quantity.digits_.erase(point, 1);
    quantity.exponent_ = -static_cast<int>(quantity.digits_.size() - point);
  }
  if (!suffix || quantity.digits_.empty() || std::ranges::count(number, '.') > 1) return std::nullopt;

  quantity.exponent_ += suffix->powerOf10;
  quantity.multiply(1024, suffix->powerOf1024);
  return quantity;
}

Quantity Quantity::inMebibytes() const {
  Quantity scaled = *this;  // 2^-20 is 5^20 × 10^-20.
  scaled.exponent_ -= 20;
  scaled.multiply(5 * 5 * 5 * 5 * 5, 4);
  return scaled;
}

Amount Quantity::floor() const {
  const int size = static_cast<int>(digits_.size());
  Amount whole = 0;
  for (int i = 0; i < size + exponent_ && whole < kMostAmount; ++i) {
    whole = whole * 10 + (i < size ? digits_[i] - '0' : 0);
  }
  return std::min(whole, kMostAmount);
}

double Quantity::real() const {
  if (isZero()) return 0;
  const std::string text = digits_ + "e" + std::to_string(exponent_);
  double value = exponent_ > 0 ? 1e308 : 1e-308;  // Stays if the number is out of range.
  std::from_chars(text.data(), text.data() + text.size(), value);
  return negative_ ? -value : value;
}

void Quantity::multiply(int factor, int repeats) {
  for (; repeats > 0; --repeats) {
    int carry = 0;
    for (auto digit = digits_.rbegin(); digit != digits_.rend(); ++digit) {
      carry += (*digit - '0') * factor;
      *digit = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
    digits_.insert(0, std::to_string(carry));
  }
  dropZeros();
}

void Quantity::dropZeros() {
  digits_.erase(0, digits_.find_first_not_of('0'));
  for (; digits_.ends_with('0'); ++exponent_) digits_.pop_back();
  if (isZero()) exponent_ = 0;
}

}  // namespace cohort
