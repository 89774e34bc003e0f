#include "core/intake.hpp"

#include "core/quota/charge.hpp"

namespace cohort::core {
namespace {

bool isGpuType(std::string_view resource) {
  return resource.size() > kGpu.size() && resource.starts_with(kGpu) && resource[kGpu.size()] == ':';
}

bool leavesGpuTypeOpen(const Shape& shape) {
  const auto namesOne = [](const auto& entry) { return isGpuType(entry.first); };
  return amountOf(shape.perTask, kGpu) + amountOf(shape.perNode, kGpu) > 0 && !shape.exclusive &&
         std::ranges::none_of(shape.perTask, namesOne) && std::ranges::none_of(shape.perNode, namesOne);
}

// The cluster's types, first those in which the queue has nominal quota. None if they are all alike to it.
std::vector<ResourceId> gpuTypesFor(const Cluster& cluster, const Queue& queue) {
  const Names& names = cluster.nodeTable.resources();
  const auto accountsFor = [&](ResourceId type, Amount leastNominal) {
    return std::ranges::any_of(queue.tenant->accounts, [&](const Account* account) {
      return account->quota != nullptr && account->nominal() >= leastNominal &&
             cluster.tariff.charges(account->resource, type);
    });
  };
  std::vector<ResourceId> types;
  for (ResourceId resource = 0; resource < names.size(); ++resource) {
    if (isGpuType(names[resource])) types.push_back(resource);
  }
  if (std::ranges::none_of(types, [&](ResourceId type) { return accountsFor(type, 0); })) return {};
  std::stable_partition(types.begin(), types.end(), [&](ResourceId type) { return accountsFor(type, 1); });
  return types;
}

Variant withGpuType(Variant variant, const std::string& type) {
  std::erase_if(variant.leastDemand,
                [&](const auto& entry) { return isGpuType(entry.first) && entry.first != type; });
  for (Resources* resources : {&variant.shape.perTask, &variant.shape.perNode}) {
    if (const Amount gpus = amountOf(*resources, kGpu); gpus > 0) (*resources)[type] = gpus;
  }
  return variant;
}

// A job keeps its type open too if it may need GPUs of several types, or of none.
std::vector<std::shared_ptr<const Kind>> kindsOf(Cluster& cluster, const Job& job, const Variant& variant,
                                                 const Queue& queue) {
  std::vector<std::shared_ptr<const Kind>> kinds;
  const NodeTable& nodes = cluster.nodeTable;
  Amount untyped = nodes.capacity(*nodes.resources().find(kGpu));
  Amount mostOfOneType = 0;
  for (const ResourceId type :
       leavesGpuTypeOpen(variant.shape) ? gpuTypesFor(cluster, queue) : std::vector<ResourceId>()) {
    kinds.push_back(cluster.kinds.of(job, withGpuType(variant, nodes.resources()[type])));
    untyped -= nodes.capacity(type);
    mostOfOneType = std::max(mostOfOneType, nodes.capacity(type));
  }
  const Shape& shape = variant.shape;
  const Amount gpus = times(shape.tasks, amountOf(shape.perTask, kGpu)) +
                      times(shape.minNodes, amountOf(shape.perNode, kGpu));
  if (kinds.empty() || untyped > 0 || gpus > mostOfOneType) kinds.push_back(cluster.kinds.of(job, variant));
  return kinds;
}

Workload workloadOf(Cluster& cluster, const Job& job, const Variant& variant, Queue& queue) {
  return {.queue = &queue,
          .user = queue.user(job.user),
          .partition = &*cluster.partitions.insert(variant.partition).first,
          .tasks = std::max<Count>(variant.shape.tasks, 1),
          .maxTasks = variant.shape.maxTasks,
          .wantedNodes = variant.shape.wantedNodes,
          .priority = variant.priority,
          .precedence = cluster.policy.settings.ordersByMultifactor ? 0 : variant.priority,
          .multifactor = job.multifactor,
          .submitTime = job.submitTime,
          .timeLimit = variant.timeLimit,
          .exemptTime = std::max(variant.exemptTime, queue.minRuntime),
          .id = job.id,
          .leader = job.leader,
          .variant = static_cast<int>(&variant - job.variants.data()),
          .preemptions = job.preemptions,
          .neverBorrows = job.neverBorrows || variant.timeLimit > queue.policy->maxBorrowTime,
          .pinsQuota = job.neverBorrows,
          .requeueable = job.requeueable,
          .displaced = job.displaced};
}

}  // namespace

std::vector<Workload> workloadsOf(Cluster& cluster, const Job& job) {
  std::vector<Workload> workloads;
  for (const Variant& variant : job.variants) {
    Queue* queue = cluster.queue(variant.queue);
    if (queue == nullptr) continue;
    for (std::shared_ptr<const Kind>& kind : kindsOf(cluster, job, variant, *queue)) {
      Workload& workload = workloads.emplace_back(workloadOf(cluster, job, variant, *queue));
      workload.kind = std::move(kind);
      workload.ordinal = static_cast<int>(workloads.size());
    }
  }
  if (job.leader != 0 && workloads.size() > 1) {
    workloads[0].others = std::make_shared<std::vector<Workload>>(workloads.begin() + 1, workloads.end());
    workloads.resize(1);
  }
  return workloads;
}

Running runningOf(Cluster& cluster, const Job& job) {
  const Variant& variant = job.variant();
  Running running{.pinsQuota = job.neverBorrows,
                  .requeueable = job.requeueable,
                  .inReservation = !variant.reservation.empty(),
                  .leader = job.leader,
                  .startTime = job.startTime,
                  .queue = cluster.queue(variant.queue),
                  .id = job.id,
                  .priority = variant.priority,
                  .submitTime = job.submitTime,
                  .endTime = endOf(job.startTime, variant.timeLimit),
                  .protectedUntil = job.protectedUntil,
                  .preemptions = job.preemptions,
                  .preemptClass = job.preemptClass};
  const Piece piece = cluster.kinds.pieceOf(variant);
  for (const Holding& holding : job.holdings) {
    if (holding.node >= 0 && holding.node < cluster.nodeTable.size())
      running.footprint.push_back(cluster.nodeTable.allocationOf(holding, piece));
  }
  std::ranges::sort(running.footprint, {}, &Allocation::leaf);
  if (running.queue == nullptr) return running;
  if (running.queue->minRuntime > 0)
    running.protectedUntil = std::max(job.protectedUntil, endOf(job.startTime, running.queue->minRuntime));
  running.user = running.queue->user(job.user);
  running.charges = chargeOf(cluster, job, *running.queue, running.footprint);
  return running;
}

}  // namespace cohort::core
