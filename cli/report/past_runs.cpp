#include "cli/report/past_runs.hpp"

#include <algorithm>

#include "base/numbers.hpp"
#include "cli/holdings.hpp"
#include "cli/trace/accounting.hpp"
#include "topology/hostlist.hpp"

namespace cohort {

PastRuns::PastRuns(const State& state) {
  std::map<std::vector<std::string>, NodeId> known;
  for (const Node& node : state.nodes) {
    std::vector<std::string> traits = node.features;
    for (const auto& entry : node.resources) traits.push_back("/" + entry.first);
    const auto [entry, isNew] = known.try_emplace(traits, models_.size());
    if (isNew) models_.push_back({node.name, node.features, node.resources});
    modelOfNode_[node.name] = entry->second;
  }
  for (const Job& job : state.jobs) {
    if (job.running) running_[job.id] = &job;
  }
}

void PastRuns::requireColumns(const SacctRow& header) {
  using enum SacctColumn;
  const auto require = [&](bool present, const std::string& what) {
    if (present) return;
    header.fail(
        "the header lacks " + what +
        "; use sacct -a -X -D -P -o "
        "JobID,Partition,Account,QOS,User,Submit,Eligible,Start,End,AllocTRES,NodeList,State,AdminComment");
  };
  require(header.has({Start}), "Start");
  require(header.has({End, Elapsed, ElapsedRaw}), "End");
  require(header.has({AllocTRES, ReqTRES, AllocCPUS, NCPUS, ReqCPUS}), "AllocTRES");
}

void PastRuns::add(const SacctRow& row, Time notBefore) {
  using enum SacctColumn;
  const std::optional<Time> start = row.time({Start});
  // Slurm gives a job that is cancelled while it waits a start, but no nodes.
  const bool gotNothing = row.text(NodeList) == "None assigned" ||
                          (row.has({AllocTRES}) && row.cell({AllocTRES, AllocGRES}).text.empty() &&
                           !row.has({ReqTRES, AllocCPUS, NCPUS}));
  if (!start || *start < notBefore || gotNothing || row.stateIs({"pending"})) return;
  std::optional<Time> end = row.time({End});
  if (const auto elapsed = end ? std::nullopt : row.elapsed()) end = *start + *elapsed;
  if (end && *end <= *start && row.stateIs({"cancelled"})) return;

  const std::string_view id = row.cell({JobIDRaw, JobID}).text;
  const auto found = end ? running_.end() : running_.find(parseNumber<JobId>(id).value_or(0));
  const Job* running =
      found != running_.end() && found->second->startTime <= *start ? found->second : nullptr;
  JobNote note = noteOf(row);
  if (running != nullptr)
    std::tie(note.queue, note.flavors) = std::tie(running->variant().queue, running->flavors);
  const Time submitted = row.time({Submit}).value_or(0);
  const Time eligible = row.time({Eligible}).value_or(0);
  const Time queued = eligible > *start ? submitted : std::max(submitted, eligible);
  runs_.push_back({queued > 0 ? queued : *start, *start, std::max(end.value_or(kNever), *start),
                   ownerOf(row, note.queue), allocationOf(row, note.flavors, running),
                   std::hash<std::string_view>()(id), end && endedInPreemption(row, note, *start)});
}

void PastRuns::sort() {
  // Of two rows of a run, the later export's has the later end, or has one at all.
  const auto place = [](const PastRun& run) {
    return std::tuple(run.start, run.id, run.queued, run.end == kNever, -run.end);
  };
  std::ranges::sort(runs_, {}, place);
  const auto isSame = [](const PastRun& a, const PastRun& b) {
    return std::tie(a.start, a.id, a.queued) == std::tie(b.start, b.id, b.queued);
  };
  runs_.erase(std::unique(runs_.begin(), runs_.end(), isSame), runs_.end());
}

std::uint32_t PastRuns::ownerOf(const SacctRow& row, const std::string& queue) {
  using enum SacctColumn;
  key_ = queue;
  for (const SacctColumn column : {Partition, Account, QOS, User}) (key_ += '\n') += row.text(column);
  const auto [entry, isNew] = ownerIndices_.try_emplace(key_, owners_.size());
  const auto text = [&](SacctColumn column) { return std::string(row.text(column)); };
  if (isNew) {
    const std::string partitions = text(Partition);
    owners_.push_back(
        {partitions.substr(0, partitions.find(',')), text(Account), text(QOS), text(User), queue});
  }
  return entry->second;
}

std::uint32_t PastRuns::allocationOf(const SacctRow& row, const std::map<std::string, std::string>& flavors,
                                     const Job* running) {
  using enum SacctColumn;
  const std::uint32_t mix = mixOf(row);
  key_ = std::to_string(mix) + (running != nullptr ? " " + std::to_string(running->id) : "");
  for (const SacctColumn column : {AllocTRES, ReqTRES, AllocCPUS, NCPUS, ReqCPUS, AllocGRES, ReqGRES, NNodes})
    (key_ += '\n') += row.text(column);
  const std::string_view comment = row.text(AdminComment);
  key_ += comment.substr(std::min(comment.find(" held="), comment.size()));
  for (const auto& [resource, flavor] : flavors)
    key_.append("\n").append(resource).append("=").append(flavor);
  const auto [entry, isNew] = allocationIndices_.try_emplace(key_, allocations_.size());
  if (isNew) {
    allocations_.push_back({heldIn(row), flavors, mixes_[mix]});
    if (running != nullptr) allocations_.back().totals.merge(totalOf(*running));
  }
  return entry->second;
}

std::uint32_t PastRuns::mixOf(const SacctRow& row) {
  const auto [entry, isNew] = mixOfList_.try_emplace(std::string(row.text(SacctColumn::NodeList)));
  if (!isNew) return entry->second;
  std::map<NodeId, Count> mix;
  try {
    for (const std::string& name : expandHostlist(entry->first)) {
      if (const auto model = modelOfNode_.find(name); model != modelOfNode_.end()) ++mix[model->second];
    }
  } catch (const std::invalid_argument& error) {
    row.fail(std::string("NodeList: ") + error.what());
  }
  entry->second = mixIndices_.try_emplace(mix, mixes_.size()).first->second;
  if (entry->second == mixes_.size()) mixes_.push_back(std::move(mix));
  return entry->second;
}

}  // namespace cohort
