#include "core/room/owned_domains.hpp"

namespace cohort::core {

Count OwnedDomains::domainsFor(const Demand& demand) const {
  const auto charge = std::ranges::find(demand, account, &Charge::account);
  return charge == demand.end() ? 1 : (charge->amount + domainSize - 1) / domainSize;
}

void OwnedDomains::count(const Footprint& footprint, int sign) {
  for (const Allocation& allocation : footprint) {
    const DomainId domain = domainOf(allocation.leaf);
    if ((allocations[domain] += sign) == 0) allocations.erase(domain);
  }
}

void DomainOwners::add(std::span<Account* const> accounts) {
  if (levels_.find(level_).value_or(-1) < 0) return;
  Demand measures;
  for (Account* account : accounts) {
    if (domainsOf(*account).domainSize > 0) measures.push_back({account});
  }
  if (measures.empty()) return;
  const Account& account = *leadingCharge(measures)->account;
  OwnedDomains& owned = owned_[{account.tenant, account.flavor}] = domainsOf(account);
  owned.account = &account;
}

OwnedDomains* DomainOwners::of(const Demand& demand) {
  if (empty() || demand.empty()) return nullptr;
  const Account& account = *leadingCharge(demand)->account;
  const auto found = owned_.find({account.tenant, account.flavor});
  return found == owned_.end() ? nullptr : &found->second;
}

// Of the topologies that have nodes of the flavor, one whose own manifest names the level, or else the one
// that has the most.
const Tree& DomainOwners::treeOf(FlavorId flavor) const {
  return *std::ranges::max_element(nodeTable_.trees(), {}, [&](const Tree& tree) {
    Count listed = 0;
    for (DomainId leaf = tree.unlisted(); leaf < tree.size(0) && !tree.isFlat(); ++leaf) {
      if (kinds_.nodesOf(flavor).has(nodeTable_.leafFrom(tree, leaf))) ++listed;
    }
    return std::pair(listed > 0 && levels_.ownLevel(level_, tree.topology()) > 0, listed);
  });
}

// A domain is as large as what a job would be charged for all of its nodes.
const OwnedDomains& DomainOwners::domainsOf(const Account& account) {
  const auto [known, isNew] = byPair_.try_emplace(account.pair);
  OwnedDomains& domains = known->second;
  if (!isNew) return domains;
  const Tree& tree = treeOf(account.flavor);
  domains = {&nodeTable_, &tree, levels_.find(level_, tree.topology()).value()};
  const Mask& flavor = kinds_.nodesOf(account.flavor);
  for (DomainId domain = 0; domain < tree.size(domains.level); ++domain) {
    const auto capacityOf = [&](ResourceId resource) {
      Amount sum = 0;
      for (auto [each, end] = tree.descendants(domains.level, domain, 0); each < end; ++each) {
        const DomainId leaf = nodeTable_.leafFrom(tree, each);
        if (flavor.has(leaf)) sum += nodeTable_.capacity(leaf, resource);
      }
      return sum;
    };
    domains.domainSize = std::max(domains.domainSize, tariff_.charge(account.resource, capacityOf));
  }
  return domains;
}

}  // namespace cohort::core
