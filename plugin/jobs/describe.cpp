#include "plugin/jobs/describe.hpp"

#include <algorithm>

#include "job/options.hpp"
#include "job/variants.hpp"

namespace cohort {
namespace {

// How soon a job notices that a reservation has ended.
constexpr Time kReservationLag = 20;

// What the record says outright, and the note's part of that.
Description outline(slurm::JobRecord record, const Settings& settings) {
  Description description{.note = readNote(record.systemComment())};
  Job& job = description.job;
  job.id = record.id();
  job.leader = record.leader();
  job.submitTime = record.submitTime();

  const JobOptions options = readJobOptions(record.spankEnvironment());
  description.error = options.error;
  JobNote& note = description.note;
  note.minNodes = 0;
  note.cpus.clear();
  note.priority = record.qosPriority();
  note.topology = options.topology;
  note.neverBorrows = options.neverBorrows || (settings.onlyRequeueableBorrow && !record.requeueable());
  return description;
}

std::vector<std::string> partitionsWithQueues(Description& description, slurm::JobRecord record,
                                              const LiveCluster& cluster) {
  std::vector<std::string> partitions;
  for (std::string& partition : record.partitions()) {
    if (!cluster.hasQueue(partition)) {
      if (description.openPartition.empty()) description.openPartition = partition;
    } else if (cluster.startsJobs(partition)) {
      partitions.push_back(std::move(partition));
    }
  }
  return partitions;
}

// --switches=1 and --segment, unless our own options say otherwise.
void addSlurmsTopology(Description& description, slurm::JobRecord record, const Levels& levels, Time now) {
  const std::string leafSwitch = "level0";
  std::optional<TopologyRequest>& topology = description.note.topology;
  if (topology || !levels.find(leafSwitch)) return;
  if (const std::optional<Time> until = record.oneSwitchUntil(); until && *until > now) {
    topology = TopologyRequest{Mode::Required, leafSwitch};
    description.validUntil = *until;
  } else if (const Count nodes = record.segmentNodes(); nodes > 0) {
    topology = TopologyRequest{Mode::Unconstrained, "", nodes, leafSwitch};
  }
}

// Nodes that were added after the cluster was read are left out until it is read again.
std::vector<Holding> holdingsOf(slurm::JobRecord record, const LiveCluster& cluster) {
  const std::vector<Node>& nodes = cluster.planner().nodes();
  std::vector<Holding> holdings = record.holdings();
  std::erase_if(holdings, [&](const Holding& holding) { return holding.node >= std::ssize(nodes); });
  for (Holding& holding : holdings) {
    const Node& node = nodes[holding.node];
    if (node.cells.empty()) continue;
    const slurm::Slots slots = record.slotsOn(holding.node);
    holding.cells = cellsHeld(*cluster.setup().machines.of(node.name), node, slots.cores, slots.gpus);
  }
  return holdings;
}

std::vector<Amount> unevenCpus(std::span<const Holding> holdings) {
  std::vector<Amount> cpus;
  for (const Holding& holding : holdings) cpus.push_back(amountOf(holding.resources, kCpu));
  if (std::ranges::adjacent_find(cpus, std::not_equal_to()) == cpus.end()) cpus.clear();
  return cpus;
}

}  // namespace

Description describePending(slurm::JobRecord record, LiveCluster& cluster, Time now) {
  Description description = outline(record, cluster.settings());
  Job& job = description.job;
  description.note.flavors.clear();
  const std::vector<std::string> partitions = partitionsWithQueues(description, record, cluster);
  job.variants.clear();
  if (partitions.empty()) return description;

  addSlurmsTopology(description, record, cluster.planner().levels(), now);
  job.multifactor = record.multifactor();
  job.constraint = record.constraint();
  job.prefer = record.prefer();
  job.requiredNodes = record.requiredNodes();
  std::erase_if(job.requiredNodes,
                [&](NodeId node) { return node >= std::ssize(cluster.planner().nodes()); });
  NodeSet allowed = record.allowedNodes(now);
  if (partitions.size() > 1 || !cluster.spans(partitions.front(), allowed)) {
    description.validUntil = std::min(description.validUntil, now + kReservationLag);
  }
  const auto allowedNodes = cluster.share(std::move(allowed));
  const Request request = record.request();
  if (request.maxNodes > request.minNodes) description.note.minNodes = request.minNodes;
  for (const std::string& partition : partitions) {
    Variant& variant = job.variants.emplace_back(
        variantIn(partition, request, record.nice(), description.note, cluster.settings().jobDefaults));
    variant.timeLimit = record.timeLimit();
    variant.allowedNodes = allowedNodes;
  }
  applyNote(description.note, job);
  return description;
}

Description describeRunning(slurm::JobRecord record, const LiveCluster& cluster) {
  Description description = outline(record, cluster.settings());
  Job& job = description.job;
  const std::vector<std::string> partitions = record.partitions();
  job.variant() = variantIn(partitions.empty() ? "" : partitions.front(), record.request(), record.nice(),
                            description.note, cluster.settings().jobDefaults);
  job.variant().timeLimit = record.timeLimit();
  job.running = true;
  job.startTime = record.startTime();
  job.protectedUntil = record.protectedUntil();
  job.holdings = holdingsOf(record, cluster);
  description.note.cpus = unevenCpus(job.holdings);
  applyNote(description.note, job);
  return description;
}

void writeNote(slurm::JobRecord record, const JobNote& note) {
  const std::string comment = withNote(record.systemComment(), note);
  if (comment != record.systemComment()) record.setSystemComment(comment);
}

Resources totalOf(std::span<const Holding> holdings) {
  Resources total;
  for (const Holding& holding : holdings) {
    for (const auto& [name, amount] : holding.resources) total[name] += amount;
  }
  return total;
}

std::vector<NodeId> nodesOf(std::span<const Holding> holdings) {
  std::vector<NodeId> nodes;
  nodes.reserve(holdings.size());
  for (const Holding& holding : holdings) nodes.push_back(holding.node);
  return nodes;
}

}  // namespace cohort
