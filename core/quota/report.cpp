#include "core/quota/report.hpp"

#include <cmath>

#include "core/quota/loans.hpp"

namespace cohort::core {
namespace {

class Reporter {
 public:
  Reporter(Cluster& cluster, Pending& pending) : cluster_(cluster), pending_(pending) {}

  std::vector<MemberReport> run() {
    for (const Tenant* tenant : cluster_.ledger.tenants()) {
      if (tenant->parent != nullptr) continue;
      for (const Account* root : tenant->accounts)
        forEachLoan(*root, [&](const Account& lender, double lent) { lent_[&lender] = lent; });
      add(*tenant);
    }
    return std::move(reports_);
  }

 private:
  // Returns the index of the tenant's report.
  std::size_t add(const Tenant& tenant) {
    const std::size_t index = reports_.size();
    reports_.push_back({.name = tenant.name,
                        .parent = tenant.parent == nullptr ? "" : tenant.parent->name,
                        .isQueue = tenant.isQueue,
                        .weight = tenant.weight,
                        .share = tenant.share().infinite ? HUGE_VAL : tenant.share().value});
    for (const Account* account : tenant.accounts) {
      if (account->quota != nullptr || account->total > 0 || account->used > 0) {
        reports_[index].usage.push_back(usageOf(*account));
      }
    }
    if (tenant.isQueue) {
      reports_[index].running = std::ssize(cluster_.queueOf(tenant).running);
      reports_[index].pending = static_cast<Count>(pending_.backlog(cluster_.queueOf(tenant)).size());
    }
    for (const Tenant* child : tenant.children) {
      const std::size_t below = add(*child);
      reports_[index].running += reports_[below].running;
      reports_[index].pending += reports_[below].pending;
    }
    return index;
  }

  Usage usageOf(const Account& account) {
    const Quota quota = account.quota == nullptr ? Quota() : *account.quota;
    return {.flavor = cluster_.ledger.flavors()[account.flavor],
            .resource = cluster_.ledger.resources()[account.resource],
            .listed = account.quota != nullptr,
            .configured = quota.nominal,
            .nominal = account.nominal(),
            .total = account.total,
            .borrowingLimit = quota.borrowingLimit,
            .lendingLimit = quota.lendingLimit,
            .used = account.used,
            .available = std::max<Amount>(0, account.free()),
            .borrowed = borrowedBy(account),
            .lent = std::llround(lent_[&account])};
  }

  Cluster& cluster_;
  Pending& pending_;
  std::vector<MemberReport> reports_;
  std::unordered_map<const Account*, double> lent_;
};

}  // namespace

std::vector<MemberReport> report(Cluster& cluster, Pending& pending) {
  return Reporter(cluster, pending).run();
}

}  // namespace cohort::core
