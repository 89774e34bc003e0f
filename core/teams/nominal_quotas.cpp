#include "core/teams/nominal_quotas.hpp"

#include <utility>

#include "core/teams/loan_calendar.hpp"

namespace cohort::core {
namespace {

using Nominals = std::map<const Account*, Amount>;

const Account* rootOf(const Account* account) {
  return account->parent == nullptr ? account : rootOf(account->parent);
}

Tenant& memberNamed(Ledger& ledger, const std::string& name) {
  Tenant* queue = ledger.queue(name);
  return queue != nullptr ? *queue : **std::ranges::find(ledger.tenants(), name, &Tenant::name);
}

Nominals afterLoans(Ledger& ledger, const Policy& policy, Time now) {
  Nominals nominals;
  for (const Tenant* tenant : ledger.tenants()) {
    for (const Account* account : tenant->accounts) {
      if (account->quota != nullptr) nominals[account] = account->quota->nominal;
    }
  }
  for (const Loan& loan : policy.loans) {
    if (!isInForce(loan, now)) continue;
    const FlavorId flavor = ledger.flavors().find(loan.flavor).value();
    for (const auto& [name, amount] : loan.resources) {
      const ResourceId resource = ledger.resources().add(name);
      nominals[&ledger.account(memberNamed(ledger, loan.from), flavor, resource)] -= amount;
      nominals[&ledger.account(memberNamed(ledger, loan.to), flavor, resource)] += amount;
    }
  }
  return nominals;
}

// What the flavor's nodes in service hold, and what still runs on its drained ones. Nothing for a resource
// that its nodes do not have at all.
std::optional<Amount> capacityOf(const Cluster& cluster, const Account& account) {
  const NodeTable& nodes = cluster.nodeTable;
  Amount installed = 0;
  Amount inService = 0;
  cluster.kinds.nodesOf(account.flavor).visit([&](DomainId leaf) {
    const auto whole = [&](ResourceId each) { return nodes.capacity(leaf, each); };
    const auto inUse = [&](ResourceId each) {
      return whole(each) == 0 ? 0 : whole(each) - nodes.free(leaf)[each];
    };
    const Amount amount = cluster.tariff.charge(account.resource, whole);
    installed += amount;
    if (isInService(nodes.state(leaf))) inService += amount;
    if (nodes.state(leaf) == NodeState::Drained) inService += cluster.tariff.charge(account.resource, inUse);
    return true;
  });
  return installed == 0 ? std::nullopt : std::optional(inService);
}

std::map<const Account*, Amount> capacitiesOf(const Cluster& cluster) {
  std::map<PairId, std::optional<Amount>> byPair;
  std::map<const Account*, Amount> byRoot;
  for (const Tenant* tenant : cluster.ledger.tenants()) {
    if (tenant->parent != nullptr) break;
    for (const Account* account : tenant->accounts) {
      const auto [capacity, isNew] = byPair.try_emplace(account->pair);
      if (isNew) capacity->second = capacityOf(cluster, *account);
      if (capacity->second) byRoot[account] = *capacity->second;
    }
  }
  return byRoot;
}

}  // namespace

NominalQuotas::NominalQuotas(Cluster& cluster, Time now) : cluster_(cluster) {
  if (cluster.policy.loans.empty()) return;
  for (Time time = now; (time = nextLoanChange(cluster.policy, time)) < kNever;) apply(time);
  nextLoanChange_ = now;
}

bool NominalQuotas::advanceTo(Time now) {
  bool isDue = nextLoanChange_ <= now;
  if (isDue) nextLoanChange_ = nextLoanChange(cluster_.policy, now);
  if (cluster_.policy.settings.quotaFollowsCapacity) {
    const NodeTable& nodes = cluster_.nodeTable;
    const std::pair seen(nodes.serviceChanges(), nodes.outOfService() > 0 ? nodes.moment() : 0);
    if (std::exchange(nodesSeen_, seen) != seen) {
      const auto before = std::exchange(capacities_, capacitiesOf(cluster_));
      isDue = isDue || capacities_ != before;
    }
  }
  return isDue && apply(now);
}

bool NominalQuotas::apply(Time now) {
  Nominals nominals = afterLoans(cluster_.ledger, cluster_.policy, now);
  Nominals sums;
  for (const auto& [account, nominal] : nominals) sums[rootOf(account)] += nominal;
  for (auto& [account, nominal] : nominals) {
    const auto capacity = capacities_.find(rootOf(account));
    if (capacity != capacities_.end() && sums[capacity->first] > capacity->second)
      nominal =
          static_cast<Amount>(static_cast<__int128>(nominal) * capacity->second / sums[capacity->first]);
  }
  return cluster_.ledger.setNominals(nominals);
}

}  // namespace cohort::core
