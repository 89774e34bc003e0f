#include "core/cluster.hpp"

#include "core/quota/charge.hpp"

namespace cohort::core {
namespace {

RunningJobs::iterator positionOf(Running& job) {
  return std::ranges::lower_bound(job.queue->running, &job, VictimFirst());
}

// A job that is charged nothing is as large as what it takes of the nodes.
double sizeOf(const Running& job, const NodeTable& nodeTable) {
  double size = 0;
  const auto weigh = [&](ResourceId resource, Amount amount) {
    const auto capacity = static_cast<double>(nodeTable.capacity(resource));
    if (capacity > 0) size = std::max(size, static_cast<double>(amount) / capacity);
  };
  for (const auto& [account, amount] : job.charges) weigh(account->resource, amount);
  for (ResourceId resource = 0; job.charges.empty() && resource < nodeTable.resources().size(); ++resource) {
    weigh(resource, totalOf(job.footprint, resource));
  }
  return size;
}

}  // namespace

Cluster::Cluster(Policy given, const Fabric& fabric, const std::vector<Node>& nodes)
    : policy(std::move(given)),
      nodeTable(nodes, buildTree(policy, nodes, fabric)),
      levels(policy, nodeTable.tree().top(),
             std::ranges::any_of(nodes, [](const Node& node) { return !node.cells.empty(); })),
      ledger(policy, nodeTable.resources()),
      gauges(nodeTable),
      kinds(policy, nodeTable, levels, gauges, ledger.resources()),
      domainOwners(nodeTable, kinds, levels.find(policy.settings.guaranteeLevel).value_or(-1)),
      placer(policy, nodeTable, kinds, gauges),
      queues(policy.queues.size()),
      searchMarks(ledger.tenants().size()),
      queueOfTenant_(ledger.tenants().size()),
      jobsOn_(nodes.size()) {
  for (int index = 0; index < std::ssize(queues); ++index) {
    const ClusterQueue& manifest = policy.queues[index];
    Queue& queue = queues[index] = {&manifest, ledger.queue(manifest.name), index};
    const auto& minRuntime = policy.settings.minRuntime;
    if (minRuntime.contains(manifest.name)) queue.minRuntime = minRuntime.at(manifest.name);
    for (const ResourceGroup& group : manifest.resourceGroups)
      queue.groups.push_back(compile(*queue.tenant, group));
    queueOfTenant_[queue.tenant->index] = &queue;
  }
}

Group Cluster::compile(Tenant& tenant, const ResourceGroup& group) {
  Group compiled;
  for (const std::string& resource : group.coveredResources) {
    compiled.resources.push_back(ledger.resources().add(resource));
  }
  for (const FlavorQuotas& quotas : group.flavors) {
    const FlavorId flavor = ledger.flavors().find(quotas.flavor).value();
    Option& option = compiled.options.emplace_back(Option{flavor, policy.flavors.at(flavor).hasTopology});
    for (const ResourceId resource : compiled.resources) {
      option.accounts.push_back(&ledger.account(tenant, flavor, resource));
    }
    domainOwners.add(option.accounts);
  }
  return compiled;
}

Queue* Cluster::queue(std::string_view name) {
  const Tenant* tenant = ledger.queue(name);
  return tenant == nullptr ? nullptr : &queueOf(*tenant);
}

std::vector<Workload> Cluster::workloadsOf(const Job& job) {
  std::vector<Workload> workloads;
  for (const Variant& variant : job.variants) {
    Queue* its = queue(variant.queue);
    if (its == nullptr) continue;
    workloads.push_back({.kind = kinds.of(job, variant),
                         .queue = its,
                         .partition = &*partitions_.insert(variant.partition).first,
                         .tasks = std::max<Count>(variant.shape.tasks, 1),
                         .maxTasks = variant.shape.maxTasks,
                         .wantedNodes = variant.shape.wantedNodes,
                         .priority = variant.priority,
                         .multifactor = job.multifactor,
                         .submitTime = job.submitTime,
                         .timeLimit = variant.timeLimit,
                         .exemptTime = std::max(variant.exemptTime, its->minRuntime),
                         .id = job.id,
                         .leader = job.leader,
                         .variant = static_cast<int>(&variant - job.variants.data()),
                         .preemptions = job.preemptions,
                         .neverBorrows = job.neverBorrows,
                         .requeueable = job.requeueable,
                         .displaced = job.displaced});
    if (job.leader != 0) break;
  }
  return workloads;
}

Running Cluster::runningOf(const Job& job) {
  const Variant& variant = job.variant();
  Running running{.id = job.id,
                  .priority = variant.priority,
                  .startTime = job.startTime,
                  .submitTime = job.submitTime,
                  .endTime = endOf(job.startTime, variant.timeLimit),
                  .protectedUntil = job.protectedUntil,
                  .leader = job.leader,
                  .preemptions = job.preemptions,
                  .neverBorrows = job.neverBorrows,
                  .requeueable = job.requeueable,
                  .inReservation = !variant.reservation.empty(),
                  .queue = queue(variant.queue),
                  .preemptClass = job.preemptClass};
  const Piece piece = kinds.pieceOf(variant.shape);
  for (const Holding& holding : job.holdings) {
    if (holding.node >= 0 && holding.node < nodeTable.size()) {
      running.footprint.push_back(nodeTable.allocationOf(holding, piece));
    }
  }
  std::ranges::sort(running.footprint, {}, &Allocation::leaf);
  if (running.queue == nullptr) return running;
  if (running.queue->minRuntime > 0) {
    running.protectedUntil = std::max(job.protectedUntil, endOf(job.startTime, running.queue->minRuntime));
  }
  running.charges = chargeOf(*this, job, *running.queue, running.footprint);
  return running;
}

Running* Cluster::find(JobId job) {
  const auto found = running_.find(job);
  return found == running_.end() ? nullptr : &found->second;
}

Running& Cluster::add(Running job) {
  Running& added = running_[job.id] = std::move(job);
  for (const Charge& each : added.charges) added.pairBits |= bitOf(each.account->pair);
  sumOfSizes_ += added.size = sizeOf(added, nodeTable);
  added.home = domainOwners.of(added.charges);
  if (added.queue != nullptr) added.queue->running.insert(positionOf(added), &added);
  if (!added.preemptClass.empty()) ++withPreemptClass_;
  for (const Allocation& allocation : added.footprint) jobsOn_[allocation.leaf].push_back(&added);
  if (added.endTime < kNever) byEndTime_.insert(&added);
  if (added.leader != 0) byLeader_[added.leader].push_back(&added);
  giveBack(added);
  return added;
}

void Cluster::remove(Running& job) {
  takeAway(job);
  sumOfSizes_ -= job.size;
  if (job.queue != nullptr) job.queue->running.erase(positionOf(job));
  if (!job.preemptClass.empty()) --withPreemptClass_;
  for (const Allocation& allocation : job.footprint) std::erase(jobsOn_[allocation.leaf], &job);
  byEndTime_.erase(&job);
  if (job.leader != 0) std::erase(byLeader_.at(job.leader), &job);
  if (job.leader != 0 && byLeader_.at(job.leader).empty()) byLeader_.erase(job.leader);
  running_.erase(JobId{job.id});
}

void Cluster::count(Running& job, int sign, bool onNodesToo) {
  ++effort;
  job.absent = sign < 0;
  for (const auto& [account, amount] : job.charges) {
    account->charge(sign * amount);
    if (job.neverBorrows) account->pin(sign * amount);
  }
  if (job.home != nullptr) job.home->count(job.footprint, sign);
  if (onNodesToo) sign < 0 ? nodeTable.vacate(job.footprint) : nodeTable.occupy(job.footprint);
}

}  // namespace cohort::core
