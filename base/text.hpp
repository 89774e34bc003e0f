// Small pieces of text that the readers and scohort share.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/resources.hpp"

namespace cohort {

std::string lowercase(std::string_view text);

// With control characters spelled out, so that users' text cannot forge a log line or steer a terminal.
std::string printable(std::string_view text);

// For messages: printable, in quotes, and cut short if it is long.
inline constexpr struct {
  // An object and not a function, because argument-dependent lookup would prefer std::quoted.
  std::string operator()(std::string_view text) const {
    constexpr std::size_t kMost = 80;
    return "'" + printable(text.substr(0, kMost)) + (text.size() > kMost ? "...'" : "'");
  }
} quoted;

// "; did you mean 'NAME'?" if one of the names is close to the word, and otherwise nothing.
std::string didYouMean(std::string_view word, std::span<const std::string_view> names);

// Slurm's forms: minutes, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
std::optional<Time> parseDuration(std::string_view text);
// As squeue writes it: 5:00, 2:05:00, 1-02:05:00 or UNLIMITED.
std::string formatDuration(Time seconds);

// Memory as Slurm writes it, such as 512M or 1.5T; anything else as a plain number.
std::string formatAmount(std::string_view resource, Amount amount);

}  // namespace cohort
