#include "core/quota/report.hpp"

#include <cmath>

namespace cohort::core {
namespace {

Amount borrowedBy(const Account& account) { return account.parent == nullptr ? 0 : account.borrowed(); }

Amount idleIn(const Account& account) {
  return std::max<Amount>(0, account.total - std::max(account.used, account.kept));
}

class Reporter {
 public:
  Reporter(Cluster& cluster, Pending& pending) : cluster_(cluster), pending_(pending) {}

  std::vector<MemberReport> run() {
    for (const Tenant* tenant : cluster_.ledger.tenants()) {
      if (tenant->parent == nullptr) add(*tenant);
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
      shareOutLoans(*account);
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

  // What is borrowed within a cohort, or from it, comes out of all its idle quota in equal proportion.
  void shareOutLoans(const Account& account) {
    double loans = lent_[&account] - static_cast<double>(borrowedBy(account));
    double idle = static_cast<double>(account.nominal());
    std::vector<const Account*> below;
    for (const Tenant* child : account.tenant->children) {
      if (const Account* each = child->find(account.pair)) below.push_back(each);
    }
    for (const Account* each : below) {
      loans += static_cast<double>(borrowedBy(*each));
      idle += static_cast<double>(idleIn(*each));
    }
    const double part = idle > 0 ? std::clamp(loans / idle, 0.0, 1.0) : 0;
    for (const Account* each : below) lent_[each] = part * static_cast<double>(idleIn(*each));
  }

  Usage usageOf(const Account& account) {
    const Quota quota = account.quota == nullptr ? Quota() : *account.quota;
    return {.flavor = cluster_.ledger.flavors()[account.flavor],
            .resource = cluster_.ledger.resources()[account.resource],
            .listed = account.quota != nullptr,
            .nominal = quota.nominal,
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
