#include "conf/audit/slurm_names.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace cohort {
namespace {

void checkNames(const Origins& origins, const std::string& prefix, std::string_view kind,
                const std::set<std::string>& known) {
  if (known.empty()) return;
  for (auto each = origins.lower_bound(prefix); each != origins.end() && each->first.starts_with(prefix);
       ++each) {
    const std::string name = each->first.substr(prefix.size());
    if (known.contains(lowercase(name))) continue;
    const std::string& where = each->second;
    const std::size_t colon = where.rfind(':');
    throw InputError(
        where.substr(0, colon), std::stol(where.substr(colon + 1)),
        fmt::format("there is no {} named {}{}", kind, quoted(name),
                    didYouMean(name, std::vector<std::string_view>(known.begin(), known.end()))));
  }
}

}  // namespace

std::set<std::string> accountNames(const Accounting& accounting) {
  std::set<std::string> names;
  for (const auto& [account, parent] : accounting.accountParents)
    names.insert({lowercase(account), lowercase(parent)});
  return names;
}

std::set<std::string> qosNames(const Accounting& accounting) {
  std::set<std::string> names;
  for (const auto& entry : accounting.qos) names.insert(lowercase(entry.first));
  return names;
}

void checkSlurmNames(const Origins& origins, const Accounting& accounting) {
  checkNames(origins, "account/", "account", accountNames(accounting));
  checkNames(origins, "qos/", "QOS", qosNames(accounting));
}

}  // namespace cohort
