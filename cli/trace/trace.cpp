#include "cli/trace/trace.hpp"

#include <algorithm>

#include "cli/trace/trace_formats.hpp"

namespace cohort {
namespace {

void refuseBinary(const InputFile& file) {
  if (file.text.starts_with("\x1f\x8b")) {
    throw InputError(file.path, 1, "the file is compressed; pass it as --trace <(zcat FILE)");
  }
  if (file.text.find('\0') != std::string::npos) {
    throw InputError(file.path, 1, "the file is UTF-16 or binary; save it as UTF-8 text");
  }
}

// Among jobs of one second, Slurm takes the lower id first. A shorter id is a lower one.
void orderBySubmission(std::vector<TraceJob>& jobs) {
  std::ranges::stable_sort(jobs, [](const TraceJob& a, const TraceJob& b) {
    if (a.submit != b.submit) return a.submit < b.submit;
    return a.id.size() != b.id.size() ? a.id.size() < b.id.size() : a.id < b.id;
  });
  const Time first = jobs.front().submit;
  for (TraceJob& job : jobs) job.submit -= first;
}

Amount partOf(Amount total, Count parts) { return (total + parts - 1) / parts; }

}  // namespace

Trace parseTrace(const InputFile& file) {
  refuseBinary(file);
  const auto lines = traceLines(file.text);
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
  orderBySubmission(trace->jobs);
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
