// Under a guaranteeLevel, a queue owns as many domains of that level as its nominal quota fills. No domain is
// set aside for it: only the number counts.
#pragma once

#include <unordered_map>

#include "core/quota/ledger.hpp"
#include "core/quota/tariff.hpp"
#include "core/room/kinds.hpp"

namespace cohort::core {

// Of one queue in one flavor.
struct OwnedDomains {
  const NodeTable* nodeTable = nullptr;
  const Tree* tree = nullptr;
  int level = 0;
  Amount domainSize = 0;  // In the account's resource.
  const Account* account = nullptr;
  std::unordered_map<DomainId, int> allocations;  // In each domain in use.

  Count owned() const { return (account->nominal() + domainSize - 1) / domainSize; }
  bool isSpread(Count moreDomains = 0) const { return std::ssize(allocations) + moreDomains > owned(); }
  DomainId domainOf(DomainId leaf) const { return tree->ancestor(0, nodeTable->leafIn(*tree, leaf), level); }
  bool isInUse(DomainId leaf) const { return allocations.contains(domainOf(leaf)); }
  // The fewest domains that the demand fills.
  Count domainsFor(const Demand& demand) const;
  void count(const Footprint& footprint, int sign);
};

class DomainOwners {
 public:
  // Nobody owns any unless `level` names the node or a level above it.
  DomainOwners(const NodeTable& nodeTable, const Kinds& kinds, const Tariff& tariff, const Levels& levels,
               std::string level)
      : nodeTable_(nodeTable), kinds_(kinds), tariff_(tariff), levels_(levels), level_(std::move(level)) {}

  bool empty() const { return owned_.empty(); }
  // A queue's accounts in one flavor. The resource with the highest stake measures the domains.
  void add(std::span<Account* const> accounts);
  // Those of the demand's leading flavor, or null.
  OwnedDomains* of(const Demand& demand);

 private:
  const Tree& treeOf(FlavorId flavor) const;
  const OwnedDomains& domainsOf(const Account& account);

  const NodeTable& nodeTable_;
  const Kinds& kinds_;
  const Tariff& tariff_;
  const Levels& levels_;
  std::string level_;
  std::map<PairId, OwnedDomains> byPair_;  // Without an account.
  std::map<std::pair<const Tenant*, FlavorId>, OwnedDomains> owned_;
};

}  // namespace cohort::core
