// scohort simulate: replays a trace under one or more policies and reports how the jobs fared.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <set>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "cli/inputs.hpp"
#include "cli/output/words.hpp"
#include "cli/simulate/documents.hpp"
#include "cli/simulate/tables.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostTraceBytes = std::size_t{1} << 30;
constexpr std::size_t kMostScriptBytes = std::size_t{8} << 20;
constexpr std::size_t kMostExamples = 3;

struct Arguments {
  std::vector<std::string> policies;
  Sources sources;
  std::string trace;
  std::string queueBy;
  ReplayOptions replay;
  std::string log;
  std::string report;
  std::string chartJs = "/usr/share/javascript/chart.js/chart.min.js";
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

Names queueNames(const Policy& policy) {
  Names names;
  for (const ClusterQueue& queue : policy.queues) names.insert(queue.name);
  return names;
}

std::size_t chooseOwnerField(std::string_view asked, const Trace& trace,
                             const std::vector<NamedPolicy>& policies) {
  if (!asked.empty()) return std::ranges::find(kOwnerFields, asked) - kOwnerFields.begin();
  Names queues;
  for (const NamedPolicy& each : policies) queues.merge(queueNames(each.policy));
  for (std::size_t field = 0; field < kOwnerFields.size(); ++field) {
    const auto namesAQueue = [&](const TraceJob& job) { return queues.contains(job.owners[field]); };
    if (std::ranges::none_of(trace.jobs, namesAQueue)) continue;
    if (field > 0)
      warn(fmt::format("no partition has a ClusterQueue; using --queue-by {}", kOwnerFields[field]));
    return field;
  }
  return 0;
}

void warnOfJobsWithoutQueue(const Trace& trace, std::size_t field, const NamedPolicy& named) {
  const Names queues = queueNames(named.policy);
  const auto lacksQueue = [&](const TraceJob& job) { return !queues.contains(job.owners[field]); };
  const auto first = std::ranges::find_if(trace.jobs, lacksQueue);
  if (first == trace.jobs.end()) return;
  warn(fmt::format("{}: no ClusterQueue, and so no quota, for {}, such as those of {} {}", named.name,
                   counted(std::ranges::count_if(trace.jobs, lacksQueue), "job"), kOwnerFields[field],
                   quoted(first->owners[field])));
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

// One line on a terminal that rewrites itself, and is gone afterwards.
class ProgressLine {
 public:
  ProgressLine(const std::string& label, std::size_t total) : label_(printable(label)), total_(total) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_ != SIZE_MAX) std::cerr << "\r\033[K";
  }

  void show(std::size_t done) {
    const std::size_t percent = 100 * done / total_;
    if (!onTerminal_ || std::exchange(shown_, percent) == percent) return;
    std::cerr << fmt::format("\r{:.40}: {:3}% of {} jobs", label_, percent, total_);
  }

 private:
  bool onTerminal_ = isatty(STDERR_FILENO) != 0;
  std::string label_;
  std::size_t total_;
  std::size_t shown_ = SIZE_MAX;
};

// Opened before the replay, so that a wrong path costs no wait.
class OutputFile {
 public:
  explicit OutputFile(std::string path) : path_(std::move(path)) {
    if (!path_.empty()) stream_.open(path_);
    check();
  }

  explicit operator bool() const { return !path_.empty(); }
  std::ostream& stream() { return stream_; }

  void check() {
    if (*this && !stream_.flush())
      throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
  }

 private:
  std::string path_;
  std::ofstream stream_;
};

void refuseToOverwriteInputs(const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.policies;
  inputs.insert(inputs.end(), {arguments.trace, arguments.sources.state, arguments.sources.topology});
  for (const std::string& output : {arguments.log, arguments.report}) {
    for (const std::string& input : inputs) {
      std::error_code absent;
      if (std::filesystem::equivalent(input, output, absent))
        throw std::runtime_error(quoted(output) + " is an input, and is not overwritten");
    }
  }
}

std::string readChartJs(const std::string& path) {
  if (std::filesystem::exists(path)) return readInput(path, kMostScriptBytes).text;
  throw std::runtime_error(fmt::format(
      "the report needs Chart.js, and {} is missing: install libjs-chart.js, or name a copy with --chart-js",
      path));
}

Summary tryPolicy(const NamedPolicy& named, const Trace& trace, const Inputs& inputs,
                  const Arguments& arguments, OutputFile& log) {
  const std::vector<Node>& nodes = inputs.state.nodes;
  warnOfJobsWithoutQueue(trace, arguments.replay.ownerField, named);
  const Replayed replayed = [&] {
    ProgressLine progress(named.name, trace.jobs.size());
    ReplayOptions options = arguments.replay;
    options.progress = [&](std::size_t submitted) { progress.show(submitted); };
    return replay(trace, named.policy, inputs.fabric, nodes, options);
  }();
  warnOfStuckJobs(trace, replayed, named.name);
  if (log) writeRunLog(log.stream(), trace, nodes, replayed, arguments.policies.size() > 1 ? named.name : "");
  log.check();
  Summary summary = summarise(trace, arguments.replay.ownerField, named.policy, nodes, replayed);
  summary.policy = named.name;
  return summary;
}

void simulate(Arguments arguments) {
  refuseToOverwriteInputs(arguments);
  if (!arguments.policies.empty()) arguments.sources.policy = arguments.policies.front();
  const Inputs inputs = loadInputs(arguments.sources);
  const std::vector<NamedPolicy> policies = loadPolicies(arguments, inputs);
  const Trace trace = parseTrace(readInput(arguments.trace, kMostTraceBytes));
  const std::string chartJs = arguments.report.empty() ? "" : readChartJs(arguments.chartJs);
  OutputFile log(arguments.log);
  OutputFile report(arguments.report);
  arguments.replay.ownerField = chooseOwnerField(arguments.queueBy, trace, policies);

  std::vector<Summary> summaries;
  summaries.reserve(policies.size());
  for (const NamedPolicy& named : policies)
    summaries.push_back(tryPolicy(named, trace, inputs, arguments, log));

  const std::string traceName = std::filesystem::path(arguments.trace).filename();
  if (report) report.stream() << simulationPage(trace, traceName, summaries, chartJs);
  report.check();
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
