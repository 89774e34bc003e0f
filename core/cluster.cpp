#include "core/cluster.hpp"

namespace cohort::core {

namespace {

RunningJobs::iterator positionOf(Running& job) {
  return std::ranges::lower_bound(job.queue->running, &job, VictimFirst());
}

}  // namespace

const Group* Queue::groupOf(ResourceId resource) const {
  const auto found =
      std::ranges::find_if(groups, [&](const Group& group) { return group.find(resource) >= 0; });
  return found == groups.end() ? nullptr : &*found;
}

Cluster::Cluster(Policy given, const Fabric& fabric, const std::vector<Node>& nodes)
    : policy(std::move(given)),
      nodeTable(nodes, buildTree(policy, nodes, fabric)),
      levels(policy, nodeTable.tree().top(),
             std::ranges::any_of(nodes, [](const Node& node) { return !node.cells.empty(); })),
      ledger(policy, nodeTable.resources()),
      gauges(nodeTable),
      kinds(policy, nodeTable, levels, gauges, ledger.resources()),
      placer(nodeTable, gauges, policy.settings.placement),
      queues(policy.queues.size()),
      searchMarks(ledger.tenants().size()),
      queueOfTenant_(ledger.tenants().size()) {
  for (int index = 0; index < std::ssize(queues); ++index) {
    const ClusterQueue& manifest = policy.queues[index];
    Queue& queue = queues[index] = {&manifest, ledger.queue(manifest.name), index};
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
  }
  return compiled;
}

Queue* Cluster::queue(std::string_view name) {
  const Tenant* tenant = ledger.queue(name);
  return tenant == nullptr ? nullptr : &queueOf(*tenant);
}

Workload Cluster::workloadOf(const Job& job, std::size_t index) {
  const Variant& variant = job.variants[index];
  return {.kind = kinds.of(job, variant),
          .queue = queue(variant.queue),
          .tasks = std::max<Count>(variant.shape.tasks, 1),
          .maxTasks = variant.shape.maxTasks,
          .priority = variant.priority,
          .submitTime = job.submitTime,
          .timeLimit = variant.timeLimit,
          .id = job.id,
          .leader = job.leader,
          .preemptions = job.preemptions,
          .neverBorrows = job.neverBorrows,
          .variant = index,
          .partition = &*partitions_.insert(variant.partition).first};
}

Running Cluster::runningOf(const Job& job) {
  Running running{.id = job.id,
                  .priority = job.variant().priority,
                  .startTime = job.startTime,
                  .submitTime = job.submitTime,
                  .endTime = endOf(job.startTime, job.variant().timeLimit),
                  .protectedUntil = job.protectedUntil,
                  .leader = job.leader,
                  .preemptions = job.preemptions,
                  .neverBorrows = job.neverBorrows,
                  .queue = queue(job.variant().queue)};
  const Piece piece = kinds.pieceOf(job.variant().shape);
  for (const Holding& holding : job.holdings) {
    if (holding.node >= 0 && holding.node < nodeTable.size())
      running.footprint.push_back(nodeTable.allocationOf(holding, piece));
  }
  std::ranges::sort(running.footprint, {}, &Allocation::leaf);
  if (running.queue != nullptr) running.charges = chargesOf(job, *running.queue, running.footprint);
  return running;
}

// What no node offers cannot be in the footprint, but counts against quota all the same.
Resources Cluster::amountsOf(const Job& job, const Footprint& footprint) const {
  Resources amounts;
  for (const auto& [resource, amount] : job.variant().shape.perTask)
    amounts[resource] = times(job.variant().shape.tasks, amount);
  for (ResourceId resource = 0; !footprint.empty() && resource < nodeTable.resources().size(); ++resource) {
    Amount& amount = amounts[nodeTable.resources()[resource]] = 0;
    for (const Allocation& allocation : footprint)
      amount = std::min(amount + allocation.amounts[resource], kMostAmount);
  }
  return amounts;
}

Demand Cluster::chargesOf(const Job& job, Queue& queue, const Footprint& footprint) {
  Demand charges;
  for (const auto& [name, amount] : amountsOf(job, footprint)) {
    if (amount == 0) continue;
    const ResourceId resource = ledger.resources().add(name);
    const Group* group = queue.groupOf(resource);
    if (kinds.excluded(resource) || (group == nullptr && isOptional(name))) continue;
    const auto given = job.flavors.find(name);
    const auto flavor = given == job.flavors.end() ? std::nullopt : ledger.flavors().find(given->second);
    if (flavor) {
      charges.push_back({&ledger.account(*queue.tenant, *flavor, resource), amount});
    } else if (group != nullptr) {
      charges.push_back({&likelyAccount(*group, resource, footprint), amount});
    }
  }
  return charges;
}

Account& Cluster::likelyAccount(const Group& group, ResourceId resource, const Footprint& footprint) const {
  const auto best = std::ranges::max_element(group.options, {}, [&](const Option& option) {
    return std::ranges::count_if(footprint, [&](const Allocation& allocation) {
      return kinds.nodesOf(option.flavor).has(allocation.leaf);
    });
  });
  return *best->accounts[group.find(resource)];
}

Running* Cluster::find(JobId job) {
  const auto found = running_.find(job);
  return found == running_.end() ? nullptr : &found->second;
}

Running& Cluster::add(Running job) {
  Running& added = running_[job.id] = std::move(job);
  for (const auto& [account, amount] : added.charges) {
    const auto capacity = static_cast<double>(nodeTable.capacity(account->resource));
    added.pairBits |= bitOf(account->pair);
    if (capacity > 0) added.size = std::max(added.size, static_cast<double>(amount) / capacity);
  }
  sumOfSizes_ += added.size;
  if (added.queue != nullptr) added.queue->running.insert(positionOf(added), &added);
  if (added.endTime < kNever) byEndTime_.insert(&added);
  if (added.leader != 0) byLeader_.emplace(added.leader, &added);
  giveBack(added);
  return added;
}

void Cluster::remove(Running& job) {
  takeAway(job);
  sumOfSizes_ -= job.size;
  if (job.queue != nullptr) job.queue->running.erase(positionOf(job));
  byEndTime_.erase(&job);
  for (auto [part, end] = byLeader_.equal_range(job.leader); part != end; ++part) {
    if (part->second != &job) continue;
    byLeader_.erase(part);
    break;
  }
  running_.erase(JobId{job.id});
}

std::vector<Running*> Cluster::partsOf(JobId leader) const {
  std::vector<Running*> parts;
  for (auto [part, end] = byLeader_.equal_range(leader); part != end; ++part) parts.push_back(part->second);
  return parts;
}

void Cluster::takeAway(Running& job, bool fromNodesToo) {
  ++effort;
  job.absent = true;
  refund(job.charges);
  if (fromNodesToo) nodeTable.vacate(job.footprint);
}

void Cluster::giveBack(Running& job, bool toNodesToo) {
  ++effort;
  job.absent = false;
  charge(job.charges);
  if (toNodesToo) nodeTable.occupy(job.footprint);
}

}  // namespace cohort::core
