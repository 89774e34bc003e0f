// All pending jobs: by id, by queue, and by the heterogeneous job that they are part of.
#pragma once

#include "core/waiting/backlog.hpp"

namespace cohort::core {

class Pending {
 public:
  Pending(Cluster& cluster, bool skipImpossibleJobs);

  // A job stands in each of its partitions that has a queue, and is known even if none has.
  std::span<Waiting> insert(const Job& job);
  void erase(JobId job);
  // Null if the job is not pending.
  std::vector<Waiting>* find(JobId job);

  Allowance& allowance() { return allowance_; }
  Backlog& backlog(const Queue& queue) { return backlogs_[queue.index]; }
  // The job that a StrictFIFO queue waits for, or that any other queue may hold resources for. May be null.
  Waiting* first(const Queue& queue) {
    return backlog(queue).first(skipImpossibleJobs_ || !queue.policy->strictFifo);
  }
  bool hasParts() const { return !parts_.empty(); }
  // Of a heterogeneous job, in the order of their ids.
  std::vector<Workload> partsOf(JobId leader) const;

 private:
  Cluster& cluster_;
  bool skipImpossibleJobs_;
  std::unordered_map<JobId, std::vector<Waiting>> jobs_;
  Allowance allowance_;
  std::vector<Backlog> backlogs_;
  std::set<std::pair<JobId, JobId>> parts_;  // Leader and part.
};

// The job's ask in each of its partitions that has a queue.
std::vector<Workload> workloadsOf(Cluster& cluster, const Job& job);

}  // namespace cohort::core
