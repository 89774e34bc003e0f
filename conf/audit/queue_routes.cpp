#include "conf/audit/queue_routes.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "conf/audit/slurm_names.hpp"

namespace cohort {
namespace {

std::string_view wordFor(QueueBy by) {
  if (by == QueueBy::Partition) return "partition";
  return by == QueueBy::Account ? "account" : "QOS";
}

bool covers(const ClusterQueue& queue, std::string_view tres) {
  const std::string_view resource = tres == "mem" ? kMemory : tres;
  return std::ranges::any_of(queue.resourceGroups, [&](const ResourceGroup& group) {
    return std::ranges::count(group.coveredResources, resource) > 0 ||
           std::ranges::count(group.coveredResources, resource.substr(0, resource.find(':'))) > 0;
  });
}

}  // namespace

QueueRoutes::QueueRoutes(const Policy& policy, const SlurmConfig& config, Findings& findings)
    : rules_(policy.settings.queueRules), accounting_(config.accounting), findings_(findings) {
  std::vector<std::string_view> names;
  for (const Partition& partition : config.partitions) {
    partitions_[partition.name] = &partition;
    names.emplace_back(partition.name);
  }
  std::set<std::string> named(rules_.partitions.begin(), rules_.partitions.end());
  for (const QueueMatch& match : rules_.matches) {
    matches_.emplace(match.queue, &match);
    named.insert(match.partitions.begin(), match.partitions.end());
  }
  for (const std::string& name : named) {
    if (!partitions_.contains(name))
      findings.add("partition/" + name, "there is no partition named {}{}", quoted(name),
                   didYouMean(name, names));
  }

  if (rules_.queueBy == QueueBy::Partition) owners_ = std::set<std::string>(names.begin(), names.end());
  if (accounting_ == nullptr) return;
  if (rules_.queueBy == QueueBy::Account) owners_ = accountNames(*accounting_);
  if (rules_.queueBy == QueueBy::Qos) owners_ = qosNames(*accounting_);
  checkEnforcement();
}

void QueueRoutes::checkEnforcement() {
  const bool goesByAccount =
      rules_.queueBy == QueueBy::Account ||
      std::ranges::any_of(rules_.matches, [](const QueueMatch& match) { return !match.accounts.empty(); });
  if (!accounting_->enforcesAccounts && goesByAccount) {
    findings_.add("Settings/",
                  "anyone may name any account, and so spend any queue's quota, unless slurm.conf has "
                  "AccountingStorageEnforce=associations");
  }
  if (!accounting_->enforcesQos && rules_.queueBy == QueueBy::Qos) {
    findings_.add("Settings/",
                  "anyone may name any QOS, and so spend any queue's quota, unless slurm.conf has "
                  "AccountingStorageEnforce=qos");
  }
}

std::vector<const Partition*> QueueRoutes::partitionsOf(const ClusterQueue& queue) {
  std::set<const Partition*> partitions;
  const auto [first, last] = matches_.equal_range(queue.name);
  for (auto match = first; match != last; ++match) add(match->second->partitions, partitions);

  const bool isNamed = isNamedLikeOwner(queue);
  if (rules_.queueBy != QueueBy::Partition) {
    if (isNamed || queue.name == rules_.defaultQueue) add(rules_.partitions, partitions);
    if (isNamed) checkLimit(queue);
  } else if (isNamed &&
             (rules_.partitions.empty() || std::ranges::count(rules_.partitions, queue.name) > 0)) {
    add({queue.name}, partitions);
  } else if (isNamed && first == last) {
    findings_.add(keyOf(queue), "the queue {} gets no job, since the Settings' 'partitions' leave it out",
                  quoted(queue.name));
  }
  if (!isNamed && first == last && partitions.empty()) reportUnreachable(queue);
  return {partitions.begin(), partitions.end()};
}

bool QueueRoutes::isNamedLikeOwner(const ClusterQueue& queue) const {
  if (rules_.queueBy == QueueBy::Partition) return owners_.contains(queue.name);
  return owners_.empty() || owners_.contains(lowercase(queue.name));
}

// No names stand for all.
void QueueRoutes::add(const std::vector<std::string>& names, std::set<const Partition*>& partitions) const {
  for (const std::string& name : names) {
    if (const auto found = partitions_.find(name); found != partitions_.end())
      partitions.insert(found->second);
  }
  if (!names.empty()) return;
  for (const auto& entry : partitions_) partitions.insert(entry.second);
}

void QueueRoutes::reportUnreachable(const ClusterQueue& queue) {
  std::vector<std::string_view> names;
  if (++unreachable_ <= Findings::kMostOfOneKind) names.assign(owners_.begin(), owners_.end());
  findings_.add(keyOf(queue), "the queue {} has no {} of that name{}", quoted(queue.name),
                wordFor(rules_.queueBy), didYouMean(queue.name, names));
}

void QueueRoutes::checkLimit(const ClusterQueue& queue) {
  if (accounting_ == nullptr || queue.parent.empty()) return;
  const std::string owner = lowercase(queue.name);
  std::string_view limits;
  if (rules_.queueBy == QueueBy::Account && accounting_->grpTresOfAccount.contains(owner))
    limits = accounting_->grpTresOfAccount.at(owner);
  if (rules_.queueBy == QueueBy::Qos && accounting_->qos.contains(owner))
    limits = accounting_->qos.at(owner).grpTres;
  while (!limits.empty()) {
    const std::string_view limit = takeField(limits, ",");
    if (!covers(queue, limit.substr(0, limit.find('=')))) continue;
    findings_.add(keyOf(queue), "the {} {} has GrpTRES={}, beyond which its queue cannot borrow",
                  wordFor(rules_.queueBy), quoted(owner), printable(limit));
  }
}

}  // namespace cohort
