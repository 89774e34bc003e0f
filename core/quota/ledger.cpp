#include "core/quota/ledger.hpp"

namespace cohort::core {
namespace {

constexpr double kPerMille = 1000;

Stake stakeByName(std::string_view resource) {
  if (resource == kCpu || resource == kMemory) return Stake::Host;
  const auto isIt = [&](std::string_view shared) { return resource.starts_with(shared); };
  return std::ranges::any_of(kGpuShares, isIt) ? Stake::SharedDevice : Stake::Device;
}

auto positionOf(const std::vector<Account*>& accounts, PairId pair) {
  return std::ranges::lower_bound(accounts, pair, {}, &Account::pair);
}

// Bottom up, since a total includes what the children lend.
void deriveTotals(Tenant& tenant) {
  for (Account* account : tenant.accounts) {
    const Quota* quota = account->quota;
    account->total += account->nominal();
    if (account->parent == nullptr) {
      account->limit = account->total;
      continue;
    }
    if (quota != nullptr && quota->lendingLimit) {
      account->kept = std::max<Amount>(0, account->total - *quota->lendingLimit);
    }
    if (quota != nullptr && quota->borrowingLimit) account->limit = account->total + *quota->borrowingLimit;
    account->parent->total += account->total - account->kept;
  }
  if (tenant.parent != nullptr) tenant.parent->height = std::max(tenant.parent->height, tenant.height + 1);
}

}  // namespace

int Account::distance(Amount more) const { return source(more).tenant->height; }

Amount Account::slack(Amount more) const {
  Amount least = INT64_MAX;
  for (const Account* below = this; below->parent != nullptr; below = below->parent) {
    more = below->spill(more);
    const Account& above = *below->parent;
    least =
        std::min(least, (above.used + more <= above.total ? above.total : above.limit) - above.used - more);
    // An overdraft higher up eats into what is kept here, which the line above does not see.
    if (above.used + more > above.limit) return 0;
  }
  return least;
}

void Account::charge(Amount change) {
  for (Account* account = this; account != nullptr && change != 0; account = account->parent) {
    const Amount borrowed = account->borrowed();
    const Amount spilt = account->spill(change);
    account->used += change;
    change = spilt;
    const Amount borrows = account->borrowed();
    if (borrows == borrowed) continue;
    account->debt->borrowed += borrows - borrowed;
    if (account->parent != nullptr) account->parent->borrowedBelow += borrows - borrowed;
    account->tenant->knownShare.reset();
    if (borrows > 0 && borrowed > 0) continue;
    account->tenant->accountsOver += borrows > 0 ? 1 : -1;
    if (pair < kLastBit) account->tenant->overBits ^= bitOf(pair);
  }
}

void Account::pin(Amount change) {
  if (parent != nullptr) parent->pinned += std::max(pinned + change, total) - std::max(pinned, total);
  pinned += change;
}

void Account::reserve(Amount change) {
  const Amount before = counted(used);
  reserved += change;
  if (parent != nullptr) parent->charge(counted(used) - before);
}

Amount Account::ownFree() const {
  const Amount ofCohort = parent == nullptr ? 0 : parent->nominal() - (parent->borrowedBelow - borrowed());
  return std::min(free(), total + std::max<Amount>(0, ofCohort) - used);
}

Account* Tenant::find(PairId pair) const {
  const auto found = positionOf(accounts, pair);
  return found != accounts.end() && (*found)->pair == pair ? *found : nullptr;
}

bool Tenant::overOnAny(std::span<const PairId> pairs) const {
  return accountsOver > 0 && std::ranges::any_of(pairs, [&](PairId pair) {
           if (pair < kLastBit) return (overBits & bitOf(pair)) != 0;
           const Account* account = find(pair);
           return account != nullptr && account->over();
         });
}

double Tenant::ratio() const {
  double ratio = 0;
  for (const Debt* debt : debts) {
    if (debt->borrowed > 0 && debt->pool > 0) {
      ratio = std::max(ratio, static_cast<double>(debt->borrowed) * kPerMille / debt->pool);
    }
  }
  return ratio;
}

void Tenant::setPastRatio(double value) {
  pastRatio = value;
  knownShare.reset();
}

Share Tenant::computeShare() const {
  const double now = ratio();
  if (now == 0) return {};
  return weight == 0 ? Share{true, now + pastRatio} : Share{false, (now + pastRatio) / weight};
}

Fork forkOf(const Tenant& ours, const Tenant& theirs) {
  if (ours.root != theirs.root) return {ours.root, theirs.root};
  Fork fork{&ours, &theirs};
  while (!fork.theirs->parent->contains(ours)) fork.theirs = fork.theirs->parent;
  while (fork.ours->parent != fork.theirs->parent) fork.ours = fork.ours->parent;
  return fork;
}

void charge(const Demand& demand) {
  for (const auto& [account, amount] : demand) account->charge(amount);
}

void refund(const Demand& demand) {
  for (const auto& [account, amount] : demand) account->charge(-amount);
}

void reserve(const Demand& demand, int sign) {
  for (const auto& [account, amount] : demand) account->reserve(sign * amount);
}

bool fits(const Demand& demand) {
  return std::ranges::all_of(demand, [](const Charge& each) { return each.amount <= each.account->free(); });
}

bool wouldBorrow(const Demand& demand) {
  return std::ranges::any_of(
      demand, [](const Charge& each) { return each.account->used + each.amount > each.account->total; });
}

const Tenant* lenderOf(const Demand& demand) {
  const Tenant* lender = nullptr;
  for (const auto& [account, amount] : demand) {
    const Account& source = account->source(amount);
    if (source.parent == nullptr && amount > account->free()) return nullptr;
    if (lender == nullptr || source.tenant->height > lender->height) lender = source.tenant;
  }
  return lender;
}

const Charge* leadingCharge(const Demand& demand) {
  return demand.empty() ? nullptr : &*std::ranges::max_element(demand, {}, [](const Charge& each) {
    return std::pair(each.account->stake, -each.account->resource);
  });
}

int distanceOf(const Demand& demand) {
  int distance = 0;
  for (const auto& [account, amount] : demand) distance = std::max(distance, account->distance(amount));
  return distance;
}

std::vector<PairId> pairsOf(const Demand& demand) {
  std::vector<PairId> pairs;
  pairs.reserve(demand.size());
  for (const Charge& each : demand) pairs.push_back(each.account->pair);
  return pairs;
}

Ledger::Ledger(const Policy& policy, Names resources)
    : transformations_(policy.transformations), resources_(std::move(resources)) {
  for (const Flavor& flavor : policy.flavors) flavors_.add(flavor.name);
  std::vector<const Member*> manifests;
  plant(policy, manifests);
  for (std::size_t i = 0; i < manifests.size(); ++i) enterQuotas(tenantStore_[i], *manifests[i]);
  derive();
}

void Ledger::derive() {
  for (auto tenant = tenants_.rbegin(); tenant != tenants_.rend(); ++tenant) deriveTotals(**tenant);
  for (Tenant* tenant : tenants_) deriveCeilings(*tenant);
}

bool Ledger::setNominals(const std::map<const Account*, Amount>& nominals) {
  if (std::ranges::all_of(nominals, [](const auto& entry) { return entry.first->nominal() == entry.second; }))
    return false;
  ++quotaChanges_;
  Demand used;
  Demand pinned;
  for (Account& account : accountStore_) {
    if (!account.tenant->isQueue) continue;
    used.push_back({&account, account.used});
    pinned.push_back({&account, account.pinned});
  }
  refund(used);
  for (Account& account : accountStore_) {
    if (account.quota != nullptr) account.nominalQuota = nominals.at(&account);
    account.total = account.pinned = 0;
    account.tenant->knownShare.reset();
  }
  for (Debt& debt : debtStore_) debt.pool = 0;
  derive();
  charge(used);
  for (const auto& [account, amount] : pinned) account->pin(amount);
  return true;
}

// The first tenants in the store are those of `manifests`. Cohorts that are only named follow.
void Ledger::plant(const Policy& policy, std::vector<const Member*>& manifests) {
  std::map<std::string, Tenant*> cohorts;
  const auto add = [&](const Member& manifest, bool isQueue) {
    manifests.push_back(&manifest);
    return &tenantStore_.emplace_back(
        Tenant{.name = manifest.name, .isQueue = isQueue, .weight = manifest.weight});
  };
  for (const Member& cohort : policy.cohorts) cohorts[cohort.name] = add(cohort, false);
  for (const ClusterQueue& queue : policy.queues) queues_[queue.name] = add(queue, true);
  for (std::size_t i = 0; i < manifests.size(); ++i) {
    if (manifests[i]->parent.empty()) continue;
    Tenant*& parent = cohorts[manifests[i]->parent];
    if (parent == nullptr) parent = &tenantStore_.emplace_back(Tenant{.name = manifests[i]->parent});
    tenantStore_[i].parent = parent;
    parent->children.push_back(&tenantStore_[i]);
  }
  for (Tenant& tenant : tenantStore_) {
    if (tenant.parent == nullptr) tenants_.push_back(&tenant);
  }
  for (std::size_t i = 0; i < tenants_.size(); ++i) {
    Tenant& tenant = *tenants_[i];
    tenant.index = static_cast<int>(i);
    tenant.root = tenant.parent == nullptr ? &tenant : tenant.parent->root;
    tenant.height = tenant.isQueue || tenant.children.empty() ? 0 : 1;
    tenants_.insert(tenants_.end(), tenant.children.begin(), tenant.children.end());
  }
}

void Ledger::enterQuotas(Tenant& tenant, const Member& manifest) {
  for (const ResourceGroup& group : manifest.resourceGroups) {
    for (const FlavorQuotas& flavor : group.flavors) {
      for (const Quota& quota : flavor.quotas) {
        Account& listed = account(tenant, flavors_.add(flavor.flavor), resources_.add(quota.resource));
        listed.quota = &quota;
        listed.nominalQuota = quota.nominal;
      }
    }
  }
}

// Top down, since a ceiling depends on the parent's.
void Ledger::deriveCeilings(Tenant& tenant) {
  if (tenant.parent != nullptr && !tenant.isQueue) {
    for (const Account* above : tenant.parent->accounts) account(tenant, above->flavor, above->resource);
  }
  for (Account* each : tenant.accounts) {
    each->ceiling =
        each->parent == nullptr ? each->total : std::min(each->kept + each->parent->ceiling, each->limit);
    each->highestCeiling = std::max(each->highestCeiling, each->ceiling);
    each->highestOwnCeiling = std::max(each->highestOwnCeiling, each->ownCeiling());
  }
  if (tenant.parent == nullptr) return;
  for (const Account* above : tenant.parent->accounts) {
    debtOf(tenant, above->resource).pool += static_cast<double>(above->ceiling);
  }
}

// An output that is no resource of Slurm's has the highest stake among its inputs.
Stake Ledger::stakeIn(const std::string& resource) const {
  Stake stake = Stake::None;
  for (const Transformation& each : transformations_) {
    if (each.outputs.contains(resource)) stake = std::max(stake, stakeByName(each.input));
  }
  return stake == Stake::None || resource == kCpu || resource == kMemory || resource == kGpu
             ? stakeByName(resource)
             : stake;
}

Debt& Ledger::debtOf(Tenant& tenant, ResourceId resource) {
  const auto found = std::ranges::find(tenant.debts, resource, &Debt::resource);
  if (found != tenant.debts.end()) return **found;
  return *tenant.debts.emplace_back(&debtStore_.emplace_back(Debt{resource}));
}

Tenant* Ledger::queue(std::string_view name) const {
  const auto found = queues_.find(name);
  return found == queues_.end() ? nullptr : found->second;
}

Account& Ledger::account(Tenant& tenant, FlavorId flavor, ResourceId resource) {
  const PairId pair =
      pairs_.try_emplace({flavor, resource}, static_cast<PairId>(pairs_.size())).first->second;
  if (Account* known = tenant.find(pair)) return *known;
  Account* parent = tenant.parent == nullptr ? nullptr : &account(*tenant.parent, flavor, resource);
  Account& opened = accountStore_.emplace_back(Account{.parent = parent,
                                                       .tenant = &tenant,
                                                       .debt = &debtOf(tenant, resource),
                                                       .pair = pair,
                                                       .resource = resource,
                                                       .flavor = flavor,
                                                       .ceiling = parent == nullptr ? 0 : parent->ceiling,
                                                       .stake = stakeIn(resources_[resource])});
  tenant.accounts.insert(positionOf(tenant.accounts, pair), &opened);
  return opened;
}

Demand Ledger::demandOf(Tenant& queue, const std::map<std::string, std::string>& flavors,
                        const Resources& amounts) {
  Demand demand;
  for (const auto& [resource, flavorName] : flavors) {
    const auto flavor = flavors_.find(flavorName);
    const Amount amount = amountOf(amounts, resource);
    if (flavor && amount > 0) demand.push_back({&account(queue, *flavor, resources_.add(resource)), amount});
  }
  return demand;
}

}  // namespace cohort::core
