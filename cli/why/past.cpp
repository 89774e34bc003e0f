#include "cli/why/past.hpp"

#include <algorithm>
#include <map>

#include "base/fields.hpp"
#include "base/numbers.hpp"
#include "cli/trace/accounting.hpp"

namespace cohort {
namespace {

bool isJobName(std::string_view name) {
  const bool hasPart = name.find_first_of("_+") != std::string_view::npos;
  return parseNumber<std::uint32_t>(takeField(name, "_+")) > 0U &&
         (!hasPart || parseNumber<std::uint32_t>(name));
}

void addRun(const SacctRow& row, PastJob& job) {
  const std::optional<Time> start = row.time({SacctColumn::Start});
  const std::optional<Time> end = row.time({SacctColumn::End});
  if (!start || !end || row.text(SacctColumn::NodeList) == "None assigned") return;
  const JobNote note = noteOf(row);
  if (!note.queue.empty()) job.queue = note.queue;
  EndedRun& run = job.runs.emplace_back(
      EndedRun{*start, *end, std::string(row.text(SacctColumn::NodeList)), heldIn(row)});
  if (endedInPreemption(row, note, *start)) run.preemption = note.preemptionTime >= *start ? note : JobNote();
}

}  // namespace

std::vector<PastJob> recallJobs(const std::string& name) {
  if (!isJobName(name)) return {};
  std::map<JobId, PastJob> byId;
  std::map<JobId, Time> lastSubmitted;
  querySacct({"--jobs=" + name}, [&](const SacctRow& row) {
    const JobId id = parseNumber<JobId>(row.text(SacctColumn::JobIDRaw)).value_or(0);
    PastJob& job = byId[id];
    addRun(row, job);
    const Time submitted = row.time({SacctColumn::Submit}).value_or(0);
    if (submitted < lastSubmitted[id]) return;
    lastSubmitted[id] = submitted;
    job.id = id;
    job.label = row.text(SacctColumn::JobID);
    job.partition = row.text(SacctColumn::Partition);
    job.user = row.text(SacctColumn::User);
    std::string_view state = row.text(SacctColumn::State);
    job.state = takeField(state, " ");
  });
  std::vector<PastJob> jobs;
  for (auto& [id, job] : byId) {
    std::ranges::stable_sort(job.runs, {}, &EndedRun::start);
    jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace cohort
