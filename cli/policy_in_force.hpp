// The cluster's own policy: the one that slurmctld enforces, and not whatever file lies on this machine.
#pragma once

#include <filesystem>
#include <optional>

#include "cli/live/cluster.hpp"
#include "conf/policy_history.hpp"
#include "conf/policy_reader.hpp"

namespace cohort {

// $SCOHORT_POLICY, or else cohort.yaml beside slurm.conf.
std::filesystem::path sitePolicy();

bool runsThePlugins(const live::ClusterView& cluster);

// Asks again while a controller that has only just started has published nothing.
live::ClusterView loadClusterWithPolicy();

// As far back as this user can know it. Nothing if slurmctld keeps none, or PrivateData withholds it.
std::optional<PolicyHistory> historyOf(const live::ClusterView& cluster);

// Where there is no history, from sitePolicy(). Warns if that is not in force. Throws InputError.
LoadedPolicy policyInForce(const live::ClusterView* cluster);

// The item that slurmctld has published, or where PrivateData withholds it, its file in StateSaveLocation.
std::optional<InputFile> publishedOrSaved(const live::ClusterView& cluster, std::string_view item,
                                          const char* file);

// What slurmctld remembers of past use. Warns if the policy goes by that, and this user cannot know it.
History usageInForce(const live::ClusterView& cluster, const Policy& policy);

}  // namespace cohort
