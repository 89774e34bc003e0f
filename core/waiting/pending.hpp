// All pending jobs: by id, by queue, and by the heterogeneous job that they are part of.
#pragma once

#include "core/waiting/backlog.hpp"
#include "core/waiting/holds.hpp"

namespace cohort::core {

class Pending {
 public:
  Pending(Cluster& cluster, bool skipImpossibleJobs);

  // A job stands in the queue of each of its variants, and is known even if none has.
  std::span<Waiting> insert(const Job& job);
  void erase(JobId job);
  // Null if the job is not pending.
  std::vector<Waiting>* find(JobId job);
  std::vector<Workload> workloadsOf(JobId job);

  // Those with any job.
  std::size_t waitingQueues() const { return waitingQueues_; }
  Backlog& backlog(const Queue& queue) { return backlogs_[queue.index]; }
  // The job that a StrictFIFO queue waits for. May be null.
  Waiting* first(const Queue& queue) {
    return backlog(queue).first(skipImpossibleJobs_ ? Prospect::OnNodesOutOfService : Prospect::Never);
  }
  // The job that gets the queue's hold of that kind if it cannot start. May be null.
  const Workload* holder(const Queue& queue, HoldKind kind);

  // Of a heterogeneous job, in the order of their ids.
  std::vector<Workload> partsOf(JobId leader) const;

 private:
  Cluster& cluster_;
  bool skipImpossibleJobs_;
  std::unordered_map<JobId, std::vector<Waiting>> jobs_;
  std::size_t waitingQueues_ = 0;
  std::vector<Backlog> backlogs_;
  std::set<std::pair<JobId, JobId>> parts_;  // Leader and part.
};

}  // namespace cohort::core
