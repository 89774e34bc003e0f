#include "cli/live/accounts.hpp"

#include <fmt/format.h>

#include "cli/live/libslurm.hpp"

namespace cohort::live {

std::map<std::string, std::string> loadAccountParents() {
  // Naming a user that cannot exist leaves out the associations of all users.
  std::string nobody = ":";
  const auto users = Reply<std::remove_pointer_t<decltype(slurm_list_create(nullptr))>>(
      slurm_list_create(nullptr), slurm_list_destroy);
  slurm_list_append(users.get(), nobody.data());
  const auto reply = loadAssociationCache({.flags = ASSOC_MGR_INFO_FLAG_ASSOC, .user_list = users.get()});
  std::map<std::string, std::string> parents;
  if (!reply) return parents;
  forEachIn<slurmdb_assoc_rec_t>(reply->assoc_list, [&](const slurmdb_assoc_rec_t& association) {
    if (association.user == nullptr && association.parent_acct != nullptr)
      parents[textOf(association.acct)] = association.parent_acct;
  });
  return parents;
}

std::map<std::string, Qos, std::less<>> loadQos() {
  const auto reply = loadAssociationCache({.flags = ASSOC_MGR_INFO_FLAG_QOS});
  std::map<std::string, Qos, std::less<>> all;
  if (!reply) return all;
  forEachIn<slurmdb_qos_rec_t>(reply->qos_list, [&](const slurmdb_qos_rec_t& record) {
    Qos& qos = all[textOf(record.name)];
    qos.priority = given(record.priority);
    qos.flags = record.flags;
    if (record.preempt_exempt_time < NO_VAL) qos.exemptTime = record.preempt_exempt_time;
    forEachIn<slurmdb_qos_rec_t>(reply->qos_list, [&](const slurmdb_qos_rec_t& other) {
      if (hasBit(record.preempt_bitstr, other.id)) qos.preempts.push_back(textOf(other.name));
    });
    for (std::uint32_t i = 0; record.grp_tres_ctld != nullptr && i < reply->tres_cnt; ++i) {
      if (record.grp_tres_ctld[i] >= NO_VAL64) continue;
      qos.grpTres += fmt::format("{}{}={}", qos.grpTres.empty() ? "" : ",", reply->tres_names[i],
                                 record.grp_tres_ctld[i]);
    }
  });
  return all;
}

}  // namespace cohort::live
