#include "core/waiting/pending.hpp"

#include "core/intake.hpp"

namespace cohort::core {

Pending::Pending(Cluster& cluster, bool skipImpossibleJobs)
    : cluster_(cluster),
      skipImpossibleJobs_(skipImpossibleJobs),
      backlogs_(cluster.queues.size(), Backlog(cluster)) {}

std::span<Waiting> Pending::insert(const Job& job) {
  std::vector<Waiting>& places = jobs_[job.id];
  for (Workload& workload : core::workloadsOf(cluster_, job)) places.push_back({std::move(workload)});
  for (Waiting& waiting : places) {
    if (backlog(*waiting.workload.queue).empty()) ++waitingQueues_;
    backlog(*waiting.workload.queue).insert(waiting);
  }
  if (job.leader != 0 && !places.empty()) parts_.emplace(job.leader, job.id);
  return places;
}

void Pending::erase(JobId job) {
  for (Waiting& waiting : jobs_.at(job)) {
    backlog(*waiting.workload.queue).erase(waiting);
    if (backlog(*waiting.workload.queue).empty()) --waitingQueues_;
    parts_.erase({waiting.workload.leader, job});
  }
  jobs_.erase(job);
}

const Workload* Pending::holder(const Queue& queue, HoldKind kind) {
  // A queue without quota would otherwise look through its whole backlog each time.
  constexpr std::size_t kMostBorrowersAhead = 64;
  if (queue.policy->stopPolicy != StopPolicy::None) return nullptr;
  const Waiting* job = backlog(queue).first(Prospect::ByBorrowing);
  if (job == nullptr || (queue.policy->strictFifo && job != first(queue))) return nullptr;
  if ((job->prospect == Prospect::OnOwnQuota) == (kind == HoldKind::OnOwnQuota)) return &job->workload;
  if (kind == HoldKind::Borrower || queue.policy->strictFifo) return nullptr;
  job = backlog(queue).first(Prospect::OnOwnQuota, kMostBorrowersAhead);
  return job == nullptr ? nullptr : &job->workload;
}

std::vector<Waiting>* Pending::find(JobId job) {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : &found->second;
}

std::vector<Workload> Pending::workloadsOf(JobId job) {
  std::vector<Workload> workloads;
  if (const std::vector<Waiting>* places = find(job)) {
    for (const Waiting& waiting : *places) workloads.push_back(waiting.workload);
  }
  return workloads;
}

std::vector<Workload> Pending::partsOf(JobId leader) const {
  std::vector<Workload> parts;
  for (auto part = parts_.lower_bound({leader, INT64_MIN}); part != parts_.end() && part->first == leader;
       ++part) {
    parts.push_back(jobs_.at(part->second).front().workload);
  }
  return parts;
}

}  // namespace cohort::core
