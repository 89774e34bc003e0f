#include "cli/status/members.hpp"

#include <algorithm>
#include <set>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "cli/holdings.hpp"

namespace cohort {
namespace {

using Names = std::set<std::string>;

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
    for (std::string_view partitions = job.partition; !partitions.empty();) {
      MemberStatus* member = find(queues_, takeField(partitions, ","));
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

  std::vector<MemberStatus> select(const StatusFilter& filter, const std::vector<JobInfo>& jobs) {
    Names withJobs;
    for (const JobInfo& job : jobs) {
      if (!filter.jobs.looksAtJobs() || !job.active() || !filter.jobs.passes(job)) continue;
      for (std::string_view rest = job.partition; !rest.empty();) withJobs.emplace(takeField(rest, ","));
    }
    for (const std::string& name : filter.jobs.partitions) warnIfUnknown(name);
    for (MemberStatus& status : all_) {
      const bool isUsed = status.member.isQueue && withJobs.contains(status.member.name);
      if (isNamed(&status, filter.jobs) && (isUsed || !filter.jobs.looksAtJobs())) shown_.insert(&status);
    }
    std::vector<MemberStatus> selected;
    walk("", {}, selected);
    for (MemberStatus& status : selected) {
      std::erase_if(status.member.usage, [&](const Usage& usage) { return !isShown(usage, status, filter); });
    }
    if (!filter.flavors.empty() || !filter.resources.empty()) {
      std::erase_if(selected, [](const MemberStatus& status) { return status.member.usage.empty(); });
    }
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
    const std::string_view resource = usage.resource;
    const auto isResource = [&](const std::string& name) {
      return name == resource || "gres/" + name == resource || (name == "mem" && resource == kMemory);
    };
    return (usage.listed || usage.used > 0 || (!of.member.isQueue && usage.total > 0)) &&
           (filter.flavors.empty() || std::ranges::count(filter.flavors, usage.flavor) > 0) &&
           (filter.resources.empty() || std::ranges::any_of(filter.resources, isResource));
  }

  void walk(const std::string& parent, std::vector<bool> isLast, std::vector<MemberStatus>& selected) {
    std::vector<MemberStatus*>& children = children_[parent];

    std::ranges::stable_sort(children, {}, [](const MemberStatus* child) { return child->member.name; });
    // A member is shown with all that lies below it, or as a root.
    const bool isRoot = !shown_.contains(find(cohorts_, parent));
    if (!isRoot) isLast.push_back(false);
    for (MemberStatus* child : children) {
      if (!isRoot) isLast.back() = child == children.back();
      if (shown_.contains(child)) selected.emplace_back(*child).isLastChild = isLast;
      if (!child->member.isQueue) walk(child->member.name, isLast, selected);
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
    for (std::string_view rest = job.partition; job.active() && !rest.empty();)
      used[std::string(takeField(rest, ","))];
  }
  for (const Job& job : inputs.state.jobs) {
    if (!job.running) continue;
    for (const auto& [resource, amount] : totalOf(job)) {
      const auto flavor = job.flavors.find(resource);
      if (resource.find(':') != std::string::npos) continue;
      used[job.variant().partition][{flavor == job.flavors.end() ? "" : flavor->second, resource}] += amount;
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
  return tree.select(filter, inputs.jobs);
}

}  // namespace cohort
