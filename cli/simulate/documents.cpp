#include "cli/simulate/documents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <cmath>

#include "base/numbers.hpp"
#include "cli/output/page.hpp"
#include "cli/simulate/findings.hpp"
#include "cli/simulate/tables.hpp"

namespace cohort {
namespace {

constexpr const char* kBody =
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
          {"recordedDelay", figures.recorded.count > 0 ? toJson(figures.recorded) : Json()},
          {"capacity", figures.capacity},
          {"utilisation", figures.utilisation ? Json(*figures.utilisation) : Json()},
          {"timeToReclaim", toJson(figures.reclaim)},
          {"denials", {{"count", figures.denials.count}, {"longest", figures.denials.most}}},
          {"preemptions", figures.preemptions},
          {"usefulHours", figures.usefulHours},
          {"ownHours", figures.ownHours},
          {"borrowedHours", figures.borrowedHours},
          {"lentHours", figures.lentHours},
          {"lostHours", figures.lostHours},
          {"lostFraction", lostFraction(figures)},
          {"domainsPerJob", domains}};
}

// A number where the trace has one; the tasks of arrays, such as 412_7, stay text.
Json jobName(const std::string& id) {
  const std::optional<JobId> number = parseNumber<JobId>(id);
  return number ? Json(*number) : Json(id);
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
                {"recordedDelay", queue.recorded.mean},
                {"borrowedHours", queue.borrowedHours},
                {"lentHours", queue.lentHours},
                {"lostHours", queue.lostHours},
                {"quota", queue.capacity},
                {"inUse", rounded(queue.inUse)}});
  }
  return {{"name", summary.policy},
          {"inUse", rounded(summary.overall.inUse)},
          {"waiting", rounded(summary.overall.waiting)},
          {"delayedBeyond", summary.overall.delayedBeyond},
          {"queues", queues},
          {"table", queueRows(summary)},
          {"hoursTable", hourRows(summary)}};
}

Json findingsJson(std::span<const Summary> summaries) {
  Json json = Json::array();
  for (const Conclusions& each : findingsOf(summaries))
    json.add({{"heading", each.heading}, {"sentences", each.sentences}});
  return json;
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
  const Json about{{"jobs", trace.jobs.size()},
                   {"skipped", trace.skipped},
                   {"opening", trace.opening},
                   {"lastSubmit", trace.jobs.back().submit}};
  printJson({{"trace", about}, {"findings", findingsJson(summaries)}, {"policies", policies}});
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
                  {"unit", unitOf(summaries.front())},
                  {"findings", findingsJson(summaries)},
                  {"recordedBeyond", summaries.front().overall.recordedBeyond},
                  {"window", summaries.front().window},
                  {"capacity", summaries.front().overall.capacity},
                  {"delayMarks", kDelayMarks},
                  {"comparison", comparisonRows(summaries)},
                  {"policies", policies}};
  return pageOf(kBody, data, chartJs);
}

}  // namespace cohort
