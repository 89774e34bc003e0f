// Writes the fields that a first policy has.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/init/first_policy.hpp"

namespace cohort {
namespace {

constexpr std::string_view kOpening =
    R"(# The policy that this cluster has in effect, written by `scohort init`: no job
# can preempt one that it cannot preempt today. cohort.yaml(5) explains each field.
# Edit it, try the result with `scohort check FILE` and `scohort plan --policy FILE`,
# and save it as cohort.yaml beside slurm.conf.
)";

constexpr std::string_view kAboutLifts = R"(#
# Slurm's limits keep the queues from borrowing. Once the policy is enforced, lift
# them. A team that then goes beyond its quota gives way when the owner returns.
)";

constexpr std::string_view kConfiguration = R"(---
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
# Idle quota is shared by weight, and not by who came first.
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]
)";

// As a YAML scalar that reads back as the same text.
std::string scalar(std::string_view text) {
  std::string doubled;
  for (const char letter : printable(text)) doubled.append(letter == '\'' ? 2 : 1, letter);
  const bool plain = !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
                     lowercase(text) != "null" && std::ranges::all_of(text, [](unsigned char c) {
                       return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
                     });
  return plain ? doubled : "'" + doubled + "'";
}

std::string listText(std::vector<std::string> names) {
  for (std::string& name : names) name = scalar(name);
  return fmt::format("[{}]", fmt::join(names, ", "));
}

std::string matchText(const QueueMatch& match) {
  std::vector<std::string> fields;
  if (!match.partitions.empty()) fields.push_back("partitions: " + listText(match.partitions));
  if (!match.accounts.empty()) fields.push_back("accounts: " + listText(match.accounts));
  if (!match.qos.empty()) fields.push_back("qos: " + listText(match.qos));
  return fmt::format("[{{{}}}]", fmt::join(fields, ", "));
}

// A queue has one match at most, and their order counts.
std::string queueSettingsText(const Settings& settings) {
  auto protectedQueues = settings.minRuntime;
  std::string text;
  for (const QueueMatch& match : settings.queueRules.matches) {
    text += fmt::format("  - {{name: {}, match: {}{}}}\n", scalar(match.queue), matchText(match),
                        protectedQueues.erase(match.queue) > 0 ? ", minRuntime: UNLIMITED" : "");
  }
  for (const auto& entry : protectedQueues)
    text += fmt::format("  - {{name: {}, minRuntime: UNLIMITED}}\n", scalar(entry.first));
  if (text.empty()) return "";
  if (settings.minRuntime.empty()) return "  queues:\n" + text;
  return "  # With minRuntime: UNLIMITED, a queue's jobs are never preempted, as today.\n"
         "  # Delete it, and owners take back what that queue borrows.\n  queues:\n" +
         text;
}

std::string settingsText(const Settings& settings) {
  std::string text =
      "apiVersion: slurm-cohort/v1\nkind: Settings\nspec:\n"
      "  mode: Enforce  # Observe only logs what the policy would do.\n";
  const QueueRules& rules = settings.queueRules;
  if (rules.queueBy != QueueBy::Partition) {
    text += fmt::format("  queueBy: {}\n", rules.queueBy == QueueBy::Account ? "Account" : "QOS");
    if (!rules.partitions.empty()) text += fmt::format("  partitions: {}\n", listText(rules.partitions));
    text += fmt::format("  defaultQueue: {}\n", scalar(rules.defaultQueue));
  }
  text += "  queueOrder: Multifactor  # A queue's jobs start in the order that sprio shows.\n";
  if (!settings.otherPreemptType.empty())
    text += fmt::format("  otherPreemptType: {}  # For jobs without a queue.\n", settings.otherPreemptType);
  if (settings.guestsAreProtected)
    text += "  guests: Protected  # Otherwise jobs without a GPU give way to owners.\n";
  text += fmt::format(
      "  {}guaranteeLevel: node  # A quota also owns whole nodes, so scattered jobs may be restarted.\n",
      settings.guaranteeLevel.empty() ? "# " : "");
  return text + "  # metricsFile: /var/lib/prometheus/node-exporter/cohort.prom\n" +
         queueSettingsText(settings);
}

std::string heading(const FirstPolicy& first, const std::string& kind, const std::string& name) {
  std::string text = "---\n";
  if (const auto note = first.notes.find(kind + "/" + name); note != first.notes.end()) {
    for (std::string_view rest = note->second; !rest.empty();)
      text += fmt::format("# {}\n", printable(takeField(rest, "\n")));
  }
  return text + fmt::format("apiVersion: kueue.x-k8s.io/v1beta2\nkind: {}\nmetadata: {{name: {}}}\n", kind,
                            scalar(name));
}

std::string groupsText(const Member& member) {
  std::string text = member.resourceGroups.empty() ? "" : "  resourceGroups:\n";
  for (const ResourceGroup& group : member.resourceGroups) {
    text += fmt::format("  - coveredResources: {}\n    flavors:\n", listText(group.coveredResources));
    for (const FlavorQuotas& flavor : group.flavors) {
      text += fmt::format("    - name: {}\n      resources:\n", scalar(flavor.flavor));
      for (const Quota& quota : flavor.quotas) {
        text += fmt::format(
            "      - {{name: {}, nominalQuota: {}{}}}\n", scalar(quota.resource), quota.nominal,
            quota.borrowingLimit ? fmt::format(", borrowingLimit: {}", *quota.borrowingLimit) : "");
      }
    }
  }
  return text;
}

std::string queueText(const ClusterQueue& queue) {
  std::string text = fmt::format("spec:\n  cohortName: {}\n", scalar(queue.parent));
  if (queue.weight != 1) text += fmt::format("  fairSharing: {{weight: {}}}\n", queue.weight);
  if (queue.reclaimWithinCohort != Preempts::Never) {
    text += fmt::format("  preemption: {{reclaimWithinCohort: {}}}\n",
                        queue.reclaimWithinCohort == Preempts::Any ? "Any" : "LowerPriority");
  }
  return text + groupsText(queue);
}

}  // namespace

std::string policyText(const FirstPolicy& first) {
  const Policy& policy = first.policy;
  std::string text(kOpening);
  if (!first.lifts.empty()) text += fmt::format("{}#   {}\n", kAboutLifts, fmt::join(first.lifts, "\n#   "));
  text += settingsText(policy.settings).append(kConfiguration);
  if (!policy.excludedResourcePrefixes.empty()) {
    text += fmt::format("# These need no quota.\nresources:\n  excludeResourcePrefixes: {}\n",
                        listText(policy.excludedResourcePrefixes));
  }
  for (const Flavor& flavor : policy.flavors) {
    text += heading(first, "ResourceFlavor", flavor.name);
    for (const auto& [key, feature] : flavor.nodeLabels)
      text += fmt::format("spec:\n  nodeLabels: {{{}: {}}}  # The nodes with this feature.\n", key,
                          scalar(feature));
  }
  for (const Member& cohort : policy.cohorts) {
    text += heading(first, "Cohort", cohort.name) + "spec:\n";
    if (!cohort.parent.empty()) text += fmt::format("  parentName: {}\n", scalar(cohort.parent));
    text += groupsText(cohort);
  }
  for (const ClusterQueue& queue : policy.queues)
    text += heading(first, "ClusterQueue", queue.name) + queueText(queue);
  return text;
}

}  // namespace cohort
