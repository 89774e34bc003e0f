#include "core/quota/tournament.hpp"

namespace cohort::core {
namespace {

Standing standingOf(const Cluster& cluster, const Bid& bid, const Tenant& tenant) {
  const auto& [workload, demand, distance] = bid;
  Standing standing{cluster.sharesFairly() ? 0 : distance,
                    {},
                    -workload->precedence,
                    workload->submitTime,
                    workload->id,
                    workload->ordinal};
  if (!cluster.sharesFairly() || tenant.parent == nullptr) return standing;
  const WithDemand withJob(demand);
  standing.share = tenant.share();
  standing.borrowing = static_cast<int>(std::ranges::any_of(demand, [&](const Charge& each) {
    return tenant.overOnAny({&each.account->pair, 1});
  }));
  return standing;
}

Standing bestStandingIn(const Cluster& cluster, const Tenant& tenant, std::uint64_t leadingBits) {
  if (!cluster.sharesFairly() || tenant.parent == nullptr) return {.lowPriority = INT64_MIN};
  return {static_cast<int>((leadingBits & ~tenant.overBits) == 0), tenant.share(), INT64_MIN};
}

// With the last bit, on which no tenant is over, if they are not known.
std::uint64_t leadingBitsOf(const Cluster& cluster, const Workload& workload) {
  for (const Want& want : workload.kind->wants) {
    const Group* group = workload.queue->groupOf(want.resource);
    if (group == nullptr || want.perTask + want.perNode == 0 || !cluster.tariff.outputs().empty()) continue;
    std::uint64_t bits = 0;
    for (const Option& option : group->options)
      bits |= bitOf(option.accounts[group->find(want.resource)]->pair);
    return bits;
  }
  return bitOf(kLastBit);
}

}  // namespace

bool isAdmittedFirst(const Cluster& cluster, const Bid& a, const Bid& b) {
  const auto [ours, theirs] = forkOf(*a.workload->queue->tenant, *b.workload->queue->tenant);
  return standingOf(cluster, a, *ours) < standingOf(cluster, b, *theirs);
}

Tournament::Tournament(const Cluster& cluster)
    : cluster_(cluster), entries_(cluster.ledger.tenants().size()) {
  for (Tenant* tenant : cluster.ledger.tenants()) {
    if (tenant->parent == nullptr) roots_.push_back(tenant);
  }
}

void Tournament::enter(const Queue& queue, const Bid* bid) {
  Entry& entry = entries_[queue.tenant->index];
  if (bid == nullptr && entry.entrant.queue == nullptr) return;
  entry.entrant = {bid == nullptr ? nullptr : &queue, bid};
  touch(queue);
}

void Tournament::enterUnknown(const Queue& queue) {
  entries_[queue.tenant->index].entrant = {&queue};
  touch(queue);
}

void Tournament::expect(const Workload& workload) {
  const std::uint64_t bits = leadingBitsOf(cluster_, workload);
  for (const Tenant* tenant = workload.queue->tenant; tenant != nullptr; tenant = tenant->parent)
    entries_[tenant->index].leadingBits |= bits;
  touch(*workload.queue);
}

void Tournament::touch(const Queue& queue) {
  for (const Tenant* tenant = queue.tenant; tenant != nullptr; tenant = tenant->parent) {
    entries_[tenant->index].stale = true;
  }
}

void Tournament::touchAll() {
  for (Entry& entry : entries_) entry.stale = true;
}

Tournament::Entrant Tournament::winner() { return bestOf(roots_); }

Tournament::Entrant Tournament::bestOf(std::span<Tenant* const> tenants) {
  if (tenants.empty()) return {};
  // Siblings have consecutive indices.
  const Entry* entries = &entries_[tenants.front()->index];
  const Entry* best = nullptr;
  for (std::size_t i = 0; i < tenants.size(); ++i) {
    if (entries[i].stale) refresh(*tenants[i]);
    if (entries[i].entrant.queue != nullptr && (best == nullptr || entries[i].standing < best->standing))
      best = &entries[i];
  }
  return best == nullptr ? Entrant() : best->entrant;
}

void Tournament::refresh(const Tenant& tenant) {
  Entry& entry = entries_[tenant.index];
  entry.stale = false;
  if (!tenant.isQueue) entry.entrant = bestOf(tenant.children);
  const auto [queue, bid] = entry.entrant;
  if (queue == nullptr) return;
  entry.standing = bid == nullptr ? bestStandingIn(cluster_, tenant, entry.leadingBits)
                                  : standingOf(cluster_, *bid, tenant);
}

}  // namespace cohort::core
