#include "plugin/slurm/cluster/accounts.hpp"

#include "plugin/slurm/records.hpp"

namespace cohort::slurm {
namespace {

// Calls visit(account, parent).
template <typename Visit>
void forEachAccount(Visit visit) {
  for (const auto* association : Items<slurmdb_assoc_rec_t>(assoc_mgr_assoc_list)) {
    if (association->user != nullptr || association->usage == nullptr) continue;
    if (const slurmdb_assoc_rec_t* parent = association->usage->parent_assoc_ptr)
      visit(association->acct, parent->acct);
  }
}

}  // namespace

Accounting accounting() {
  const AssociationLocks locks;
  Accounting accounting{(slurm_conf.accounting_storage_enforce & ACCOUNTING_ENFORCE_ASSOCS) != 0,
                        (slurm_conf.accounting_storage_enforce & ACCOUNTING_ENFORCE_QOS) != 0};
  forEachAccount([&](const char* account, const char* parent) {
    accounting.accountParents[stringOf(account)] = stringOf(parent);
  });
  for (const auto* qos : Items<slurmdb_qos_rec_t>(assoc_mgr_qos_list))
    accounting.qos.try_emplace(stringOf(qos->name));
  return accounting;
}

// A sum, because Slurm sorts its list anew at each change.
std::uint64_t accountsFingerprint() {
  const AssociationLocks locks;
  std::uint64_t sum = 0;
  forEachAccount([&](const char* account, const char* parent) {
    Hash hash;
    hash.add(account, parent);
    sum += hash.value();
  });
  return sum;
}

}  // namespace cohort::slurm
