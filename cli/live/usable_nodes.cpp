#include "cli/live/usable_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "job/gres.hpp"

namespace cohort::live {
namespace {

// The planner itself sees to those of one task.
Amount leastCpusOf(const slurm_job_info_t& job) {
  return job.pn_min_cpus > job.cpus_per_task ? given(job.pn_min_cpus) : 0;
}

}  // namespace

void UsableNodes::narrow(const slurm_job_info_t& job, Variant& variant) {
  const std::span<const Reservation> all = cluster_.reservations;
  const Time end = now_ + std::max<Time>(variant.timeLimit, 1);
  const std::span met(all.begin(), std::ranges::lower_bound(all, end, {}, &Reservation::start));
  Resources unconsumed = parseGresRequest(cluster_.unconsumed.empty() ? "" : textOf(job.tres_per_node));
  std::erase_if(unconsumed, [&](const auto& gres) { return !cluster_.unconsumed.contains(gres.first); });

  const auto [entry, isNew] = known_.try_emplace(fmt::format(
      "{} {} {} {} {} {} {} {} {} {}", variant.partition, textOf(job.exc_nodes), variant.reservation,
      met.size(), unconsumed.empty() ? "" : job.tres_per_node, job.pn_min_tmp_disk, job.sockets_per_node,
      job.cores_per_socket, job.threads_per_core, leastCpusOf(job)));
  Usable& usable = entry->second;
  if (isNew) {
    NodeSet nodes = suitable(job, variant.partition, unconsumed);
    usable.awaitsReserved = leaveOutReserved(nodes, variant.reservation, met);
    if (std::ranges::count(nodes, false) > 0) usable.nodes = std::make_shared<NodeSet>(std::move(nodes));
  }
  variant.allowedNodes = usable.nodes;
  variant.awaitsReservedNodes = usable.awaitsReserved;
}

NodeSet UsableNodes::suitable(const slurm_job_info_t& job, const std::string& partition,
                              const Resources& unconsumed) {
  const std::vector<NodeId> excluded = cluster_.idsOf(job.exc_nodes);
  const auto found = std::ranges::find(cluster_.partitions, partition, &Partition::name);
  NodeSet nodes = found != cluster_.partitions.end() ? found->nodes : NodeSet();
  nodes.resize(cluster_.nodes.size(), cluster_.hidesPartitions);
  for (const NodeId id : excluded) nodes[id] = false;
  for (NodeId id = 0; id < std::ssize(nodes) && !cluster_.hidesNodes; ++id) {
    const NodeLayout& layout = cluster_.layouts[id];
    const Amount cpus = amountOf(cluster_.nodes[id].resources, kCpu);
    const auto hasEnough = [&](const auto& gres) {
      const std::map<NodeId, Amount>& amounts = cluster_.unconsumed.at(gres.first);
      return amounts.contains(id) && amounts.at(id) >= gres.second;
    };
    nodes[id] = nodes[id] && cluster_.tmpDisks[id] >= given(job.pn_min_tmp_disk) &&
                cpus >= leastCpusOf(job) && layout.sockets >= given(job.sockets_per_node) &&
                layout.cores >= given(job.cores_per_socket) * layout.sockets &&
                cpus > (given(job.threads_per_core) - 1) * layout.cores &&
                std::ranges::all_of(unconsumed, hasEnough);
  }
  return nodes;
}

// Returns whether the job lacks nodes for the time being. Within its own reservation, it does not wait for
// those outside.
bool UsableNodes::leaveOutReserved(NodeSet& nodes, const std::string& own,
                                   std::span<const Reservation> met) const {
  NodeSet open(nodes.size(), true);
  for (const Reservation& reservation : met) {
    for (const NodeId id : reservation.nodes) open[id] = open[id] && !reservation.wholeNodes;
  }
  const auto joined = std::ranges::find(met, own, &Reservation::name);
  const bool hasBegun = joined != met.end() && (joined->start <= now_ || joined->flexible);
  if (!own.empty() && !(hasBegun && (joined->flexible || joined->nodes.empty())))
    open.assign(nodes.size(), false);
  if (hasBegun) {
    for (const NodeId id : joined->nodes) open[id] = true;
  }
  bool lacksAny = false;
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    lacksAny = lacksAny || (nodes[id] && !open[id]);
    nodes[id] = nodes[id] && open[id];
  }
  return own.empty() ? lacksAny : !hasBegun;
}

}  // namespace cohort::live
