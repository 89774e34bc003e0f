#include "cli/policy_in_force.hpp"

#include <unistd.h>

#include <chrono>
#include <thread>

#include "cli/command.hpp"
#include "conf/published.hpp"
#include "conf/usage_file.hpp"

namespace cohort {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostSavedBytes = std::size_t{256} << 20;

bool isReadable(const fs::path& path) { return access(path.c_str(), R_OK) == 0; }

std::string checksumOfLast(const PolicyHistory& history) {
  return history.versions().empty() ? "" : checksumOf(history.manifestsOf(history.versions().back()));
}

// Only those who can mend it are told.
void warnOfEditedFiles(const LoadedPolicy& inForce, const live::ClusterView& cluster) {
  if (!cluster.isAdministrator || !isReadable(sitePolicy())) return;
  try {
    if (checksumOf(parsePolicy(readPolicyFiles(sitePolicy())).manifests) == checksumOf(inForce.manifests))
      return;
    warn(sitePolicy().string() +
         " differs from the policy in force, which this shows; 'scontrol reconfigure' applies it");
  } catch (const InputError& error) {
    warn(std::string(error.what()) + "; this shows the last good policy, which is in force");
  }
}

}  // namespace

fs::path sitePolicy() {
  const char* named = std::getenv("SCOHORT_POLICY");
  return named != nullptr && *named != '\0' ? fs::path(named) : live::confPath("cohort.yaml");
}

bool runsThePlugins(const live::ClusterView& cluster) {
  return cluster.selectType == "select/cons_tres_cohort";
}

live::ClusterView loadClusterWithPolicy() {
  for (int tries = 1;; ++tries) {
    live::ClusterView cluster = live::loadCluster();
    const bool hasPublished = withoutPublished(cluster.priorityParameters) != cluster.priorityParameters;
    if (hasPublished || !runsThePlugins(cluster) || tries == 4) return cluster;
    std::this_thread::sleep_for(std::chrono::milliseconds(100 * tries));
  }
}

std::optional<PolicyHistory> historyOf(const live::ClusterView& cluster) {
  if (!runsThePlugins(cluster)) return std::nullopt;
  std::optional<PolicyHistory> published;
  if (const auto text = findPublished(cluster.priorityParameters, kPublishedPolicies))
    published = PolicyHistory::parse(*text);
  const fs::path saved = fs::path(cluster.stateFolder) / kPolicyHistoryFile;
  if ((published && !published->isCut()) || !isReadable(saved)) return published;
  // On a login node, a folder of that name may be some other controller's.
  PolicyHistory whole = PolicyHistory::read(saved);
  const std::string inForce =
      published ? checksumOfLast(*published)
                : findPublished(cluster.priorityParameters, kPublishedChecksum).value_or(InputFile()).text;
  return !inForce.empty() && checksumOfLast(whole) == inForce ? std::move(whole) : std::move(published);
}

LoadedPolicy policyInForce(const live::ClusterView* cluster) {
  const std::optional<PolicyHistory> history = cluster != nullptr ? historyOf(*cluster) : std::nullopt;
  if (history && !history->versions().empty()) {
    LoadedPolicy inForce = parseAcceptedPolicy(history->manifestsOf(history->versions().back()));
    warnOfEditedFiles(inForce, *cluster);
    return inForce;
  }
  LoadedPolicy loaded = parsePolicy(readPolicyFiles(sitePolicy()));
  if (cluster == nullptr) return loaded;
  const std::optional<InputFile> checksum = findPublished(cluster->priorityParameters, kPublishedChecksum);
  if (!runsThePlugins(*cluster)) {
    warn("slurmctld runs without slurm-cohort; this is what the policy would do");
  } else if (!checksum) {
    warn("slurmctld has not said which policy is in force; this shows " + sitePolicy().string());
  } else if (checksum->text != checksumOf(loaded.manifests)) {
    warn("this shows " + sitePolicy().string() + ", which is not the policy in force");
  }
  return loaded;
}

std::optional<InputFile> publishedOrSaved(const live::ClusterView& cluster, std::string_view item,
                                          const char* file) {
  if (!runsThePlugins(cluster)) return std::nullopt;
  if (std::optional<InputFile> published = findPublished(cluster.priorityParameters, item)) return published;
  const fs::path saved = fs::path(cluster.stateFolder) / file;
  return isReadable(saved) ? std::optional(readInput(saved, kMostSavedBytes)) : std::nullopt;
}

History usageInForce(const live::ClusterView& cluster, const Policy& policy) {
  if (policy.settings.usageHalfLife == 0 && !policy.admissionFairSharing) return {};
  try {
    if (const auto text = publishedOrSaved(cluster, kPublishedUsage, kUsageFile)) return parseUsage(*text);
    warn("past use is unknown here, so shares and the order of users count only what runs now");
  } catch (const InputError& error) {
    warn(error.what());
  }
  return {};
}

}  // namespace cohort
