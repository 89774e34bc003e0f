// How slurmctld tells scohort what only it knows: as items of PriorityParameters, which Slurm leaves to the
// priority plugin and gives to whoever asks for the configuration. Each item is NAME=, then deflated text in
// hexadecimal.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/input.hpp"

namespace cohort {

constexpr std::string_view kPublishedPolicies = "cohort_policies";
constexpr std::string_view kPublishedObservation = "cohort_observation";

std::string publishedItem(std::string_view name, std::string_view text);

// The site's own parameters.
std::string withoutPublished(std::string_view parameters);

// Throws InputError if the item is damaged.
std::optional<InputFile> findPublished(std::string_view parameters, std::string_view name);

}  // namespace cohort
