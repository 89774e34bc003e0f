// The limits and rights that a site has set up in the accounting database.
#pragma once

#include <optional>

#include "conf/audit/accounting.hpp"

namespace cohort::live {

// Nothing if PrivateData hides the accounts from this user. Call loadCluster() first.
std::optional<Accounting> loadAccounting();

}  // namespace cohort::live
