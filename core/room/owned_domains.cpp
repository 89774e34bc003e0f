#include "core/room/owned_domains.hpp"

namespace cohort::core {

Count OwnedDomains::domainsFor(const Demand& demand) const {
  const auto charge = std::ranges::find(demand, account, &Charge::account);
  return charge == demand.end() ? 1 : (charge->amount + domainSize - 1) / domainSize;
}

void OwnedDomains::count(const Footprint& footprint, int sign) {
  for (const Allocation& allocation : footprint) {
    const DomainId domain = tree->ancestor(0, allocation.leaf, level);
    if ((allocations[domain] += sign) == 0) allocations.erase(domain);
  }
}

void DomainOwners::add(std::span<Account* const> accounts) {
  if (level_ < 0) return;
  Demand measures;
  for (Account* account : accounts) {
    if (largestDomain(*account) > 0) measures.push_back({account});
  }
  if (measures.empty()) return;
  const Account& account = *leadingCharge(measures)->account;
  owned_[{account.tenant, account.flavor}] = {&nodeTable_.tree(), level_, largestDomain(account), &account};
}

OwnedDomains* DomainOwners::of(const Demand& demand) {
  if (empty() || demand.empty()) return nullptr;
  const Account& account = *leadingCharge(demand)->account;
  const auto found = owned_.find({account.tenant, account.flavor});
  return found == owned_.end() ? nullptr : &found->second;
}

Amount DomainOwners::largestDomain(const Account& account) {
  const auto [known, isNew] = largestDomains_.try_emplace(account.pair);
  if (!isNew) return known->second;
  const Tree& tree = nodeTable_.tree();
  std::vector<Amount> sizes(tree.size(level_));
  kinds_.nodesOf(account.flavor).visit([&](DomainId leaf) {
    Amount& size = sizes[tree.ancestor(0, leaf, level_)] += nodeTable_.capacity(leaf, account.resource);
    known->second = std::max(known->second, size);
    return true;
  });
  return known->second;
}

}  // namespace cohort::core
