#include "cli/simulate/documents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/output/json.hpp"
#include "cli/simulate/tables.hpp"

namespace cohort {
namespace {

constexpr const char* kPage =
#include "cli/simulate/report.html.inc"
    ;

Json toJson(const Distribution& values) {
  return {{"count", values.count},
          {"mean", values.mean},
          {"p95", values.p95},
          {"p99", values.p99},
          {"max", values.most}};
}

Json toJson(const Figures& figures, const Summary& summary) {
  Json domains = Json::object();
  for (std::size_t i = 0; i < summary.levels.size(); ++i)
    domains[summary.levels[i]] = figures.domainsPerJob[i];
  return {{"jobs", figures.jobs},
          {"neverStarted", figures.stuck},
          {"delay", toJson(figures.delay)},
          {"capacity", figures.capacity},
          {"utilisation", figures.utilisation ? Json(*figures.utilisation) : Json()},
          {"timeToReclaim", toJson(figures.reclaim)},
          {"denials", {{"count", figures.denials.count}, {"longest", figures.denials.most}}},
          {"preemptions", figures.preemptions},
          {"usefulHours", figures.usefulHours},
          {"lostHours", figures.lostHours},
          {"lostFraction", lostFraction(figures)},
          {"domainsPerJob", domains}};
}

// A number where the trace has one; the tasks of arrays, such as 412_7, stay text.
Json jobName(const std::string& id) {
  JobId number = 0;
  const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), number);
  return error == std::errc() && end == id.data() + id.size() ? Json(number) : Json(id);
}

std::vector<double> rounded(std::vector<double> values) {
  for (double& value : values) value = std::round(value * 10) / 10;
  return values;
}

Json chartData(const Summary& summary) {
  Json queues = Json::array();
  for (const Figures& queue : summary.queues) {
    queues.add({{"name", queue.name},
                {"meanDelay", queue.delay.mean},
                {"quota", queue.capacity},
                {"inUse", rounded(queue.inUse)}});
  }
  return {{"name", summary.policy},
          {"inUse", rounded(summary.overall.inUse)},
          {"waiting", rounded(summary.overall.waiting)},
          {"delayedBeyond", summary.overall.delayedBeyond},
          {"queues", queues},
          {"table", queueRows(summary)}};
}

// Inside a script element, only "<" can end the script or change how it is read.
std::string insideScript(const Json& json) {
  std::string safe;
  for (const char c : json.text()) safe += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return safe;
}

}  // namespace

void printSimulationJson(const Trace& trace, std::span<const Summary> summaries) {
  Json policies = Json::array();
  for (const Summary& summary : summaries) {
    Json queues = Json::object();
    for (const Figures& queue : summary.queues) queues[queue.name] = toJson(queue, summary);
    policies.add({{"policy", summary.policy},
                  {"resource", summary.resource},
                  {"lastEnd", summary.lastEnd},
                  {"overall", toJson(summary.overall, summary)},
                  {"queues", queues}});
  }
  const Json about{
      {"jobs", trace.jobs.size()}, {"skipped", trace.skipped}, {"lastSubmit", trace.jobs.back().submit}};
  printJson({{"trace", about}, {"policies", policies}});
}

void writeRunLog(std::ostream& out, const Trace& trace, const std::vector<Node>& nodes,
                 const Replayed& replayed, std::string_view policy) {
  const std::string suffix = policy.empty() ? "" : R"(,"policy":)" + Json(policy).text();
  for (const Run& run : replayed.runs) {
    Json gpus = Json::object();
    for (const NodeGpus& held : run.nodes) gpus[nodes[held.node].name] = held.gpus;
    const TraceJob& job = trace.jobs[run.job];
    out << fmt::format(R"({{"job":{},"submit":{},"start":{},"end":{},"preempted":{},"gpus":{}{}}})",
                       jobName(job.id).text(), job.submit, run.start, run.end, run.preempted, gpus.text(),
                       suffix)
        << '\n';
  }
}

std::string simulationPage(const Trace& trace, std::string_view traceName, std::span<const Summary> summaries,
                           std::string_view chartJs) {
  Json policies = Json::array();
  for (const Summary& summary : summaries) policies.add(chartData(summary));
  const Json data{{"trace", traceName},
                  {"about", describeTrace(trace)},
                  {"unit", summaries.front().resource == kGpu ? "GPUs" : "CPUs"},
                  {"window", summaries.front().window},
                  {"capacity", summaries.front().overall.capacity},
                  {"delayMarks", kDelayMarks},
                  {"comparison", comparisonRows(summaries)},
                  {"policies", policies}};
  // The later mark first, so that no search runs through inserted text.
  std::string page = kPage;
  const auto fill = [&](std::string_view mark, std::string_view text) {
    page.replace(page.find(mark), mark.size(), text);
  };
  fill("@DATA@", insideScript(data));
  fill("@CHART_JS@", chartJs);
  return page;
}

}  // namespace cohort
