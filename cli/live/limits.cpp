#include "cli/live/limits.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/live/libslurm.hpp"

namespace cohort::live {
namespace {

// Of AccountingStorageEnforce. The public headers lack them.
constexpr unsigned kEnforcesAssociations = 0x1;
constexpr unsigned kEnforcesLimits = 0x2;
constexpr unsigned kEnforcesQos = 0x8;

using QosNames = std::map<std::int64_t, std::string>;  // By id.

std::string tresText(const std::uint64_t* limits, const assoc_mgr_info_msg_t& reply) {
  std::vector<std::string> items;
  for (std::uint32_t i = 0; limits != nullptr && i < reply.tres_cnt; ++i) {
    if (limits[i] < NO_VAL64) items.push_back(fmt::format("{}={}", reply.tres_names[i], limits[i]));
  }
  return fmt::to_string(fmt::join(items, ","));
}

void addQos(const assoc_mgr_info_msg_t& reply, const QosNames& names, const slurm_conf_t& conf,
            Accounting& accounting) {
  forEachIn<slurmdb_qos_rec_t>(reply.qos_list, [&](const slurmdb_qos_rec_t& record) {
    Accounting::Qos& qos = accounting.qos[textOf(record.name)];
    qos.grpTres = tresText(record.grp_tres_ctld, reply);
    qos.preemptMode =
        slurm_preempt_mode_string(record.preempt_mode != 0 ? record.preempt_mode : conf.preempt_mode);
    qos.priority = given(record.priority);

    for (const auto& [id, name] : names) {
      if (hasBit(record.preempt_bitstr, id)) qos.preempts.insert(name);
    }
  });
}

// Returns whether root is among them.
bool addAccounts(const assoc_mgr_info_msg_t& reply, const QosNames& names, Accounting& accounting) {
  bool hasRoot = false;
  forEachIn<slurmdb_assoc_rec_t>(reply.assoc_list, [&](const slurmdb_assoc_rec_t& association) {
    const std::string account = textOf(association.acct);
    forEachIn<char>(association.qos_list, [&](const char& id) {
      if (const auto name = names.find(std::strtol(&id, nullptr, 10)); name != names.end())
        accounting.qosOfAccount[account].insert(name->second);
    });
    if (association.user != nullptr) return;
    if (association.parent_id == 0) {
      hasRoot = true;
      return;
    }
    accounting.accountParents[account] =
        association.parent_acct != nullptr ? association.parent_acct : "root";
    if (std::string limits = tresText(association.grp_tres_ctld, reply); !limits.empty())
      accounting.grpTresOfAccount[account] = std::move(limits);
  });
  return hasRoot;
}

// Slurm ignores DenyQos beside AllowQos.
void addPartitions(Accounting& accounting) {
  const auto reply = ask(slurm_free_partition_info_msg,
                         [](auto message) { return slurm_load_partitions(0, message, SHOW_ALL); });
  if (!reply) return;
  for (const partition_info_t& info : std::span(reply->partition_array, reply->record_count)) {
    const bool allows = info.allow_qos != nullptr && lowercase(info.allow_qos) != "all";
    const std::string list = lowercase(textOf(allows ? info.allow_qos : info.deny_qos));
    std::set<std::string_view> listed;
    for (std::string_view rest = list; !rest.empty();) listed.insert(takeField(rest, ","));
    if (listed.empty()) continue;
    std::set<std::string>& allowed = accounting.qosAllowedIn[info.name];
    for (const auto& entry : accounting.qos) {
      if (listed.contains(entry.first) == allows) allowed.insert(entry.first);
    }
  }
}

}  // namespace

std::optional<Accounting> loadAccounting() {
  const auto conf = ask(kFreeConf, [](auto message) { return slurm_load_ctl_conf(0, message); });
  if (!conf) return std::nullopt;
  Accounting accounting{(conf->accounting_storage_enforce & kEnforcesAssociations) != 0,
                        (conf->accounting_storage_enforce & kEnforcesQos) != 0,
                        (conf->accounting_storage_enforce & kEnforcesLimits) != 0,
                        textOf(conf->cluster_name)};
  if (!textOf(conf->accounting_storage_type).ends_with("slurmdbd")) return accounting;

  const auto reply = loadAssociationCache({.flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS});
  if (!reply) return std::nullopt;
  QosNames names;
  forEachIn<slurmdb_qos_rec_t>(reply->qos_list,
                               [&](const slurmdb_qos_rec_t& qos) { names[qos.id] = textOf(qos.name); });
  addQos(*reply, names, *conf, accounting);
  if (!addAccounts(*reply, names, accounting)) return std::nullopt;
  addPartitions(accounting);
  return accounting;
}

}  // namespace cohort::live
