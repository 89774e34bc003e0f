// A site's job history, read from `sacct -P` output or from the Standard Workload Format (SWF).
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.hpp"
#include "core/state.hpp"

namespace cohort {

// The fields of a trace that can name a job's queue. `queue` is SWF's; `account` and `qos` are sacct's.
constexpr std::array<std::string_view, 6> kOwnerFields{"partition", "queue", "account",
                                                       "qos",       "group", "user"};

enum OwnerField : std::size_t { kByPartition, kByQueue, kByAccount, kByQos, kByGroup, kByUser };

struct TraceJob {
  std::string id;  // As the trace spells it, such as 412 or 412_7.
  std::array<std::string, kOwnerFields.size()> owners;
  Time submit = 0;                // Or when it became eligible, if the trace tells.
  std::optional<Time> realStart;  // Of its last run.
  Time runTime = 0;
  Time timeLimit = kNever;
  Shape shape;
  std::string constraint;
};

struct Trace {
  std::vector<TraceJob> jobs;  // In order of submission, which is counted from the first.
  Count skipped = 0;           // Jobs that never ran.
  Time origin = 0;             // The first submission, in the trace's own seconds.
  // The first submission but for a few long before. sacct lists the jobs that were held or ran when its
  // window opened, but not those that came and went beside them.
  Time opening = 0;
  std::vector<std::string> warnings;
};

// Tells the format from the content. Throws InputError, also if no job of the trace ever ran.
Trace parseTrace(const InputFile& file);

// A job that held these totals on so many nodes, or on any number of them if `nodes` is 0.
Shape shapeOfTotals(const Resources& totals, Count nodes);

}  // namespace cohort
