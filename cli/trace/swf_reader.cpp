// The Standard Workload Format: a line of 18 numbers for each job, with -1 for what is unknown. Its two
// fields of memory are left out, since published logs disagree on their unit.
#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "cli/trace/trace_formats.hpp"

namespace cohort {
namespace {

// Numbered from 1, as in the format's definition.
enum Field : std::size_t {
  kJob = 1,
  kSubmit = 2,
  kWait = 3,
  kRunTime = 4,
  kProcessors = 5,
  kRequestedProcessors = 8,
  kRequestedTime = 9,
  kStatus = 11,
  kUser = 12,
  kGroup = 13,
  kQueue = 15,
  kPartition = 16,
  kFields = 18,
  kQueueName = 20,  // An extension of the Alea simulator.
};

class SwfRow {
 public:
  SwfRow(const std::string& path, const TraceLine& line)
      : path_(path), line_(line.number), fields_(splitAtAny(withoutPadding(line.text), " \t")) {}

  bool isComment() const { return fields_.front().starts_with(';') || fields_.front().starts_with('#'); }
  bool beginsWithNumbers() const {
    return fields_.size() > 1 && parseDecimal(fields_[0]) && parseDecimal(fields_[1]);
  }

  void requireAllFields() const {
    if (fields_.size() < kFields) fail(fmt::format("the line has {} fields; SWF has 18", fields_.size()));
  }

  Time number(Field field) const {
    const auto value = parseDecimal(fields_[field - 1]);
    if (!value || std::abs(*value) > kLongestTime) {
      fail(fmt::format("field {} is {}, not a number in range", static_cast<int>(field),
                       quoted(fields_[field - 1])));
    }
    return std::llround(*value);
  }

  std::string name(Field field) const {
    return field > fields_.size() || fields_[field - 1] == "-1" ? "" : std::string(fields_[field - 1]);
  }

  [[noreturn]] void fail(const std::string& cause) const { throw InputError(path_, line_, cause); }

 private:
  const std::string& path_;
  long line_;
  std::vector<std::string_view> fields_;
};

void addJob(const SwfRow& row, Trace& trace) {
  row.requireAllFields();
  const Time status = row.number(kStatus);
  if (status >= 2 && status <= 4) return;  // One part of a swapped job, which has a summary line too.
  const Time runTime = row.number(kRunTime);
  const Amount cpus = row.number(row.number(kProcessors) > 0 ? kProcessors : kRequestedProcessors);
  const bool cancelledWhileWaiting = runTime == 0 && status == 5;
  if (runTime < 0 || cpus <= 0 || cancelledWhileWaiting) {
    ++trace.skipped;
    return;
  }
  if (row.number(kSubmit) < 0) row.fail("the job has no submit time");
  const std::string queue = row.name(row.name(kQueue).empty() ? kQueueName : kQueue);
  trace.jobs.push_back({.id = std::to_string(row.number(kJob)),
                        .owners = {row.name(kPartition), queue, "", "", row.name(kGroup), row.name(kUser)},
                        .submit = row.number(kSubmit),
                        .realStart = row.number(kWait) < 0
                                         ? std::nullopt
                                         : std::optional(row.number(kSubmit) + row.number(kWait)),
                        .runTime = runTime,
                        .timeLimit = row.number(kRequestedTime) > 0 ? row.number(kRequestedTime) : kNever,
                        .shape = shapeOfTotals({{std::string(kCpu), cpus}}, 0)});
}

}  // namespace

std::optional<Trace> parseSwf(const std::string& path, std::span<const TraceLine> lines) {
  std::optional<Trace> trace;
  for (const TraceLine& line : lines) {
    const SwfRow row(path, line);
    if (row.isComment()) continue;
    if (!trace && !row.beginsWithNumbers()) break;
    if (!trace) trace.emplace();
    addJob(row, *trace);
  }
  return trace;
}

}  // namespace cohort
