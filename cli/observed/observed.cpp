// scohort observed: what a policy in Observe mode would have done otherwise than Slurm did.
#include <fmt/core.h>

#include <iostream>

#include "cli/output/json.hpp"
#include "cli/output/table.hpp"
#include "cli/output/words.hpp"
#include "cli/policy_in_force.hpp"
#include "conf/observation.hpp"
#include "conf/published.hpp"

namespace cohort {
namespace {

using ObservedRows = std::vector<std::pair<std::string, ObservedQueue>>;

Observation loadObservation() {
  const live::ClusterView cluster = loadClusterWithPolicy();
  if (!runsThePlugins(cluster)) throw std::runtime_error("slurmctld runs without slurm-cohort");
  if (!policyInForce(&cluster).policy.settings.observeOnly)
    throw std::runtime_error("the mode is Enforce; 'scohort report' shows what has happened");
  const std::optional<InputFile> text = publishedOrSaved(cluster, kPublishedObservation, kObservationFile);
  if (!text)
    throw std::runtime_error(
        "slurmctld has published no findings; under PrivateData, only its own machine has them");
  return parseObservation(*text);
}

double hoursOf(Amount seconds) { return static_cast<double>(seconds) / 3600; }

double meanGain(const ObservedQueue& queue) {
  return static_cast<double>(queue.soonerSeconds) /
         static_cast<double>(std::max<std::int64_t>(queue.sooner, 1));
}

Table tableOf(const ObservedRows& rows) {
  using Queue = const ObservedQueue&;
  const auto column = [&rows](std::string_view name, auto at) {
    return Column{name, true, [&rows, at](std::size_t row) -> Entry { return at(rows[row].second); }};
  };
  const auto count = [](std::int64_t number) { return Entry{std::to_string(number), number}; };
  const auto hours = [](Amount seconds) { return Entry{briefHours(hoursOf(seconds)), seconds}; };
  return {{{"Name", false, [&rows](std::size_t row) { return Entry{rows[row].first}; }},
           column("Sooner", [=](Queue of) { return count(of.sooner); }),
           column("By",
                  [](Queue of) {
                    return Entry{of.sooner > 0 ? briefSpan(meanGain(of)) : "", meanGain(of)};
                  }),
           column("Later", [=](Queue of) { return count(of.later); }),
           column("Victims", [=](Queue of) { return count(of.victims); }),
           column("LostGPU", [=](Queue of) { return hours(of.lostGpuSeconds); }),
           column("LostCPU", [=](Queue of) { return hours(of.lostCpuSeconds); })},
          rows.size()};
}

Json jsonOf(const ObservedQueue& queue) {
  return {{"sooner", queue.sooner},
          {"soonerSeconds", queue.soonerSeconds},
          {"later", queue.later},
          {"victims", queue.victims},
          {"lostGpuHours", hoursOf(queue.lostGpuSeconds)},
          {"lostCpuHours", hoursOf(queue.lostCpuSeconds)}};
}

ObservedQueue sumOf(const ObservedRows& rows) {
  ObservedQueue all;
  for (const auto& [name, queue] : rows) {
    for (const auto figure : kObservedFigures) all.*figure += queue.*figure;
  }
  return all;
}

void printSummary(Time since, const ObservedQueue& all) {
  printWrapped("", fmt::format("Since {}, the policy would have:", timeText(since)));
  printWrapped("- ", fmt::format("started {} sooner{}", counted(all.sooner, "job"),
                                 all.sooner > 0 ? ", by " + briefSpan(meanGain(all)) + " on average" : ""));
  printWrapped("- ", fmt::format("kept {} waiting that Slurm started", counted(all.later, "job")));
  printWrapped("- ", fmt::format("preempted {}, at a loss of {} GPU-hours and {} CPU-hours",
                                 counted(all.victims, "job"), briefHours(hoursOf(all.lostGpuSeconds)),
                                 briefHours(hoursOf(all.lostCpuSeconds))));
  std::cout << '\n';
}

void showObserved(const Listing& listing) {
  if (listing.helpFormat) return printColumnNames(tableOf({}));
  const Observation observation = loadObservation();
  const ObservedRows rows(observation.queues.begin(), observation.queues.end());
  if (listing.json) {
    Json queues = Json::object();
    for (const auto& [name, queue] : rows) queues[name] = jsonOf(queue);
    return printJson({{"since", observation.since}, {"overall", jsonOf(sumOf(rows))}, {"queues", queues}});
  }
  if (!listing.parsable && !listing.noHeader) printSummary(observation.since, sumOf(rows));
  constexpr const char* kFields = "Name,Sooner,By,Later,Victims,LostGPU,LostCPU";
  listing.print(tableOf(rows), {kFields, kFields, "SCOHORT_OBSERVED_FORMAT"});
}

}  // namespace

Action declareObserved(Options& options) {
  auto listing = std::make_shared<Listing>();
  listing->declare(options);
  return [listing] {
    showObserved(*listing);
    return 0;
  };
}

}  // namespace cohort
