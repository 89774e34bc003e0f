// scohort diff: what a change of policy does to the quotas, and to the jobs of this moment.
#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "cli/diff/edits.hpp"
#include "cli/output/answers.hpp"
#include "cli/output/table.hpp"
#include "cli/output/words.hpp"
#include "cli/plan/outcome.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostJobsNamed = 10;

struct Arguments {
  std::string policy;
  Sources sources;  // With the old policy.
  bool json = false;
};

struct QuotaChange {
  std::string name;
  bool isQueue = false;
  Usage before;
  Usage after;

  bool makesBorrower() const { return before.borrowed == 0 && after.borrowed > 0; }
};

// Only what the old policy would not do as well.
struct Consequences {
  std::vector<Edit> edits;
  std::vector<QuotaChange> quotas;
  std::vector<JobId> atRisk;
  std::vector<const Start*> starts;
  std::vector<JobId> preempted;
  std::vector<JobId> spared;                  // Victims of the old policy alone.
  std::vector<std::pair<JobId, Wait>> waits;  // Jobs that no longer start now, or no longer can at all.
};

std::vector<QuotaChange> quotaChanges(const Outcome& old, const Outcome& fresh) {
  std::map<std::tuple<std::string, bool, std::string, std::string>, QuotaChange> all;
  for (const Outcome* outcome : {&old, &fresh}) {
    for (const MemberReport& member : outcome->before) {
      for (const Usage& usage : member.usage) {
        const Usage none{usage.flavor, usage.resource};
        const auto [entry, isNew] =
            all.try_emplace({member.name, member.isQueue, usage.flavor, usage.resource},
                            QuotaChange{member.name, member.isQueue, none, none});
        (outcome == &old ? entry->second.before : entry->second.after) = usage;
      }
    }
  }
  std::vector<QuotaChange> changes;
  for (const auto& [key, each] : all) {
    if (each.before.total != each.after.total || each.before.borrowed != each.after.borrowed)
      changes.push_back(each);
  }
  return changes;
}

std::set<JobId> jobsAtRisk(const Inputs& inputs) {
  std::set<JobId> jobs;
  for (const Victim& victim : Planner(inputs.policy, inputs.fabric, inputs.state).atRisk())
    jobs.insert(victim.job);
  return jobs;
}

std::vector<JobId> without(const std::set<JobId>& jobs, const std::set<JobId>& others) {
  std::vector<JobId> rest;
  std::ranges::set_difference(jobs, others, std::back_inserter(rest));
  return rest;
}

void compareJobs(const Outcome& old, const Outcome& fresh, Consequences& found) {
  found.preempted = without(fresh.preempted(), old.preempted());
  found.spared = without(old.preempted(), fresh.preempted());
  std::set<JobId> started;
  for (const Start& start : old.plan.starts) started.insert(start.job);
  const auto isNewVictim = [&](const Victim& victim) {
    return std::ranges::binary_search(found.preempted, victim.job);
  };
  for (const Start& start : fresh.plan.starts) {
    if (!started.contains(start.job) || std::ranges::any_of(start.victims, isNewVictim))
      found.starts.push_back(&start);
  }
  const std::set<JobId> waited(old.waiting.begin(), old.waiting.end());
  const auto isHopeless = [](const Wait& wait) { return wait.permanent || wait.reason == Reason::NoQueue; };
  for (const JobId job : fresh.waiting) {
    Wait wait = fresh.planner->explain(job);
    if (waited.contains(job) ? isHopeless(wait) && !isHopeless(old.planner->explain(job))
                             : started.contains(job))
      found.waits.emplace_back(job, std::move(wait));
  }
}

void printConsequencesJson(const Consequences& found, const std::vector<Node>& nodes) {
  const auto orNull = [](const std::optional<std::string>& text) { return text ? Json(*text) : Json(); };
  const auto figures = [](const Usage& usage) {
    return Json{{"quota", usage.total}, {"used", usage.used}, {"borrowed", usage.borrowed}};
  };
  Json json{{"atRisk", found.atRisk}, {"preempted", found.preempted}, {"spared", found.spared}};
  for (const char* list : {"edits", "quotas", "starts", "waits"}) json[list] = Json::array();
  for (const Edit& edit : found.edits)
    json["edits"].add({{"manifest", edit.manifest},
                       {"field", edit.field},
                       {"old", orNull(edit.before)},
                       {"new", orNull(edit.after)}});
  for (const QuotaChange& each : found.quotas) {
    json["quotas"].add({{"name", each.name},
                        {"kind", each.isQueue ? "queue" : "cohort"},
                        {"flavor", each.after.flavor},
                        {"resource", each.after.resource},
                        {"old", figures(each.before)},
                        {"new", figures(each.after)},
                        {"becomesBorrower", each.makesBorrower()}});
  }
  for (const Start* start : found.starts) json["starts"].add(startJson(*start, nodes));
  for (const auto& [job, wait] : found.waits) json["waits"].add(waitJson(wait))["job"] = job;
  printJson(std::move(json));
}

void printEdits(const std::vector<Edit>& edits) {
  for (const Edit& edit : edits) {
    if (edit.field.empty()) {
      printWrapped(edit.after ? "add      " : "remove   ", edit.manifest);
    } else if (!edit.field.ends_with(".nominalQuota")) {
      printWrapped("change   ", fmt::format("{}: {} from {} to {}", edit.manifest, edit.field,
                                            edit.before.value_or("unset"), edit.after.value_or("unset")));
    }
  }
}

void printQuotas(const std::vector<QuotaChange>& quotas) {
  if (quotas.empty()) return void(std::cout << "No quota changes.\n");
  const auto figure = [&quotas](std::string_view name, Amount Usage::*amount) {
    return Column{
        name, true, [&quotas, amount](std::size_t row) {
          const std::string before = formatAmount(quotas[row].before.resource, quotas[row].before.*amount);
          const std::string after = formatAmount(quotas[row].after.resource, quotas[row].after.*amount);
          return Entry{before == after ? after : before + " -> " + after};
        }};
  };
  const Table table{{{"Name", false, [&](std::size_t row) { return Entry{quotas[row].name}; }},
                     {"Flavor", false, [&](std::size_t row) { return Entry{quotas[row].after.flavor}; }},
                     {"Resource", false, [&](std::size_t row) { return Entry{quotas[row].after.resource}; }},
                     figure("Quota", &Usage::total),
                     figure("Used", &Usage::used),
                     figure("Borrowed", &Usage::borrowed)},
                    quotas.size()};
  Listing{.format = "Name,Flavor,Resource,Quota,Used,Borrowed"}.print(table, {"", "", ""});
}

void printConsequences(const Consequences& found, const Outcome& fresh) {
  if (found.edits.empty()) return void(std::cout << "The two policies are the same.\n");
  printEdits(found.edits);
  printQuotas(found.quotas);
  std::cout << '\n';
  for (const QuotaChange& each : found.quotas) {
    if (!each.makesBorrower()) continue;
    printWrapped("borrow   ", fmt::format("{} becomes a borrower of {} {} of {}", each.name,
                                          formatAmount(each.after.resource, each.after.borrowed),
                                          each.after.resource, each.after.flavor));
  }
  std::vector<std::string> atRisk;
  for (const JobId job : found.atRisk) atRisk.push_back(fresh.named(job));
  if (!atRisk.empty()) printWrapped("at risk  ", few(atRisk, kMostJobsNamed));
  for (const JobId job : fresh.plan.drained) {
    if (std::ranges::binary_search(found.preempted, job))
      printWrapped("preempt  ", fresh.named(job) + ": HoldAndDrain");
  }
  for (const Start* start : found.starts) fresh.print(*start);
  for (const JobId job : found.spared) printWrapped("spare    ", fresh.named(job));
  for (const auto& [job, wait] : found.waits)
    printWrapped("wait     ", fresh.named(job) + " " + reasonText(wait));
  printWrapped("", fmt::format("The change would start {}, preempt {}, put {} at risk and hold back {}.",
                               counted(std::ssize(found.starts), "job"), found.preempted.size(),
                               found.atRisk.size(), found.waits.size()));
}

// Away from any cluster, two policies are compared without nodes and jobs.
Inputs inputsBefore(const Sources& sources) {
  if (sources.policy.empty() || !sources.state.empty() || live::hasCluster()) return loadInputs(sources);
  return underPolicy(sources.policy, {});
}

void diff(const Arguments& arguments) {
  Inputs before = inputsBefore(arguments.sources);
  Inputs after = underPolicy(arguments.policy, before);
  Consequences found{.edits = editsBetween(before.manifests, after.manifests),
                     .atRisk = without(jobsAtRisk(after), jobsAtRisk(before))};
  Outcome old(before);
  const Outcome fresh(after);
  // What a policy in Observe mode plans does not happen, so enforcing it is a change.
  if (before.policy.settings.observeOnly && !after.policy.settings.observeOnly) old.plan = {};
  found.quotas = quotaChanges(old, fresh);
  compareJobs(old, fresh, found);
  if (after.policy.settings.observeOnly)
    warn("the new mode is Observe, so slurmctld would carry out none of this");
  arguments.json ? printConsequencesJson(found, after.state.nodes) : printConsequences(found, fresh);
}

}  // namespace

Action declareDiff(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.value("new", "NEW", arguments->policy, "The new policy: a file or folder");
  options.require("new");
  options.value("old,--policy", "OLD", arguments->sources.policy, "The old one; by default the one in force");
  options.value("--state", "FILE", arguments->sources.state, "State from 'scohort dump', not the live one");
  options.value("--topology", "FILE", arguments->sources.topology, "topology.conf or topology.yaml");
  options.flag("--json", arguments->json, "Print JSON");
  return [arguments] {
    diff(*arguments);
    return 0;
  };
}

}  // namespace cohort
