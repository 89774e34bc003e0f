#include "cli/trace/trace.hpp"

#include <algorithm>

#include "cli/trace/trace_formats.hpp"

namespace cohort {
namespace {

// Among jobs of one second, Slurm takes the lower id first. A shorter id is a lower one.
void orderBySubmission(Trace& trace) {
  std::vector<TraceJob>& jobs = trace.jobs;
  std::ranges::stable_sort(jobs, [](const TraceJob& a, const TraceJob& b) {
    if (a.submit != b.submit) return a.submit < b.submit;
    return a.id.size() != b.id.size() ? a.id.size() < b.id.size() : a.id < b.id;
  });
  trace.origin = jobs.front().submit;
  for (TraceJob& job : jobs) {
    job.submit -= trace.origin;
    if (job.realStart) *job.realStart -= trace.origin;
  }
}

// Leaves out the lead-in in which jobs come far more rarely than later, if it is long enough to matter.
Time openingOf(const std::vector<TraceJob>& jobs) {
  constexpr double kRarer = 10;
  const std::size_t most = jobs.size() / 4;
  const Time last = jobs.back().submit;
  const double usualGap =
      static_cast<double>(last - jobs[most].submit) / static_cast<double>(jobs.size() - most);
  const auto gain = [&](std::size_t first) {
    return static_cast<double>(jobs[first].submit) - kRarer * usualGap * static_cast<double>(first);
  };
  std::size_t best = 0;
  for (std::size_t first = 1; first <= most; ++first) best = gain(first) > gain(best) ? first : best;
  return usualGap > 0 && jobs[best].submit > last / 20 ? jobs[best].submit : 0;
}

// Rounded down, so that the parts fit where the whole did.
Amount partOf(Amount total, Count parts) { return std::max<Amount>(total / parts, 1); }

}  // namespace

Trace parseTrace(const InputFile& file) {
  refuseBinary(file.path, file.text);
  std::vector<TraceLine> lines;
  forEachLine(file.text, [&](const TraceLine& line) { lines.push_back(line); });
  if (lines.empty()) throw InputError(file.path, 1, "the file is empty");
  auto trace = parseSacct(file.path, lines);
  if (!trace) trace = parseSwf(file.path, lines);
  if (!trace) {
    throw InputError(file.path, lines.front().number,
                     "expected the output of sacct -P, with a header that has JobID, "
                     "or the 18 fields of the Standard Workload Format");
  }
  if (trace->jobs.empty())
    throw InputError(file.path, lines.back().number,
                     "no job ran; rows whose id has a point are steps, and do not count");
  orderBySubmission(*trace);
  trace->opening = openingOf(trace->jobs);
  return std::move(*trace);
}

Shape shapeOfTotals(const Resources& totals, Count nodes) {
  const Amount gpus = amountOf(totals, kGpu);
  const Amount units = gpus > 0 ? gpus : std::max<Amount>(amountOf(totals, kCpu), 1);
  Shape shape;
  if (nodes > 0 && (units % nodes == 0 || units < nodes)) {
    shape.tasks = nodes;
    shape.maxTasksPerNode = nodes > 1 ? 1 : 0;
  } else {
    shape.tasks = units;
    shape.minNodes = shape.maxNodes = nodes;
  }
  for (const auto& [name, total] : totals) {
    if (total % shape.tasks != 0 && nodes > 0 && shape.tasks != nodes) {
      shape.perNode[name] = partOf(total, nodes);
    } else {
      shape.perTask[name] = partOf(total, shape.tasks);
    }
  }
  return shape;
}

}  // namespace cohort
