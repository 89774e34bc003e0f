// Slurm's host lists, such as "gpu[01-03,07],r[1-2]n[1-2]". Needs no slurm.conf.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cohort {

constexpr std::size_t kMostHosts = 1'000'000;

// The names in the order written, with any repeats. Throws std::invalid_argument, whose text is the cause,
// for a malformed list and for one of more than kMostHosts names.
std::vector<std::string> expandHostlist(std::string_view list);

// The short form of these names, sorted and without repeats.
std::string compressHostlist(std::span<const std::string> names);

}  // namespace cohort
