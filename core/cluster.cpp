#include "core/cluster.hpp"

namespace cohort::core {
namespace {

// A job that is charged nothing that nodes have is as large as what it takes of the nodes.
double sizeOf(const Running& job, const NodeTable& nodeTable) {
  double size = 0;
  const auto weigh = [&](ResourceId resource, Amount amount) {
    const auto capacity = static_cast<double>(nodeTable.capacity(resource));
    if (capacity > 0) size = std::max(size, static_cast<double>(amount) / capacity);
  };
  for (const auto& [account, amount] : job.charges) weigh(account->resource, amount);
  if (size > 0) return size;
  for (ResourceId resource = 0; resource < nodeTable.resources().size(); ++resource) {
    weigh(resource, totalOf(job.footprint, resource));
  }
  return size;
}

}  // namespace

Cluster::Cluster(Policy given, const Fabric& fabric, const std::vector<Node>& nodes)
    : policy(std::move(given)),
      nodeTable(nodes, buildTrees(policy, nodes, fabric)),
      levels(policy, nodeTable.tree().top(),
             std::ranges::any_of(nodes, [](const Node& node) { return !node.cells.empty(); })),
      ledger(policy, nodeTable.resources()),
      tariff(policy, ledger.resources()),
      gauges(nodeTable),
      kinds(policy, nodeTable, levels, gauges, ledger.resources()),
      domainOwners(nodeTable, kinds, tariff, levels, policy.settings.guaranteeLevel),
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

double Cluster::weightOf(ResourceId resource) const {
  static const AdmissionFairSharing kDefaults;
  const auto& weights =
      (policy.admissionFairSharing ? *policy.admissionFairSharing : kDefaults).resourceWeights;
  const auto weight = weights.find(ledger.resources()[resource]);
  return weight == weights.end() ? 1 : weight->second;
}

Running* Cluster::find(JobId job) {
  const auto found = running_.find(job);
  return found == running_.end() ? nullptr : &found->second;
}

Running& Cluster::add(Running job) {
  Running& added = running_[job.id] = std::move(job);
  for (const Charge& each : added.charges) added.pairBits |= bitOf(each.account->pair);
  sumOfSizes_ += added.size = sizeOf(added, nodeTable);
  added.turn = {added.priority};
  added.stake = stakeOf(added.charges);
  ++withStake_[static_cast<int>(added.stake)];
  added.home = domainOwners.of(added.charges);
  if (added.queue != nullptr) added.queue->add(added);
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
  --withStake_[static_cast<int>(job.stake)];
  if (job.queue != nullptr) job.queue->remove(job);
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
    if (job.pinsQuota) account->pin(sign * amount);
    if (job.inReservation) account->reserve(sign * amount);
    if (job.user != nullptr) job.user->held[account->resource] += sign * amount;
  }
  if (job.home != nullptr) job.home->count(job.footprint, sign);
  if (onNodesToo) sign < 0 ? nodeTable.vacate(job.footprint) : nodeTable.occupy(job.footprint);
}

}  // namespace cohort::core
