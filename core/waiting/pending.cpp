#include "core/waiting/pending.hpp"

namespace cohort::core {

std::vector<Ask> asksOf(Cluster& cluster, const Job& job) {
  std::vector<Ask> asks;
  const auto add = [&](const std::string& partition) {
    Queue* queue = cluster.queue(partition);
    if (queue != nullptr && std::ranges::count(asks, queue, &Ask::queue) == 0)
      asks.push_back(cluster.askOf(job, queue));
  };
  add(job.partition);
  if (job.leader == 0) std::ranges::for_each(job.otherPartitions, add);
  return asks;
}

Pending::Pending(Cluster& cluster, bool skipImpossibleJobs)
    : cluster_(cluster),
      skipImpossibleJobs_(skipImpossibleJobs),
      backlogs_(cluster.queues.size(), Backlog(cluster, allowance_)) {}

std::span<Waiting> Pending::insert(const Job& job) {
  std::vector<Waiting>& places = jobs_[job.id];
  for (Ask& ask : asksOf(cluster_, job)) places.push_back({std::move(ask), job.multifactor});
  for (Waiting& place : places) backlog(*place.ask.queue).insert(place);
  if (job.leader != 0 && !places.empty()) parts_.emplace(job.leader, job.id);
  return places;
}

void Pending::erase(JobId job) {
  for (Waiting& place : jobs_.at(job)) {
    backlog(*place.ask.queue).erase(place);
    parts_.erase({place.ask.leader, job});
  }
  jobs_.erase(job);
}

std::vector<Waiting>* Pending::find(JobId job) {
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : &found->second;
}

std::vector<Ask> Pending::partsOf(JobId leader) const {
  std::vector<Ask> parts;
  for (auto part = parts_.lower_bound({leader, INT64_MIN}); part != parts_.end() && part->first == leader;
       ++part) {
    parts.push_back(jobs_.at(part->second).front().ask);
  }
  return parts;
}

}  // namespace cohort::core
