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
  if (bid == nullptr && entry.bid == nullptr) return;
  entry.bid = bid;
  touch(queue);
}

void Tournament::touch(const Queue& queue) {
  for (const Tenant* tenant = queue.tenant; tenant != nullptr; tenant = tenant->parent) {
    entries_[tenant->index].stale = true;
  }
}

void Tournament::touchAll() {
  for (Entry& entry : entries_) entry.stale = true;
}

const Bid* Tournament::winner() { return bestOf(roots_); }

const Bid* Tournament::bestOf(std::span<Tenant* const> tenants) {
  if (tenants.empty()) return nullptr;
  // Siblings have consecutive indices.
  const Entry* entries = &entries_[tenants.front()->index];
  const Entry* best = nullptr;
  for (std::size_t i = 0; i < tenants.size(); ++i) {
    if (entries[i].stale) refresh(*tenants[i]);
    if (entries[i].bid != nullptr && (best == nullptr || entries[i].standing < best->standing))
      best = &entries[i];
  }
  return best == nullptr ? nullptr : best->bid;
}

void Tournament::refresh(const Tenant& tenant) {
  Entry& entry = entries_[tenant.index];
  entry.stale = false;
  if (!tenant.isQueue) entry.bid = bestOf(tenant.children);
  if (entry.bid != nullptr) entry.standing = standingOf(cluster_, *entry.bid, tenant);
}

}  // namespace cohort::core
