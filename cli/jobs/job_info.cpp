#include "cli/jobs/job_info.hpp"

#include <algorithm>
#include <charconv>

#include "base/fields.hpp"

namespace cohort {
namespace {

Count numberOr(std::string_view text, Count otherwise) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? number : otherwise;
}

// Calls visit(first, last, step) for each range of "1,4-10:2%3".
template <typename Visit>
void forEachRange(std::string_view tasks, Visit visit) {
  for (std::string_view list = takeField(tasks, "%]"); !list.empty();) {
    std::string_view range = takeField(list, ",");
    const Count first = numberOr(takeField(range, "-"), 0);
    const Count last = numberOr(takeField(range, ":"), first);
    visit(first, last, std::max<Count>(numberOr(range, 1), 1));
  }
}

}  // namespace

bool JobInfo::isNamed(std::string_view wanted) const {
  if (wanted == label || wanted == std::to_string(id)) return true;
  std::string_view tasks = label;
  if (takeField(wanted, "_") != takeField(tasks, "_+")) return false;
  if (wanted.empty()) return true;
  bool found = false;
  const Count task = numberOr(wanted, -1);
  if (tasks.starts_with('[')) {
    forEachRange(tasks.substr(1), [&](Count first, Count last, Count step) {
      found = found || (task >= first && task <= last && (task - first) % step == 0);
    });
  }
  return found;
}

Count JobInfo::tasks() const {
  const std::size_t bracket = label.find('[');
  if (bracket == std::string::npos) return 1;
  Count count = 0;
  forEachRange(std::string_view(label).substr(bracket + 1),
               [&](Count first, Count last, Count step) { count += (last - first) / step + 1; });
  return count;
}

std::map<JobId, Count> startableTasks(const std::vector<JobInfo>& jobs) {
  std::map<std::string_view, Count> running;
  for (const JobInfo& job : jobs) {
    std::string_view task = job.label;
    const std::string_view array = takeField(task, "_");
    if (!task.empty() && job.active() && !job.pending()) ++running[array];
  }
  std::map<JobId, Count> startable;
  for (const JobInfo& job : jobs) {
    if (!job.pending() || job.tasks() < 2) continue;
    std::string_view rest = job.label;
    const Count taken = running[takeField(rest, "_")];
    takeField(rest, "%");
    startable[job.id] = std::min(job.tasks(), numberOr(takeField(rest, "]"), INT32_MAX) - taken);
  }
  return startable;
}

}  // namespace cohort
