// The accounts and QOS that slurmctld has from the accounting database. It follows sacctmgr by itself.
#pragma once

#include <cstdint>

#include "conf/audit/accounting.hpp"

namespace cohort::slurm {

// These two take the association locks, which the caller must not hold, and need no others.

// Only what Slurm enforces, the account tree and the names of the QOS.
Accounting accounting();
// A hash of the account tree. It allocates next to nothing.
std::uint64_t accountsFingerprint();

}  // namespace cohort::slurm
