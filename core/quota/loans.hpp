// Whose idle quota it is that others borrow.
#pragma once

#include <functional>

#include "core/quota/ledger.hpp"

namespace cohort::core {

inline Amount borrowedBy(const Account& account) {
  return account.parent == nullptr ? 0 : std::max<Amount>(0, account.used - account.total);
}

// Tells each account below a root's what it lends. What is borrowed within a cohort, or from it, comes out of
// all its idle quota in equal proportion.
void forEachLoan(const Account& root, const std::function<void(const Account&, double lent)>& visit);

}  // namespace cohort::core
