#include "core/quota/loans.hpp"

namespace cohort::core {
namespace {

double idleIn(const Account& account) {
  return static_cast<double>(std::max<Amount>(0, account.total - std::max(account.used, account.kept)));
}

void shareOut(const Account& account, double lent, const std::function<void(const Account&, double)>& visit) {
  double loans = lent - static_cast<double>(borrowedBy(account));
  double idle = static_cast<double>(account.nominal());
  std::vector<const Account*> below;
  below.reserve(account.tenant->children.size());
  for (const Tenant* child : account.tenant->children) {
    const Account* each = child->find(account.pair);
    if (each == nullptr) continue;
    below.push_back(each);
    loans += static_cast<double>(borrowedBy(*each));
    idle += idleIn(*each);
  }
  const double part = idle > 0 ? std::clamp(loans / idle, 0.0, 1.0) : 0;
  for (const Account* each : below) {
    visit(*each, part * idleIn(*each));
    if (!each->tenant->isQueue) shareOut(*each, part * idleIn(*each), visit);
  }
}

}  // namespace

void forEachLoan(const Account& root, const std::function<void(const Account&, double lent)>& visit) {
  shareOut(root, 0, visit);
}

}  // namespace cohort::core
