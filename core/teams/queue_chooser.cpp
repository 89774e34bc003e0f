#include "core/teams/queue_chooser.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace cohort {
namespace {

bool admits(const std::vector<std::string>& names, const std::string& name) {
  return names.empty() || std::ranges::find(names, name) != names.end();
}

}  // namespace

QueueChooser::QueueChooser(const Policy& policy, const std::map<std::string, std::string>& accountParents)
    : rules_(policy.settings.queueRules) {
  std::unordered_map<std::string, Lineage> own;
  for (const ClusterQueue& queue : policy.queues) {
    const std::string key = rules_.queueBy == QueueBy::Partition ? queue.name : lowercase(queue.name);
    queues_.try_emplace(key, queue.name);
    if (rules_.queueBy == QueueBy::Account) own.try_emplace(key, Lineage{queue.name});
  }
  for (std::size_t i = 0; i < rules_.matches.size(); ++i) {
    QueueMatch& match = rules_.matches[i];
    for (std::string& qos : match.qos) qos = lowercase(qos);
    for (const std::string& account : match.accounts) own[lowercase(account)].matches.push_back(i);
    if (match.accounts.empty()) matchesOfAnyAccount_.push_back(i);
  }
  if (own.empty()) return;

  std::unordered_map<std::string, std::string> parents;
  for (const auto& [account, parent] : accountParents) parents[lowercase(account)] = lowercase(parent);
  lineages_ = own;
  for (const auto& [account, parent] : parents) {
    Lineage& lineage = lineages_[account];
    const std::string* ancestor = &parent;
    // The bound ends a loop of parents.
    for (std::size_t steps = 0; ancestor != nullptr && steps < parents.size(); ++steps) {
      if (const auto its = own.find(*ancestor); its != own.end()) {
        if (lineage.queue.empty()) lineage.queue = its->second.queue;
        std::ranges::copy(its->second.matches, std::back_inserter(lineage.matches));
      }
      const auto next = parents.find(*ancestor);
      ancestor = next == parents.end() ? nullptr : &next->second;
    }
    std::ranges::sort(lineage.matches);
  }
}

std::string_view QueueChooser::queueOf(const std::string& partition, const std::string& account,
                                       const std::string& qos) const {
  const Lineage& lineage = lineageOf(account);
  const std::string plainQos = lowercase(qos);
  if (const QueueMatch* match = firstMatch(partition, lineage, plainQos)) return match->queue;
  if (!appliesIn(partition)) return {};

  if (rules_.queueBy == QueueBy::Account) {
    if (!lineage.queue.empty()) return lineage.queue;
  } else if (const auto named = queues_.find(rules_.queueBy == QueueBy::Qos ? plainQos : partition);
             named != queues_.end()) {
    return named->second;
  }
  if (rules_.queueBy == QueueBy::Partition) return {};
  return rules_.defaultQueue.empty() ? kLacksQueue : rules_.defaultQueue;
}

bool QueueChooser::governs(const std::string& partition) const {
  if (appliesIn(partition) && (rules_.queueBy != QueueBy::Partition || queues_.contains(partition)))
    return true;
  return std::ranges::any_of(rules_.matches,
                             [&](const QueueMatch& match) { return admits(match.partitions, partition); });
}

bool QueueChooser::appliesIn(const std::string& partition) const {
  return admits(rules_.partitions, partition);
}

const QueueChooser::Lineage& QueueChooser::lineageOf(const std::string& account) const {
  static const Lineage none;
  if (lineages_.empty()) return none;
  const auto found = lineages_.find(lowercase(account));
  return found == lineages_.end() ? none : found->second;
}

const QueueMatch* QueueChooser::firstMatch(const std::string& partition, const Lineage& lineage,
                                           const std::string& qos) const {
  const auto firstOf = [&](const std::vector<std::size_t>& candidates) {
    const auto found = std::ranges::find_if(candidates, [&](std::size_t i) {
      return admits(rules_.matches[i].partitions, partition) && admits(rules_.matches[i].qos, qos);
    });
    return found == candidates.end() ? rules_.matches.size() : *found;
  };
  const std::size_t first = std::min(firstOf(lineage.matches), firstOf(matchesOfAnyAccount_));
  return first == rules_.matches.size() ? nullptr : &rules_.matches[first];
}

void assignQueues(const Policy& policy, State& state) {
  const QueueChooser chooser(policy, state.accountParents);
  for (Job& job : state.jobs) {
    for (Variant& variant : job.variants)
      variant.queue = chooser.queueOf(variant.partition, job.account, variant.qos);
  }
}

}  // namespace cohort
