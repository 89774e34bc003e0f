#include "cli/simulate/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/text.hpp"
#include "cli/output/words.hpp"
#include "cli/simulate/findings.hpp"

namespace cohort {
namespace {

constexpr std::size_t kSentenceWidth = 78;

std::string spanOf(const Distribution& values, double seconds) {
  return values.count > 0 ? briefSpan(seconds) : "-";
}
std::string spanOf(const Distribution& values, Time seconds) {
  return spanOf(values, static_cast<double>(seconds));
}

std::string percent(std::optional<double> part, int digits) {
  return part ? fmt::format("{:.{}f}%", 100 * *part, digits) : "-";
}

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

std::string describeTrace(const Trace& trace) {
  return fmt::format("{} submitted over {}{}", counted(std::ssize(trace.jobs), "job"),
                     briefSpan(static_cast<double>(trace.jobs.back().submit - trace.opening)),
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
  const std::string unit = unitOf(first);
  add("Delay, mean", [](const Figures& all) { return spanOf(all.delay, all.delay.mean); });
  add("Delay, p95", [](const Figures& all) { return spanOf(all.delay, all.delay.p95); });
  add("Delay, p99", [](const Figures& all) { return spanOf(all.delay, all.delay.p99); });
  add(fmt::format("{} utilisation", unit), [](const Figures& all) { return percent(all.utilisation, 1); });
  add("Time to reclaim, mean", [](const Figures& all) { return spanOf(all.reclaim, all.reclaim.mean); });
  add("Time to reclaim, p99", [](const Figures& all) { return spanOf(all.reclaim, all.reclaim.p99); });
  add("Denials", [](const Figures& all) { return std::to_string(all.denials.count); });
  add("Denial, longest", [](const Figures& all) { return spanOf(all.denials, all.denials.most); });
  add(fmt::format("Borrowed, {}-hours", unit),
      [](const Figures& all) { return briefHours(all.borrowedHours); });
  add("Preemptions", [](const Figures& all) { return std::to_string(all.preemptions); });
  add(fmt::format("Work lost, {}-hours", unit), [](const Figures& all) { return briefHours(all.lostHours); });
  add("Work lost, of work done", [](const Figures& all) { return percent(lostFraction(all), 3); });
  for (std::size_t level = 0; level < first.levels.size(); ++level) {
    add("Domains per job, " + first.levelLabels[level], [&](const Figures& all) {
      return level < all.domainsPerJob.size() ? fmt::format("{:.2f}", all.domainsPerJob[level]) : "-";
    });
  }
  add("Jobs that never start", [](const Figures& all) { return std::to_string(all.stuck); });
  const Distribution& real = first.overall.recorded;
  const std::vector<std::string> recorded{"as recorded", spanOf(real, real.mean), spanOf(real, real.p95),
                                          spanOf(real, real.p99)};
  for (std::size_t row = 0; real.count > 0 && row < rows.size(); ++row)
    rows[row].insert(rows[row].begin() + 1, row < recorded.size() ? recorded[row] : "-");
  return rows;
}

TextRows queueRows(const Summary& summary) {
  TextRows rows{
      {"QUEUE", "JOBS", "DELAY", "P95", "P99", "USE", "RECLAIM", "DENIALS", "VICTIMS", "LOST", "SPAN"}};
  const std::size_t level = summary.levels.size() > 1 ? 1 : 0;
  for (const Figures& queue : summary.queues) {
    rows.push_back({queue.name, std::to_string(queue.jobs), spanOf(queue.delay, queue.delay.mean),
                    spanOf(queue.delay, queue.delay.p95), spanOf(queue.delay, queue.delay.p99),
                    percent(queue.utilisation, 0), spanOf(queue.reclaim, queue.reclaim.mean),
                    std::to_string(queue.denials.count), std::to_string(queue.preemptions),
                    percent(lostFraction(queue), 2), fmt::format("{:.2f}", queue.domainsPerJob[level])});
  }
  return rows;
}

TextRows hourRows(const Summary& summary) {
  TextRows rows{{"QUEUE", "OWN", "BORROWED", "LENT", "LOST"}};
  for (const Figures& queue : summary.queues) {
    rows.push_back({queue.name, briefHours(queue.ownHours), briefHours(queue.borrowedHours),
                    briefHours(queue.lentHours), briefHours(queue.lostHours)});
  }
  return rows;
}

std::string simulationText(const Trace& trace, std::span<const Summary> summaries) {
  std::string text = describeTrace(trace) + ".\n";
  for (const Conclusions& findings : findingsOf(summaries)) {
    text += "\n" + printable(findings.heading) + ":\n";
    for (const std::string& sentence : findings.sentences)
      text += fmt::format("- {}\n", fmt::join(wrapped(printable(sentence), kSentenceWidth), "\n  "));
  }
  text += "\n" + aligned(comparisonRows(summaries));
  for (const Summary& summary : summaries) {
    text += fmt::format("\nQueues under {0}\n{1}\n{2}-hours under {0}\n{3}", printable(summary.policy),
                        aligned(queueRows(summary)), unitOf(summary), aligned(hourRows(summary)));
  }
  return text + fmt::format("\nUSE is of the nominal quota. SPAN is the mean number of {} per job.\n",
                            summaries.front().levels.size() > 1 ? "leaf switches" : "nodes");
}

}  // namespace cohort
