#include "cli/status/members.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/holdings.hpp"
#include "cli/live/access.hpp"
#include "cli/output/words.hpp"
#include "core/teams/queue_chooser.hpp"

namespace cohort {
namespace {

using Names = std::set<std::string>;

// A state file does not say who may submit where, so there only a queue that an account decides counts.
Names queuesOpenTo(const JobFilter& filter, const Inputs& inputs) {
  std::vector<std::string> users = filter.users;
  if (filter.me) users = {userName(getuid())};
  if (!filter.jobs.empty() || (users.empty() && filter.accounts.empty())) return {};
  const QueueChooser chooser(inputs.policy, inputs.state.accountParents);
  Names queues;
  if (inputs.cluster) {
    for (const live::Way& way : live::waysToSubmit(users, filter.accounts))
      queues.emplace(chooser.queueOf(way.partition, way.account, way.qos));
    return queues;
  }
  const QueueRules& rules = inputs.policy.settings.queueRules;
  Names partitions(rules.partitions.begin(), rules.partitions.end());
  partitions.emplace();
  for (const QueueMatch& match : rules.matches)
    partitions.insert(match.partitions.begin(), match.partitions.end());
  for (const std::string& account : filter.accounts) {
    for (const std::string& partition : partitions) {
      const std::string_view queue = chooser.queueOf(partition, account, "");
      if (rules.queueBy == QueueBy::Account || queue != chooser.queueOf(partition, "", ""))
        queues.emplace(queue);
    }
  }
  return queues;
}

class MemberTree {
 public:
  explicit MemberTree(const std::vector<MemberReport>& members) {
    all_.reserve(members.size());
    for (const MemberReport& member : members) {
      MemberStatus& status = all_.emplace_back(MemberStatus{member});
      (member.isQueue ? queues_ : cohorts_)[member.name] = &status;
      children_[member.parent].push_back(&status);
    }
  }

  // Without flavors, the job counts for all of its queue's.
  void count(const JobInfo& job, Names flavors) {
    const auto tally = job.pending() ? &JobCounts::pending : &JobCounts::running;
    std::set<MemberStatus*> counted;  // A job of two queues is one job of their cohort.
    for (std::string_view queues = job.queue; !queues.empty();) {
      MemberStatus* member = find(queues_, takeField(queues, ","));
      if (member != nullptr && flavors.empty()) {
        for (const Usage& usage : member->member.usage) {
          if (usage.listed) flavors.insert(usage.flavor);
        }
      }
      for (; member != nullptr && counted.insert(member).second; member = parentOf(*member)) {
        member->jobs.*tally += job.tasks();
        for (const std::string& flavor : flavors) member->jobsOfFlavor[flavor].*tally += job.tasks();
      }
    }
  }

  std::vector<MemberStatus> select(const StatusFilter& filter, const Inputs& inputs) {
    Names theirs = queuesOpenTo(filter.jobs, inputs);
    Names inPartitions;
    std::set<std::string_view> partitions;
    for (const JobInfo& job : inputs.jobs) {
      if (!job.active()) continue;
      const bool isInPartition =
          !filter.jobs.partitions.empty() && filter.jobs.passesPartition(job.partition);
      const bool isTheirs = filter.jobs.looksAtJobs() && filter.jobs.passes(job);
      for (std::string_view rest = job.partition; isInPartition && !rest.empty();)
        partitions.insert(takeField(rest, ","));
      for (std::string_view rest = job.queue; !rest.empty();) {
        const std::string_view queue = takeField(rest, ",");
        if (isInPartition && !queuesArePartitions(inputs.policy)) inPartitions.emplace(queue);
        if (isTheirs) theirs.emplace(queue);
      }
    }
    for (const std::string& name : filter.jobs.partitions) {
      if (inPartitions.empty() || !partitions.contains(name)) warnIfUnknown(name);
    }
    for (MemberStatus& status : all_) {
      const auto isAmong = [&](const Names& queues) {
        return status.member.isQueue && queues.contains(status.member.name);
      };
      std::erase_if(status.member.usage, [&](const Usage& usage) { return !isShown(usage, status, filter); });
      const bool isFilteredOut =
          status.member.usage.empty() && (!filter.flavors.empty() || !filter.resources.empty());
      const bool isIdle = status.jobs.running + status.jobs.pending == 0;
      if ((isNamed(&status, filter.jobs) || isAmong(inPartitions)) &&
          (isAmong(theirs) || !filter.jobs.looksAtJobs()) && !isFilteredOut &&
          !(filter.onlyActive && isIdle)) {
        shown_.insert(&status);
      }
    }
    std::vector<MemberStatus> selected;
    walk("", {}, selected);
    std::erase_if(selected, [&](const MemberStatus& each) {
      return filter.depth > 0 && std::ssize(each.isLastChild) >= filter.depth;
    });
    return selected;
  }

 private:
  using ByName = std::map<std::string, MemberStatus*, std::less<>>;

  static MemberStatus* find(const ByName& members, std::string_view name) {
    const auto found = members.find(name);
    return found == members.end() ? nullptr : found->second;
  }

  MemberStatus* parentOf(const MemberStatus& child) const { return find(cohorts_, child.member.parent); }

  bool isNamed(const MemberStatus* member, const JobFilter& filter) const {
    return member != nullptr &&
           (filter.passesPartition(member->member.name) || isNamed(parentOf(*member), filter));
  }

  void warnIfUnknown(const std::string& name) const {
    if (queues_.contains(name) || cohorts_.contains(name)) return;
    std::vector<std::string_view> names;
    for (const MemberStatus& status : all_) names.emplace_back(status.member.name);
    warn("there is no queue or cohort named " + quoted(name) + didYouMean(name, names));
  }

  static bool isShown(const Usage& usage, const MemberStatus& of, const StatusFilter& filter) {
    return (usage.listed || usage.used > 0 || (!of.member.isQueue && usage.total > 0)) &&
           (filter.flavors.empty() || std::ranges::count(filter.flavors, usage.flavor) > 0) &&
           isAmongResources(usage.resource, filter.resources) &&
           (!filter.onlyActive || of.jobsOfFlavor.contains(usage.flavor));
  }

  void walk(const std::string& parent, std::vector<bool> isLast, std::vector<MemberStatus>& selected) {
    std::vector<MemberStatus*>& children = children_[parent];

    std::ranges::stable_sort(children, {}, [](const MemberStatus* child) { return child->member.name; });
    // A member whose cohort is not shown stands as a root.
    const bool isRoot = !shown_.contains(find(cohorts_, parent));
    if (!isRoot) isLast.push_back(false);
    const MemberStatus* last = nullptr;
    for (const MemberStatus* child : children) last = shown_.contains(child) ? child : last;
    for (MemberStatus* child : children) {
      if (!isRoot) isLast.back() = child == last;
      if (shown_.contains(child)) selected.emplace_back(*child).isLastChild = isLast;
      if (!child->member.isQueue)
        walk(child->member.name, shown_.contains(child) ? isLast : std::vector<bool>(), selected);
    }
  }

  std::vector<MemberStatus> all_;
  ByName queues_;
  ByName cohorts_;
  std::map<std::string, std::vector<MemberStatus*>> children_;
  std::set<const MemberStatus*> shown_;
};

Names namesOf(const std::map<std::string, std::string>& flavorOfResource) {
  Names names;
  for (const auto& entry : flavorOfResource) names.insert(entry.second);
  return names;
}

// The flavors that each job has, or is about to get, or could use.
std::map<JobId, Names> flavorsOfJobs(const State& state, Planner* planner) {
  std::map<JobId, Names> flavors;
  for (const Job& job : state.jobs) {
    if (job.running) flavors[job.id] = namesOf(planner != nullptr ? planner->flavors(job.id) : job.flavors);
  }
  if (planner == nullptr) return flavors;
  for (const Start& start : planner->plan(state.now).starts) flavors[start.job] = namesOf(start.flavors);
  for (const Job& job : state.jobs) {
    const auto [entry, isNew] = flavors.try_emplace(job.id);
    if (!isNew) continue;
    for (const Obstacle& obstacle : planner->explain(job.id).flavors) {
      if (!obstacle.permanent && obstacle.reason != Reason::Flavor) entry->second.insert(obstacle.flavor);
    }
  }
  return flavors;
}

}  // namespace

std::vector<MemberReport> reportWithoutPolicy(const Inputs& inputs) {
  std::map<std::string, std::map<std::pair<std::string, std::string>, Amount>> used;
  for (const JobInfo& job : inputs.jobs) {
    for (std::string_view rest = job.queue; job.active() && !rest.empty();)
      used[std::string(takeField(rest, ","))];
  }
  for (const Job& job : inputs.state.jobs) {
    if (!job.running) continue;
    for (const auto& [resource, amount] : totalOf(job)) {
      const auto flavor = job.flavors.find(resource);
      if (resource.find(':') != std::string::npos) continue;
      used[std::ranges::lower_bound(inputs.jobs, job.id, {}, &JobInfo::id)->queue]
          [{flavor == job.flavors.end() ? "" : flavor->second, resource}] += amount;
    }
  }
  std::vector<MemberReport> members;
  for (const auto& [name, pairs] : used) {
    MemberReport& member = members.emplace_back(MemberReport{name, "", true});
    for (const auto& [pair, amount] : pairs) {
      member.usage.push_back({.flavor = pair.first, .resource = pair.second, .listed = true, .used = amount});
    }
  }
  return members;
}

std::vector<MemberStatus> membersShown(const std::vector<MemberReport>& members, const Inputs& inputs,
                                       Planner* planner, const StatusFilter& filter) {
  MemberTree tree(members);
  std::map<JobId, Names> flavors = flavorsOfJobs(inputs.state, planner);
  for (const JobInfo& job : inputs.jobs) {
    if (!job.active()) continue;
    Names& names = flavors[job.id];
    if (names.empty() && !job.pending()) names.insert("");
    tree.count(job, std::move(names));
  }
  return tree.select(filter, inputs);
}

}  // namespace cohort
