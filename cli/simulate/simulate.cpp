// scohort simulate: replays a trace under one or more policies and reports how the jobs fared.
#include <fmt/core.h>

#include <algorithm>

#include <iostream>
#include <set>

#include "base/text.hpp"
#include "cli/inputs.hpp"
#include "cli/output/output_file.hpp"
#include "cli/output/page.hpp"
#include "cli/output/progress_line.hpp"
#include "cli/output/words.hpp"
#include "cli/simulate/documents.hpp"
#include "cli/simulate/fit_to_nodes.hpp"
#include "cli/simulate/tables.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostTraceBytes = std::size_t{1} << 30;

constexpr std::size_t kMostExamples = 3;

struct Arguments {
  std::vector<std::string> policies;
  Sources sources;
  std::string trace;
  std::string queueBy;
  ReplayOptions replay;
  std::string log;
  std::string report;
  std::string chartJs = kUsualChartJs;
  bool json = false;
};

struct NamedPolicy {
  std::string name;
  Policy policy;
};

using Names = std::set<std::string>;

// The files' stems, unless two are alike.
std::vector<std::string> shortNames(const std::vector<std::string>& paths) {
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const std::string& path : paths) names.push_back(std::filesystem::path(path).stem());
  const Names distinct(names.begin(), names.end());
  return distinct.size() < names.size() || distinct.contains("") ? paths : names;
}

std::vector<NamedPolicy> loadPolicies(const Arguments& arguments, const Inputs& first) {
  if (arguments.policies.empty()) return {{"current", first.policy}};
  const auto names = shortNames(arguments.policies);
  std::vector<NamedPolicy> policies{{names.front(), first.policy}};
  for (std::size_t i = 1; i < names.size(); ++i)
    policies.push_back({names[i], loadPolicy(arguments.policies[i], first)});
  return policies;
}

// Nothing where the policy's own rules serve.
std::optional<std::size_t> chooseOwnerField(std::string_view asked, const Trace& trace,
                                            const NamedPolicy& named) {
  if (!asked.empty()) return std::ranges::find(kOwnerFields, asked) - kOwnerFields.begin();
  if (!queuesArePartitions(named.policy)) return std::nullopt;
  const Names queues = queueNames(named.policy);
  for (std::size_t field = 0; field < kOwnerFields.size(); ++field) {
    const auto namesAQueue = [&](const TraceJob& job) { return queues.contains(job.owners[field]); };
    if (std::ranges::none_of(trace.jobs, namesAQueue)) continue;
    if (field > 0)
      warn(fmt::format("{}: no partition has a ClusterQueue; using --queue-by {}", named.name,
                       kOwnerFields[field]));
    return field;
  }
  return std::nullopt;
}

void warnOfJobsWithoutQueue(const Replayed& replayed, std::size_t field, const NamedPolicy& named) {
  const Names queues = queueNames(named.policy);
  const auto isLeftAlone = [&](const std::string& name) {
    return name != kLacksQueue && !queues.contains(name);
  };
  const auto first = std::ranges::find_if(replayed.queueOfJob, isLeftAlone);
  if (first == replayed.queueOfJob.end()) return;
  warn(fmt::format("{}: no ClusterQueue, and so no quota, for {}, such as those of {} {}", named.name,
                   counted(std::ranges::count_if(replayed.queueOfJob, isLeftAlone), "job"),
                   kOwnerFields[field], quoted(*first)));
}

void warnOfStuckJobs(const Trace& trace, const Replayed& replayed, const std::string& policy) {
  for (std::size_t i = 0; i < std::min(kMostExamples, replayed.stuck.size()); ++i) {
    const StuckJob& stuck = replayed.stuck[i];
    warn(fmt::format("{}: job {} never starts: {}", policy, trace.jobs[stuck.job].id, stuck.reason));
  }
  if (replayed.stuck.empty()) return;
  warn(fmt::format("{}: the delays leave out {} that cannot start", policy,
                   counted(std::ssize(replayed.stuck), "job")));
}

Trace loadTrace(const std::string& path, const State& state) {
  Trace trace = parseTrace(readInput(path, kMostTraceBytes));
  warn(trace.warnings);
  if (const std::vector<std::string> eased = fitToNodes(trace, state); !eased.empty()) {
    warn(
        fmt::format("these nodes cannot give {} the recorded shape or constraint, so the replay eases it: {}",
                    counted(std::ssize(eased), "job"), few(eased, kMostExamples)));
  }
  if (trace.opening > 0) {
    const auto early =
        std::ranges::lower_bound(trace.jobs, trace.opening, {}, &TraceJob::submit) - trace.jobs.begin();
    warn(fmt::format("utilisation leaves out the first {}, which saw only {}",
                     briefSpan(static_cast<double>(trace.opening)), counted(early, "submission")));
  }
  return trace;
}

Summary tryPolicy(const NamedPolicy& named, const Trace& trace, const Inputs& inputs,
                  const Arguments& arguments, OutputFile& log) {
  const std::vector<Node>& nodes = inputs.state.nodes;
  ProgressLine progress;
  ReplayOptions options = arguments.replay;
  options.ownerField = chooseOwnerField(arguments.queueBy, trace, named);
  options.progress = [&](std::size_t submitted) {
    progress.show(named.name, static_cast<double>(submitted), static_cast<double>(trace.jobs.size()));
  };
  const Replayed replayed = replay(trace, named.policy, inputs.fabric, inputs.state, options);
  progress.clear();
  warnOfJobsWithoutQueue(replayed, options.ownerField.value_or(kByPartition), named);
  warnOfStuckJobs(trace, replayed, named.name);
  if (log) writeRunLog(log.stream(), trace, nodes, replayed, arguments.policies.size() > 1 ? named.name : "");
  log.flush();
  Summary summary = summarise(trace, nodes, replayed);
  summary.policy = named.name;
  return summary;
}

void simulate(Arguments arguments) {
  if (!arguments.policies.empty()) arguments.sources.policy = arguments.policies.front();
  const Inputs inputs = loadInputs(arguments.sources);
  const std::vector<NamedPolicy> policies = loadPolicies(arguments, inputs);
  const Trace trace = loadTrace(arguments.trace, inputs.state);
  const std::string chartJs = arguments.report.empty() ? "" : readChartJs(arguments.chartJs);
  std::vector<std::string> read = arguments.policies;
  read.insert(read.end(), {arguments.trace, arguments.sources.state, arguments.sources.topology});
  OutputFile log(arguments.log, read);
  OutputFile report(arguments.report, read);

  std::vector<Summary> summaries;
  summaries.reserve(policies.size());
  for (const NamedPolicy& named : policies)
    summaries.push_back(tryPolicy(named, trace, inputs, arguments, log));

  const std::string traceName = std::filesystem::path(arguments.trace).filename();
  if (report) report.stream() << simulationPage(trace, traceName, summaries, chartJs);
  report.flush();
  if (arguments.json) {
    printSimulationJson(trace, summaries);
  } else {
    std::cout << simulationText(trace, summaries);
  }
}

}  // namespace

Action declareSimulate(Options& options) {
  auto arguments = std::make_shared<Arguments>();
  options.value("--trace", "FILE", arguments->trace, "Jobs from 'sacct -P', or an SWF file (required)");
  options.require("--trace");
  options.values("--policy", "FILE", arguments->policies, "Policy file or folder; repeat it to compare");
  options.value("--state", "FILE", arguments->sources.state, "Nodes from 'scohort dump', not the live ones");
  options.value("--topology", "FILE", arguments->sources.topology, "topology.conf or topology.yaml");
  options.value("--queue-by", "FIELD", arguments->queueBy, "partition, queue, account, qos, group or user");
  options.restrict("--queue-by", {kOwnerFields.begin(), kOwnerFields.end()});
  options.value("--requeue-delay", "SECONDS", arguments->replay.requeueDelay,
                "How long a victim cannot start again (120)");
  options.value("--checkpoint", "SECONDS", arguments->replay.checkpointInterval,
                "How often jobs save their work (never)");
  options.value("--log", "FILE", arguments->log, "Write a JSON line for each run of a job");
  options.value("--report", "FILE", arguments->report, "Write an HTML page with charts");
  options.value("--chart-js", "FILE", arguments->chartJs, "The chart.min.js that the page includes");
  options.flag("--json", arguments->json, "Print JSON");
  return [arguments] {
    simulate(*arguments);
    return 0;
  };
}

}  // namespace cohort
