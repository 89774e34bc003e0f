#include "plugin/jobs/second_opinion.hpp"

#include <algorithm>

#include "plugin/slurm/scheduling/selection.hpp"

namespace cohort {
namespace {

using slurm::JobRecord;

// How long an answer stands: one about the nodes that are free now, and one about the hardware.
constexpr Time kFreeRoomLasts = 5;
constexpr Time kHardwareLasts = 300;

Shape onEachOf(Count nodes, Resources each) {
  std::erase_if(each, [](const auto& resource) { return resource.second == 0; });
  return {
      .tasks = nodes, .perTask = std::move(each), .maxTasksPerNode = 1, .minNodes = nodes, .maxNodes = nodes};
}

// The shape has what every node gets, and the quota goes by the total.
Measurement measurementOf(const slurm::Choice& choice, const std::vector<Holding>& holdings) {
  Resources least = holdings.front().resources;
  for (const Holding& holding : holdings) {
    for (auto& [name, amount] : least) amount = std::min(amount, amountOf(holding.resources, name));
  }
  return {choice, onEachOf(std::ssize(holdings), std::move(least)), totalOf(holdings), nodesOf(holdings)};
}

std::optional<Measurement> onIdleNodes(JobRecord record, const slurm::Choice& choice) {
  const std::optional<slurm::Extent> extent = slurm::leastExtent(record, choice);
  if (!extent || extent->nodes == 0) return std::nullopt;
  Resources each = extent->resources;
  for (auto& resource : each) resource.second /= extent->nodes;
  return Measurement{choice, onEachOf(extent->nodes, std::move(each)), extent->resources};
}

// A job has to lie within one flavor. One that is charged for nothing has none.
std::optional<Measurement> onFreeNodes(JobRecord record, const slurm::Choice& choice, const Wait& wait,
                                       const std::vector<NodeId>& withheld, const LiveCluster& cluster) {
  const Planner& planner = cluster.planner();
  NodeSet free(planner.nodes().size());
  for (NodeId node = 0; node < std::ssize(free); ++node) free[node] = takesJobs(cluster.stateOf(node));
  for (const NodeId node : withheld) free[node] = false;
  std::vector<Flavor> flavors;
  for (const Obstacle& obstacle : wait.flavors) {
    const auto flavor = std::ranges::find(planner.policy().flavors, obstacle.flavor, &Flavor::name);
    if (flavor != planner.policy().flavors.end()) flavors.push_back(*flavor);
  }
  if (flavors.empty()) flavors.emplace_back();

  std::optional<Measurement> measurement;
  slurm::rehearse(record, choice, [&](slurm::Selection& selection) {
    for (const Flavor& flavor : flavors) {
      std::vector<NodeId> nodes;
      for (NodeId node = 0; node < std::ssize(free); ++node) {
        if (free[node] && selection.offers(node) && matches(flavor, planner.nodes()[node].features))
          nodes.push_back(node);
      }
      if (!selection.tryOn(nodes, false)) continue;
      measurement = measurementOf(choice, record.holdings());
      return true;
    }
    return false;
  });
  return measurement;
}

}  // namespace

std::optional<slurm::Choice> firstWithRoom(JobRecord record, std::span<const slurm::Choice> choices,
                                           const std::vector<NodeId>& withheld) {
  const auto fits = [&](slurm::Selection& selection) { return selection.passThrough(withheld); };
  for (const slurm::Choice& choice : choices) {
    if (slurm::rehearse(record, choice, fits)) return choice;
  }
  return std::nullopt;
}

bool takeSecondOpinion(JobRecord record, const Wait& wait, const std::vector<NodeId>& withheld,
                       LiveCluster& cluster, Mirror& mirror, Time now) {
  const JobFindings* known = mirror.find(record.id())->findings.get();
  const bool isMeasured = known != nullptr && known->measurement;
  const bool wasPlaced = isMeasured && !known->measurement->nodes.empty();
  if (wasPlaced && wait.reason != Reason::Quota && wait.reason != Reason::Ready) {
    // The planner has its own grounds against those nodes.
    mirror.findingsOf(record.id()).measurement.reset();
    mirror.reread(record.id(), now);
    return true;
  }
  const bool doubtsHardware = wait.permanent && !isMeasured && wait.reason != Reason::NoQueue;
  const bool wasAsked = known != nullptr && now < known->askedUntil;
  if (!doubtsHardware && (wasAsked || wait.permanent || wait.reason != Reason::Room)) return false;

  const Description description = describePending(record, nullptr, cluster, now);
  std::optional<Measurement> measurement;
  for (const slurm::Choice& choice : description.choices) {
    if (!measurement && !wasAsked) measurement = onFreeNodes(record, choice, wait, withheld, cluster);
  }
  // Slurm starts any other job there by itself, but no part without those that have a queue.
  const bool leavesQueues = !measurement && !wasAsked && record.leader() != 0 &&
                            firstWithRoom(record, description.choicesWithoutQueue, withheld);
  for (const slurm::Choice& choice : description.choices) {
    if (!measurement && !leavesQueues && doubtsHardware) measurement = onIdleNodes(record, choice);
  }
  if (!measurement && !leavesQueues) return false;
  JobFindings& findings = mirror.findingsOf(record.id());
  findings.leavesQueues = leavesQueues;
  findings.measuredUntil =
      now + (measurement && measurement->nodes.empty() ? kHardwareLasts : kFreeRoomLasts);
  findings.askedUntil = now + kFreeRoomLasts;
  findings.measurement = std::move(measurement);
  mirror.reread(record.id(), now);
  return true;
}

std::optional<std::string> whyNever(JobRecord record, const std::string& partition, LiveCluster& cluster,
                                    Time now) {
  JobFindings findings;
  while (true) {
    Description description = describePending(record, &findings, cluster, now);
    Job& job = description.job;
    std::erase_if(job.variants, [&](const Variant& variant) { return variant.partition != partition; });
    if (job.variants.empty()) return std::nullopt;
    if (!description.error.empty()) return reasonText(Reason::Topology, description.error);
    job.leader = 0;
    const Wait wait = cluster.planner().explain(job);
    if (!wait.permanent) return std::nullopt;
    if (findings.measurement) return reasonText(wait.reason, wait.message);
    findings.measurement =
        onIdleNodes(record, *std::ranges::find(description.choices, partition, &slurm::Choice::partition));
    if (!findings.measurement) return std::nullopt;
  }
}

}  // namespace cohort
