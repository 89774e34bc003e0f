// How slurmctld tells scohort what only it knows: as items of PriorityParameters, which Slurm leaves to the
// priority plugin and gives to whoever asks for the configuration. Each item is cohort_NAME=, the size of a
// text, a colon, and that text deflated, in base64.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.hpp"

namespace cohort {

constexpr std::string_view kPublishedPolicies = "cohort_policies";
constexpr std::string_view kPublishedChecksum = "cohort_checksum";  // Where the policy itself is withheld.
constexpr std::string_view kPublishedObservation = "cohort_observation";
constexpr std::string_view kPublishedUsage = "cohort_usage";

std::string publishedItem(std::string_view name, std::string_view text);

// The site's own parameters.
std::string withoutPublished(std::string_view parameters);

// Throws InputError if the item is damaged.
std::optional<InputFile> findPublished(std::string_view parameters, std::string_view name);

// Of a LoadedPolicy's manifests, wherever their files lie.
std::string checksumOf(const std::vector<InputFile>& manifests);

}  // namespace cohort
