#include "cli/simulate/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.hpp"
#include "cli/output/words.hpp"

namespace cohort {
namespace {

std::string spanOf(const Distribution& values, double seconds) {
  return values.count > 0 ? briefSpan(seconds) : "-";
}
std::string spanOf(const Distribution& values, Time seconds) {
  return spanOf(values, static_cast<double>(seconds));
}

std::string percent(std::optional<double> part, int digits) {
  return part ? fmt::format("{:.{}f}%", 100 * *part, digits) : "-";
}

std::string hours(double value) { return fmt::format("{:.{}f}", value, value < 100 ? 1 : 0); }

std::string aligned(TextRows rows) {
  for (auto& row : rows) std::ranges::transform(row, row.begin(), printable);
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line = fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) line += fmt::format("{:>{}}", row[i], widths[i] + 2);
    text += line + "\n";
  }
  return text;
}

}  // namespace

std::string briefSpan(double seconds) {
  const Time whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d{:02}h", whole / 86400, whole / 3600 % 24);
}

std::string describeTrace(const Trace& trace) {
  return fmt::format("{} submitted over {}{}", counted(std::ssize(trace.jobs), "job"),
                     briefSpan(static_cast<double>(trace.jobs.back().submit)),
                     trace.skipped > 0 ? fmt::format(", without {} that never ran", trace.skipped) : "");
}

TextRows comparisonRows(std::span<const Summary> summaries) {
  TextRows rows{{"Policy"}};
  for (const Summary& summary : summaries) rows.front().push_back(summary.policy);
  const auto add = [&](std::string label, const std::function<std::string(const Figures&)>& cell) {
    rows.push_back({std::move(label)});
    for (const Summary& summary : summaries) rows.back().push_back(cell(summary.overall));
  };
  const Summary& first = summaries.front();
  const std::string_view unit = first.resource == kGpu ? "GPU" : "CPU";
  add("Delay, mean", [](const Figures& all) { return spanOf(all.delay, all.delay.mean); });
  add("Delay, p95", [](const Figures& all) { return spanOf(all.delay, all.delay.p95); });
  add("Delay, p99", [](const Figures& all) { return spanOf(all.delay, all.delay.p99); });
  add(fmt::format("{} utilisation", unit), [](const Figures& all) { return percent(all.utilisation, 1); });
  add("Time to reclaim, mean", [](const Figures& all) { return spanOf(all.reclaim, all.reclaim.mean); });
  add("Time to reclaim, p99", [](const Figures& all) { return spanOf(all.reclaim, all.reclaim.p99); });
  add("Denials", [](const Figures& all) { return std::to_string(all.denials.count); });
  add("Denial, longest", [](const Figures& all) { return spanOf(all.denials, all.denials.most); });
  add("Preemptions", [](const Figures& all) { return std::to_string(all.preemptions); });
  add(fmt::format("Work lost, {}-hours", unit), [](const Figures& all) { return hours(all.lostHours); });
  add("Work lost, of work done", [](const Figures& all) { return percent(lostFraction(all), 3); });
  for (std::size_t level = 0; level < first.levels.size(); ++level) {
    add("Domains per job, " + first.levels[level], [&](const Figures& all) {
      return level < all.domainsPerJob.size() ? fmt::format("{:.2f}", all.domainsPerJob[level]) : "-";
    });
  }
  add("Jobs that never start", [](const Figures& all) { return std::to_string(all.stuck); });
  return rows;
}

TextRows queueRows(const Summary& summary) {
  TextRows rows{
      {"QUEUE", "JOBS", "DELAY", "P95", "P99", "USE", "RECLAIM", "DENIALS", "VICTIMS", "LOST", "SPAN"}};
  const std::size_t level = summary.levels.size() > 1 ? 1 : 0;
  for (const Figures& queue : summary.queues) {
    rows.push_back({queue.name.empty() ? "(none)" : queue.name, std::to_string(queue.jobs),
                    spanOf(queue.delay, queue.delay.mean), spanOf(queue.delay, queue.delay.p95),
                    spanOf(queue.delay, queue.delay.p99), percent(queue.utilisation, 0),
                    spanOf(queue.reclaim, queue.reclaim.mean), std::to_string(queue.denials.count),
                    std::to_string(queue.preemptions), percent(lostFraction(queue), 2),
                    fmt::format("{:.2f}", queue.domainsPerJob[level])});
  }
  return rows;
}

std::string simulationText(const Trace& trace, std::span<const Summary> summaries) {
  std::string text = describeTrace(trace) + ".\n\n" + aligned(comparisonRows(summaries));
  for (const Summary& summary : summaries) {
    text += fmt::format("\nQueues under {}\n{}", printable(summary.policy), aligned(queueRows(summary)));
  }
  return text + fmt::format("\nUSE is of the nominal quota. SPAN is the mean number of {} per job.\n",
                            summaries.front().levels.size() > 1 ? "leaf switches" : "nodes");
}

}  // namespace cohort
