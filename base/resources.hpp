// Amounts of named resources: "cpu", "memory" in MiB, and "gres/NAME" or "gres/NAME:TYPE" in devices.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace cohort {

using Amount = std::int64_t;
using Time = std::int64_t;  // Unix seconds, or a span of seconds.

// No quota, limit or demand is larger, so that sums over kMostMembers of them cannot overflow.
constexpr Amount kMostAmount = Amount{1} << 45;
constexpr int kMostMembers = 100'000;  // Queues and cohorts together.
constexpr Time kNever = Time{1} << 60;

constexpr std::string_view kCpu = "cpu";
constexpr std::string_view kMemory = "memory";
constexpr std::string_view kGpu = "gres/gpu";
constexpr std::array<std::string_view, 2> kGpuShares{"gres/shard", "gres/mps"};

using Resources = std::map<std::string, Amount, std::less<>>;

inline Amount amountOf(const Resources& resources, std::string_view name) {
  const auto found = resources.find(name);
  return found == resources.end() ? 0 : found->second;
}

// A product of two amounts that stops at kMostAmount.
inline Amount times(Amount a, Amount b) {
  Amount product = 0;
  return __builtin_mul_overflow(a, b, &product) || product > kMostAmount ? kMostAmount : product;
}

}  // namespace cohort
