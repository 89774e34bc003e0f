// The quota trees: what each queue and cohort has, uses and may still take of each resource in each flavor.
// A charge updates one account on each level, so nothing is ever summed afresh.
#pragma once

#include <algorithm>
#include <compare>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "core/policy.hpp"

namespace cohort::core {

using PairId = int;  // One resource in one flavor.

// Sets of pairs that share no bit share no pair. The last bit stands for many, each other one for one.
inline constexpr PairId kLastBit = 63;
inline std::uint64_t bitOf(PairId pair) { return std::uint64_t{1} << std::min(pair, kLastBit); }

// A tenant of weight 0 that borrows is above all others, and its value is then not weighted.
struct Share {
  bool infinite = false;
  double value = 0;

  auto operator<=>(const Share&) const = default;
};

// What a tenant borrows of one resource in all flavors, and how much there is to borrow.
struct Debt {
  ResourceId resource = 0;
  Amount borrowed = 0;
  double pool = 0;
};

// How strong a claim a resource gives on a node. A job is a guest only of jobs with a higher stake.
enum class Stake : std::uint8_t { None, Host, SharedDevice, Device };

struct Tenant;

// One tenant's standing in one pair.
struct Account {
  Amount used = 0;           // Of a cohort: what its children use beyond the part that they keep.
  Amount total = 0;          // The nominal quota, and all that the children lend.
  Amount kept = 0;           // The part of the total that is never lent.
  Amount limit = INT64_MAX;  // The total and the borrowing limit.
  Account* parent = nullptr;
  Tenant* tenant = nullptr;
  Debt* debt = nullptr;
  PairId pair = 0;
  ResourceId resource = 0;
  FlavorId flavor = 0;
  Amount nominalQuota = 0;  // Today's. See NominalQuotas.
  Amount ceiling = 0;       // The most that it could use if nobody else used anything.
  // The same, and ownCeiling(), under the policy's own quotas or those of any Loan, whichever give most.
  Amount highestCeiling = 0;
  Amount highestOwnCeiling = 0;
  const Quota* quota = nullptr;  // Null if the tenant does not list the pair.

  Stake stake = Stake::None;
  Amount reserved = 0;       // By jobs in advance reservations.
  Amount borrowedBelow = 0;  // By a cohort's children.
  Amount pinned = 0;  // By jobs that never borrow. Of a cohort: as far as its children's totals fall short.

  Amount nominal() const { return nominalQuota; }
  bool over() const { return used > total; }
  Amount borrowed() const { return std::max<Amount>(0, used - total); }
  // For a job that never borrows: the queue's own quota, and what its cohort holds for its queues.
  Amount ownLimit() const { return total + (parent == nullptr ? 0 : parent->nominal()); }
  Amount ownCeiling() const { return std::min(ceiling, ownLimit()); }
  Amount ownFree() const;
  bool coversPinned() const {
    return pinned <= total || (parent != nullptr && parent->pinned <= parent->nominal());
  }
  // Negative where quota has been lowered under running jobs.
  Amount free() const {
    return parent == nullptr ? total - used
                             : std::min(std::max<Amount>(0, kept - used) + parent->free(), limit - used);
  }
  // What the parent counts of so much use. No owner can reclaim what jobs in reservations borrow, so that
  // comes out of nobody's quota.
  Amount counted(Amount use) const { return std::max({use - reserved, std::min(use, total), kept}) - kept; }
  // How much of a change in use reaches the parent.
  Amount spill(Amount change) const { return counted(used + change) - counted(used); }
  // The lowest account that has that much more within its own total, or else the root's.
  const Account& source(Amount more) const {
    return used + more <= total || parent == nullptr ? *this : parent->source(spill(more));
  }
  // The height of the source: 0 unless the amount has to be borrowed.
  int distance(Amount more) const;
  // How much other queues can be charged before the amount may fit no longer, or only at another distance.
  Amount slack(Amount more) const;
  void charge(Amount change);
  void pin(Amount change);
  void reserve(Amount change);
};

// A queue or a cohort.
struct Tenant {
  std::string name;
  int index = 0;  // Parents come before their children.
  bool isQueue = false;
  int height = 0;
  double weight = 1;
  Tenant* parent = nullptr;
  Tenant* root = nullptr;
  std::vector<Tenant*> children;
  std::vector<Account*> accounts;  // By pair. A cohort has one for every pair of its tree.
  std::vector<Debt*> debts;
  int accountsOver = 0;
  std::uint64_t overBits = 0;  // Of those accounts, without the last bit.
  double pastRatio = 0;        // What its history adds to its ratio.
  mutable std::optional<Share> knownShare;

  Account* find(PairId pair) const;
  bool contains(const Tenant& other) const {
    return &other == this || (other.parent != nullptr && contains(*other.parent));
  }
  bool overOnAny(std::span<const PairId> pairs) const;
  // What it borrows of its dominant resource, per mille of what there is to borrow.
  double ratio() const;
  void setPastRatio(double value);
  const Share& share() const { return knownShare ? *knownShare : knownShare.emplace(computeShare()); }

 private:
  Share computeShare() const;
};

// The tops of two queues' branches. For queues of different trees, those are the roots.
struct Fork {
  const Tenant* ours = nullptr;
  const Tenant* theirs = nullptr;
};

Fork forkOf(const Tenant& ours, const Tenant& theirs);

struct Charge {
  Account* account = nullptr;  // A queue's.
  Amount amount = 0;

  bool operator==(const Charge&) const = default;
};

using Demand = std::vector<Charge>;

void charge(const Demand& demand);
void refund(const Demand& demand);
// Marks what is charged as used in an advance reservation, or with -1 no longer.
void reserve(const Demand& demand, int sign);
bool fits(const Demand& demand);
// Whether the queue, with the demand added, is over its nominal quota in any of its pairs.
bool wouldBorrow(const Demand& demand);
// The lowest tenant that has the whole demand within its own total, or null.
const Tenant* lenderOf(const Demand& demand);
// The charge with the highest stake, or null.
const Charge* leadingCharge(const Demand& demand);
inline Stake stakeOf(const Demand& demand) {
  return demand.empty() ? Stake::None : leadingCharge(demand)->account->stake;
}
// The largest distance among the pairs.
int distanceOf(const Demand& demand);
std::vector<PairId> pairsOf(const Demand& demand);

// Counts a demand as used, for one scope.
class WithDemand {
 public:
  explicit WithDemand(const Demand& demand) : demand_(demand) { charge(demand_); }
  WithDemand(const WithDemand&) = delete;
  WithDemand& operator=(const WithDemand&) = delete;
  ~WithDemand() { refund(demand_); }

 private:
  const Demand& demand_;
};

class Ledger {
 public:
  // The policy has to outlive the ledger. Resources that already have an index keep it.
  explicit Ledger(const Policy& policy, Names resources = {});
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  // Null if there is no such queue.
  Tenant* queue(std::string_view name) const;
  const std::vector<Tenant*>& tenants() const { return tenants_; }
  // Opens the account, without quota, if the tenant does not list the pair.
  Account& account(Tenant& tenant, FlavorId flavor, ResourceId resource);
  // The amounts that have a known flavor, by resource, as charges on the queue's accounts.
  Demand demandOf(Tenant& queue, const std::map<std::string, std::string>& flavors, const Resources& amounts);

  // Returns whether any differs from what it was. What is in use stays so.
  bool setNominals(const std::map<const Account*, Amount>& nominals);
  // Counts those changes.
  std::int64_t quotaChanges() const { return quotaChanges_; }

  Names& resources() { return resources_; }
  const Names& resources() const { return resources_; }
  const Names& flavors() const { return flavors_; }

 private:
  void plant(const Policy& policy, std::vector<const Member*>& manifests);
  void enterQuotas(Tenant& tenant, const Member& manifest);
  void derive();
  void deriveCeilings(Tenant& tenant);
  Stake stakeIn(const std::string& resource) const;
  Debt& debtOf(Tenant& tenant, ResourceId resource);

  const std::vector<Transformation>& transformations_;
  std::int64_t quotaChanges_ = 0;
  Names resources_;
  Names flavors_;
  std::map<std::pair<FlavorId, ResourceId>, PairId> pairs_;
  std::deque<Tenant> tenantStore_;
  std::deque<Account> accountStore_;
  std::deque<Debt> debtStore_;
  std::vector<Tenant*> tenants_;
  std::map<std::string, Tenant*, std::less<>> queues_;
};

}  // namespace cohort::core
