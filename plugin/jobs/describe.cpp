#include "plugin/jobs/describe.hpp"

#include <algorithm>

#include "job/options.hpp"
#include "job/variants.hpp"
#include "plugin/slurm/jobs/preempt_classes.hpp"

namespace cohort {
namespace {

// What the record says outright, and the note's part of that.
Description outline(slurm::JobRecord record, const JobOptions& options) {
  Description description{.note = readNote(record.systemComment()), .error = options.error};
  Job& job = description.job;
  job.id = record.id();
  job.leader = record.leader();
  job.submitTime = record.submitTime();
  job.account = record.account();
  job.user = record.user();
  job.requeueable = record.requeueable();
  description.note.minNodes = 0;
  description.note.cpus.clear();
  description.note.topology = options.topology;
  description.note.slurmSegment = record.segmentNodes();
  return description;
}

// `scontrol top` works by changing nice values, and must give no user the power to preempt.
std::int64_t niceOf(slurm::JobRecord record, const LiveCluster& cluster) {
  return cluster.slurmConf().usersMayTop ? std::max<std::int64_t>(record.nice(), 0) : record.nice();
}

// For the time being, so the job is not told that it can never run.
void narrow(Variant& variant, LiveCluster& cluster, const std::function<bool(NodeId)>& allows) {
  NodeSet allowed(cluster.planner().nodes().size());
  for (NodeId node = 0; node < std::ssize(allowed); ++node) {
    allowed[node] = (!variant.allowedNodes || (*variant.allowedNodes)[node]) && allows(node);
  }
  variant.allowedNodes = cluster.share(std::move(allowed));
  variant.awaitsReservedNodes = true;
}

void addVariant(Description& description, const slurm::Choice& choice, Variant variant) {
  description.choices.push_back(choice);
  description.job.variants.push_back(std::move(variant));
}

// A job that keeps apart from other users' can share the nodes that are open to it now, or take whole ones.
void addVariants(Description& description, slurm::JobRecord record, const slurm::Choice& choice,
                 Variant variant, const JobFindings& findings, LiveCluster& cluster) {
  variant.leastDemand = findings.leastDemand;
  const Measurement* measured =
      findings.measurement && findings.measurement->choice == choice ? &*findings.measurement : nullptr;
  if (measured != nullptr) {
    variant.shape = measured->shape;
    for (const auto& [name, amount] : measured->total)
      variant.leastDemand[name] = std::max(variant.leastDemand[name], amount);
  }
  if (measured != nullptr && !measured->nodes.empty()) {
    narrow(variant, cluster, [&](NodeId node) { return std::ranges::binary_search(measured->nodes, node); });
    return addVariant(description, choice, std::move(variant));
  }
  if (!findings.avoided.empty()) {
    narrow(variant, cluster, [&](NodeId node) {
      return !findings.avoided.contains({"", node}) && !findings.avoided.contains({choice.partition, node});
    });
  }
  if (findings.keepsApart) {
    Variant sharing = variant;
    const NodeSet shared = slurm::sharedNodes(record, choice);
    narrow(sharing, cluster, [&](NodeId node) { return node < std::ssize(shared) && shared[node]; });
    addVariant(description, choice, std::move(sharing));
    variant.shape.exclusive = description.dependsOnOthers = true;
  }
  addVariant(description, choice, std::move(variant));
}

// --switches=1, unless our own options say otherwise.
void addSwitchLimit(Description& description, slurm::JobRecord record, const Levels& levels, Time now) {
  const std::string leafSwitch = "level0";
  std::optional<TopologyRequest>& topology = description.note.topology;
  if (topology || !levels.find(leafSwitch)) return;
  if (const std::optional<Time> until = record.oneSwitchUntil(); until && *until > now) {
    topology = TopologyRequest{Mode::Required, leafSwitch};
    description.validUntil = *until;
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

Description describePending(slurm::JobRecord record, const JobFindings* findings, LiveCluster& cluster,
                            Time now) {
  const JobOptions options = readJobOptions(record.spankEnvironment());
  Description description = outline(record, options);
  Job& job = description.job;
  JobNote& note = description.note;
  note.queue.clear();
  note.flavors.clear();
  note.wasRequeueable = false;
  note.neverBorrows = options.neverBorrows || (cluster.settings().onlyRequeueableBorrow && !job.requeueable);
  addSwitchLimit(description, record, cluster.planner().levels(), now);
  job.multifactor = record.priority();
  job.displaced = wasDisplaced(note);
  job.constraint = record.constraint();
  job.prefer = record.prefer();
  job.requiredNodes = record.requiredNodes();
  const std::size_t nodes = cluster.planner().nodes().size();
  std::erase_if(job.requiredNodes, [&](std::size_t node) { return node >= nodes; });

  job.variants.clear();
  for (const slurm::Choice& choice : slurm::choicesOf(record)) {
    std::optional<slurm::Terms> terms = slurm::preflight(record, choice, now);
    if (!terms) continue;
    const std::string_view queue = cluster.chooser().queueOf(choice.partition, job.account, choice.qos);
    if (queue.empty()) {
      description.choicesWithoutQueue.push_back(choice);
      continue;
    }
    if (terms->request.maxNodes > terms->request.minNodes) note.minNodes = terms->request.minNodes;
    note.priority = terms->qosPriority;
    Variant variant = variantIn(choice.partition, queue, std::move(terms->request), niceOf(record, cluster),
                                note, cluster.settings().jobDefaults);
    variant.qos = choice.qos;
    variant.reservation = choice.reservation;
    variant.timeLimit = terms->timeLimit;
    variant.exemptTime = terms->exemptTime;
    // Nodes may have been added since the cluster was read.
    variant.allowedNodes =
        !terms->nodes || terms->nodes->size() == nodes ? terms->nodes : cluster.share(*terms->nodes);
    variant.awaitsReservedNodes = terms->awaitsReservedNodes;
    variant.preemptableClasses = std::move(terms->preemptableClasses);
    description.dependsOnOthers |= terms->awaitsReservedNodes || !choice.reservation.empty();
    addVariants(description, record, choice, std::move(variant),
                findings != nullptr ? *findings : JobFindings(), cluster);
  }
  note.priority = record.qosPriority();
  applyNote(note, job);
  if (findings != nullptr) job.preemptions += findings->displacements;
  return description;
}

// The note keeps the protection that it started with, whatever its user has changed since. Its queue is that
// of today's policy and accounts, or the last that it had if they give it none.
Description describeRunning(slurm::JobRecord record, const LiveCluster& cluster) {
  const JobOptions options = readJobOptions(record.spankEnvironment());
  Description description = outline(record, options);
  Job& job = description.job;
  JobNote& note = description.note;
  const std::vector<std::string> partitions = record.partitions();
  const std::string partition = partitions.empty() ? "" : partitions.front();
  std::string queue(cluster.chooser().queueOf(partition, job.account, record.qos()));
  if (queue == kLacksQueue && cluster.isQueue(note.queue)) queue = note.queue;
  note.queue = queue != partition ? queue : "";
  note.priority = note.flavors.empty() ? record.qosPriority() : std::min(note.priority, record.qosPriority());
  note.neverBorrows |= options.neverBorrows;

  Variant& variant = job.variant() = variantIn(partition, queue, record.request(), niceOf(record, cluster),
                                               note, cluster.settings().jobDefaults);
  variant.qos = record.qos();
  variant.reservation = record.reservation();
  variant.timeLimit = record.timeLimit();
  job.running = true;
  job.startTime = record.startTime();
  job.protectedUntil = slurm::isExemptByPriority(record) ? kNever : record.protectedUntil();
  job.preemptClass = slurm::preemptClassOf(record, cluster.isQueue(queue));
  job.holdings = holdingsOf(record, cluster);
  note.cpus = unevenCpus(job.holdings);
  applyNote(note, job);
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
