// Turns the rows of sacct -P into jobs. What a job was given counts before what it asked for.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "cli/trace/sacct_table.hpp"
#include "cli/trace/trace_formats.hpp"

namespace cohort {
namespace {

struct RecordedRun {
  long line = 0;
  bool interrupted = false;
  Time submitted = 0;
  TraceJob job;
};

void requireColumns(const SacctRow& header) {
  using enum SacctColumn;
  const auto require = [&](bool present, std::string_view what) {
    if (present) return;
    header.fail(fmt::format(
        "the header lacks {}; use sacct -o JobID,Partition,Submit,Elapsed,Timelimit,NNodes,AllocTRES,State",
        what));
  };
  require(header.has({Submit, Eligible}), "Submit");
  require(header.has({Elapsed, ElapsedRaw}) || (header.has({Start}) && header.has({End})), "Elapsed");
  require(header.has({AllocTRES, ReqTRES, AllocCPUS, NCPUS, ReqCPUS}), "AllocTRES or ReqTRES");
}

// Nothing for a job that never ran.
std::optional<Time> runTimeOf(const SacctRow& row, std::optional<Time> start) {
  if (row.stateIs({"pending"}) || (row.has({SacctColumn::Start}) && !start)) return std::nullopt;
  std::optional<Time> seconds = row.elapsed();
  if (const auto end = seconds || !start ? std::nullopt : row.time({SacctColumn::End}))
    seconds = *end - *start;
  if (!seconds && row.stateIs({"completed", "failed", "timeout"}))
    row.fail("the job has ended, but has neither Elapsed nor End");
  // A run of less than a second shows as none.
  return seconds > 0 || (seconds == 0 && row.stateIs({"completed", "failed"})) ? seconds : std::nullopt;
}

Shape shapeOf(const SacctRow& row) {
  Resources totals = row.totals(Rounded::ToLeast);
  // The type that a job happened to get binds it only if it asked for that type.
  const Resources asked = row.tres({SacctColumn::ReqTRES}, Rounded::ToLeast);
  std::erase_if(totals, [&](const auto& entry) {
    return entry.first.find(':') != std::string::npos && !asked.contains(entry.first);
  });
  const Count nodes = totals.extract("node").mapped();
  return shapeOfTotals(totals, nodes);
}

std::optional<RecordedRun> runOf(const SacctRow& row) {
  using enum SacctColumn;
  const std::string_view id = row.cell({JobID, JobIDRaw}).text;
  if (id.empty()) row.fail("the row has no JobID");
  const std::optional<Time> start = row.time({Start});
  const std::optional<Time> runTime = runTimeOf(row, start);
  if (!runTime) return std::nullopt;
  const std::optional<Time> submitted = row.time({Submit, Eligible});
  if (!submitted) row.fail("the job has no Submit");
  // Slurm moves Eligible on at times, even past the start.
  const Time eligible = row.time({Eligible}).value_or(0);
  const auto text = [&](SacctColumn column) { return std::string(row.text(column)); };
  const std::string partitions = text(Partition);
  return RecordedRun{
      row.line(),
      row.stateIs({"requeued", "resizing", "preempted", "node_fail"}),
      *submitted,
      {.id = std::string(id),
       .owners = {partitions.substr(0, partitions.find(',')), "", text(Account), text(QOS), text(Group),
                  text(User)},
       .submit = eligible > start.value_or(kNever) ? *submitted : std::max(*submitted, eligible),
       .realStart = start,
       .runTime = *runTime,
       .timeLimit = row.timeLimit(),
       .shape = shapeOf(row),
       .constraint = text(Constraints)}};
}

// sacct -D and overlapping exports give several rows of a job. The first submission and the last run count.
std::vector<TraceJob> jobsOf(std::vector<RecordedRun> runs) {
  if (!std::ranges::is_sorted(runs, {}, &RecordedRun::line)) std::ranges::sort(runs, {}, &RecordedRun::line);
  std::vector<TraceJob> jobs;
  std::unordered_map<std::string, std::pair<const RecordedRun*, std::size_t>> last;
  for (RecordedRun& run : runs) {
    auto& [before, index] = last[run.job.id];
    if (before != nullptr && (before->interrupted || before->submitted == run.submitted)) {
      run.job.submit = std::min(run.job.submit, jobs[index].submit);
      jobs[index] = std::move(run.job);
    } else {
      index = jobs.size();
      jobs.push_back(std::move(run.job));
    }
    before = &run;
  }
  return jobs;
}

}  // namespace

std::optional<Trace> parseSacct(const std::string& path, std::span<const TraceLine> lines) {
  Trace trace;
  std::vector<RecordedRun> runs;
  SacctTable table(path, requireColumns, [&](const SacctRow& row) {
    if (row.cell({SacctColumn::Submit, SacctColumn::Eligible}).text.empty() &&
        !row.stateIs({"completed", "failed", "timeout"}))
      return;  // A row of totals.
    std::optional<RecordedRun> run = runOf(row);
    if (run) runs.push_back(std::move(*run));
    trace.skipped += run ? 0 : 1;
  });
  for (const TraceLine& line : lines) table.add(line);
  if (!table.hasHeader()) return std::nullopt;
  trace.warnings = table.finish();
  trace.jobs = jobsOf(std::move(runs));
  return trace;
}

}  // namespace cohort
