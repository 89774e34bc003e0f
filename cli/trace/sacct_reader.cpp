// Turns the rows of sacct -P into jobs. What a job was given counts before what it asked for.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "cli/trace/sacct_table.hpp"
#include "cli/trace/trace_formats.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostTitleLines = 100;
constexpr std::string_view kTime = "a time such as 2026-05-01T09:30:00, with the year first";
constexpr std::string_view kSpan = "a duration such as 1-02:30:00";
constexpr std::string_view kTres = "a list such as cpu=8,gres/gpu=2,mem=32G";
constexpr std::string_view kCount = "a whole number";

template <typename Parser>
auto valueOf(const SacctTable& table, SacctTable::Cell cell, Parser parse, std::string_view expected) {
  auto value = parse(cell.text);
  if (!value) table.fail(fmt::format("{} is {}; expected {}", cell.column, quoted(cell.text), expected));
  return std::move(*value);
}

bool isUnset(std::string_view text) {
  const std::string word = lowercase(text);
  return word.empty() || word == "none" || word == "unknown";
}

void requireColumns(const SacctTable& table) {
  const auto require = [&](bool present, std::string_view what) {
    if (present) return;
    table.fail(fmt::format(
        "the header lacks {}; use sacct -o JobID,Partition,Submit,Elapsed,Timelimit,NNodes,AllocTRES,State",
        what));
  };
  require(table.has({"Submit", "Eligible"}), "Submit");
  require(table.has({"Elapsed", "ElapsedRaw"}) || (table.has({"Start"}) && table.has({"End"})), "Elapsed");
  require(table.has({"AllocTRES", "ReqTRES", "AllocCPUS", "NCPUS", "ReqCPUS"}), "AllocTRES or ReqTRES");
}

bool stateIs(const SacctTable& table, SacctTable::Names states) {
  const std::string state = lowercase(table.cell({"State"}).text);
  return std::ranges::any_of(states, [&](std::string_view each) { return state.starts_with(each); });
}

// Nothing for a job that never ran.
std::optional<Time> runTimeOf(const SacctTable& table) {
  if (stateIs(table, {"pending"})) return std::nullopt;
  if (table.has({"Start"}) && isUnset(table.cell({"Start"}).text)) return std::nullopt;
  Time seconds = 0;
  if (const auto raw = table.cell({"ElapsedRaw"}); !raw.text.empty()) {
    seconds = std::min(valueOf(table, raw, parseTraceCount, kCount), kLongestTime);
  } else if (const auto elapsed = table.cell({"Elapsed"}); !elapsed.text.empty()) {
    seconds = valueOf(table, elapsed, parseTraceSpan, kSpan);
  } else if (const auto end = table.cell({"End"}); !isUnset(end.text)) {
    seconds = valueOf(table, end, parseTraceTime, kTime) -
              valueOf(table, table.cell({"Start"}), parseTraceTime, kTime);
  } else if (stateIs(table, {"completed", "failed", "timeout"})) {
    table.fail("the job has ended, but has neither Elapsed nor End");
  }
  // A run of less than a second shows as none.
  if (seconds > 0 || (seconds == 0 && stateIs(table, {"completed", "failed"}))) return seconds;
  return std::nullopt;
}

Time timeLimitOf(const SacctTable& table) {
  const auto cell = table.cell({"Timelimit", "TimelimitRaw"});
  const std::string word = lowercase(cell.text);
  if (isUnset(word) || word == "unlimited" || word == "partition_limit" || word == "invalid") return kNever;
  const Time limit = cell.column == "Timelimit" ? valueOf(table, cell, parseTraceSpan, kSpan)
                                                : 60 * valueOf(table, cell, parseTraceCount, kCount);
  return limit > 0 ? limit : kNever;
}

// Before Slurm 20.11, GRES had columns of their own, such as "gpu:2" or "gpu:v100:2" for each node.
Amount gpusPerNode(const SacctTable& table) {
  const auto cell = table.cell({"AllocGRES", "ReqGRES"});
  for (const auto item : splitAtAny(cell.text, ",")) {
    if (!item.starts_with("gpu:")) continue;
    return valueOf(table, {cell.column, splitAtAny(item, ":").back()}, parseTraceCount, kCount);
  }
  return 0;
}

Shape shapeOf(const SacctTable& table) {
  Resources totals = valueOf(table, table.cell({"AllocTRES", "ReqTRES"}), parseTres, kTres);
  // The type that a job happened to get binds it only if it asked for that type.
  const Resources asked = valueOf(table, table.cell({"ReqTRES"}), parseTres, kTres);
  std::erase_if(totals, [&](const auto& entry) {
    return entry.first.find(':') != std::string::npos && !asked.contains(entry.first);
  });
  const auto countOr = [&](SacctTable::Names names, Amount otherwise) {
    const auto cell = table.cell(names);
    return cell.text.empty() ? otherwise : valueOf(table, cell, parseTraceCount, kCount);
  };
  const Count nodes = countOr({"NNodes", "AllocNodes"}, amountOf(totals, "node"));
  totals.erase("node");
  if (!totals.contains(kCpu))
    totals.emplace(kCpu, std::max<Amount>(1, countOr({"AllocCPUS", "NCPUS", "ReqCPUS"}, 1)));
  if (const Amount gpus = gpusPerNode(table); gpus > 0)
    totals.emplace(kGpu, times(gpus, std::max<Count>(nodes, 1)));
  return shapeOfTotals(totals, nodes);
}

TraceJob jobOf(const SacctTable& table, Time runTime) {
  const auto text = [&](std::string_view name) { return std::string(table.cell({name}).text); };
  const std::string partitions = text("Partition");
  return {.id = std::string(table.cell({"JobID", "JobIDRaw"}).text),
          .owners = {partitions.substr(0, partitions.find(',')), "", text("Account"), text("QOS"),
                     text("Group"), text("User")},
          .submit = valueOf(table, table.cell({"Submit", "Eligible"}), parseTraceTime, kTime),
          .runTime = runTime,
          .timeLimit = timeLimitOf(table),
          .shape = shapeOf(table),
          .constraint = text("Constraints")};
}

// Gathers jobs, of which sacct -D and overlapping exports give several rows. The last run counts.
class JobList {
 public:
  void add(const SacctTable& table) {
    const auto id = table.cell({"JobID", "JobIDRaw"});
    if (id.text.empty()) table.fail("the row has no JobID");
    if (id.text.find('.') != std::string_view::npos) return;  // A step.
    const auto runTime = runTimeOf(table);
    if (!runTime) {
      if (!table.cell({"Submit", "Eligible"}).text.empty()) ++trace_.skipped;  // Else a row of totals.
      return;
    }
    add(jobOf(table, *runTime), stateIs(table, {"requeued", "resizing", "preempted", "node_fail"}));
  }

  Trace take() { return std::move(trace_); }

 private:
  struct Seen {
    std::size_t index = 0;
    Time submit = 0;
    bool interrupted = false;
  };

  void add(TraceJob job, bool interrupted) {
    auto [entry, isNew] = seen_.try_emplace(job.id);
    Seen& seen = entry->second;
    const Time submit = job.submit;
    if (!isNew && (seen.interrupted || seen.submit == submit)) {
      job.submit = std::min(submit, trace_.jobs[seen.index].submit);
      trace_.jobs[seen.index] = std::move(job);
    } else {
      seen.index = trace_.jobs.size();
      trace_.jobs.push_back(std::move(job));
    }
    seen.submit = submit;
    seen.interrupted = interrupted;
  }

  Trace trace_;
  std::unordered_map<std::string, Seen> seen_;
};

}  // namespace

std::optional<Trace> parseSacct(const std::string& path, std::span<const TraceLine> lines) {
  for (std::size_t i = 0; i < std::min(lines.size(), kMostTitleLines); ++i) {
    auto table = lines[i].text.starts_with("; ") ? std::nullopt : SacctTable::fromHeader(path, lines[i]);
    if (!table) continue;
    requireColumns(*table);
    JobList jobs;
    for (const TraceLine& line : lines.subspan(i + 1)) {
      if (table->moveTo(line)) jobs.add(*table);
    }
    return jobs.take();
  }
  return std::nullopt;
}

}  // namespace cohort
