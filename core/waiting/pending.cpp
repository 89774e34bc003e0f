#include "core/waiting/pending.hpp"

namespace cohort::core {

std::vector<Workload> workloadsOf(Cluster& cluster, const Job& job) {
  std::vector<Workload> workloads;
  const std::size_t variants = job.leader == 0 ? job.variants.size() : 1;
  for (std::size_t variant = 0; variant < variants; ++variant) {
    if (cluster.queue(job.variants[variant].queue) != nullptr)
      workloads.push_back(cluster.workloadOf(job, variant));
  }
  return workloads;
}

Pending::Pending(Cluster& cluster, bool skipImpossibleJobs)
    : cluster_(cluster),
      skipImpossibleJobs_(skipImpossibleJobs),
      backlogs_(cluster.queues.size(), Backlog(cluster, allowance_)) {}

std::span<Waiting> Pending::insert(const Job& job) {
  std::vector<Waiting>& places = jobs_[job.id];
  for (Workload& workload : workloadsOf(cluster_, job))
    places.push_back({std::move(workload), job.multifactor});
  for (Waiting& waiting : places) backlog(*waiting.workload.queue).insert(waiting);
  if (job.leader != 0 && !places.empty()) parts_.emplace(job.leader, job.id);
  return places;
}

void Pending::erase(JobId job) {
  for (Waiting& waiting : jobs_.at(job)) {
    backlog(*waiting.workload.queue).erase(waiting);
    parts_.erase({waiting.workload.leader, job});
  }
  jobs_.erase(job);
}

std::vector<Waiting>* Pending::find(JobId job) {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : &found->second;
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
