#include "cli/live/access.hpp"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/live/libslurm.hpp"
#include "cli/output/words.hpp"

namespace cohort::live {
namespace {

bool allowsAll(const char* list) { return list == nullptr || lowercase(list) == "all"; }

// Slurm ignores a list that denies beside one that allows.
bool letsIn(const char* allowed, const char* denied, const std::string& name) {
  if (name.empty()) return true;
  return allowsAll(allowed) ? !isInList(lowercase(textOf(denied)), name) : isInList(lowercase(allowed), name);
}

bool isInGroups(const std::string& user, std::string_view groups) {
  const passwd* entry = getpwnam(user.c_str());
  if (entry == nullptr) return false;
  const gid_t primary = entry->pw_gid;
  while (!groups.empty()) {
    const group* each = getgrnam(std::string(takeField(groups, ",")).c_str());
    if (each == nullptr) continue;
    if (each->gr_gid == primary) return true;
    for (char** member = each->gr_mem; *member != nullptr; ++member) {
      if (user == *member) return true;
    }
  }
  return false;
}

// Without a partition where an association has none. Nothing without accounting.
std::set<Way> associationsOf(const std::vector<std::string>& users,
                             const std::vector<std::string>& accounts) {
  const auto reply = loadAssociationCache({.flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS});
  std::set<Way> ways;
  if (!reply) return ways;
  std::map<long, std::string> qosNames;
  forEachIn<slurmdb_qos_rec_t>(reply->qos_list,
                               [&](const slurmdb_qos_rec_t& qos) { qosNames[qos.id] = textOf(qos.name); });
  forEachIn<slurmdb_assoc_rec_t>(reply->assoc_list, [&](const slurmdb_assoc_rec_t& association) {
    const auto isAccount = [&](const std::string& name) {
      return lowercase(name) == textOf(association.acct);
    };
    if (!users.empty() && std::ranges::count(users, textOf(association.user)) == 0) return;
    if (!accounts.empty() && std::ranges::none_of(accounts, isAccount)) return;
    forEachIn<char>(association.qos_list, [&](const char& id) {
      ways.insert(
          {textOf(association.partition), textOf(association.acct), qosNames[std::strtol(&id, nullptr, 10)]});
    });
  });
  return ways;
}

}  // namespace

std::set<Way> waysToSubmit(const std::vector<std::string>& users, const std::vector<std::string>& accounts) {
  std::set<Way> associations = associationsOf(users, accounts);
  if (associations.empty()) {
    for (const std::string& account : accounts) associations.insert({"", lowercase(account)});
    if (accounts.empty()) associations.emplace();
  }
  const auto reply = ask(slurm_free_partition_info_msg,
                         [](auto message) { return slurm_load_partitions(0, message, SHOW_ALL); });
  std::set<Way> ways;
  if (!reply) return ways;
  for (const partition_info_t& info : std::span(reply->partition_array, reply->record_count)) {
    const auto isMember = [&](const std::string& user) { return isInGroups(user, info.allow_groups); };
    if (!users.empty() && !allowsAll(info.allow_groups) && std::ranges::none_of(users, isMember)) continue;
    for (const Way& way : associations) {
      if ((way.partition.empty() || way.partition == info.name) &&
          letsIn(info.allow_accounts, info.deny_accounts, way.account) &&
          letsIn(info.allow_qos, info.deny_qos, way.qos)) {
        ways.insert({info.name, way.account, way.qos});
      }
    }
  }
  return ways;
}

}  // namespace cohort::live
