// Seeded clusters for the benchmarks. Nodes have 8 GPUs of one of three flavors, in racks of 20 and blocks of
// 25 racks. Queues hang from three levels of cohorts, with fair sharing and reclaim. Teams are busy to very
// different degrees, so that some borrow while others lend. Jobs vary in GPUs, CPUs, memory, priority, time
// limit, constraint and topology request.
#pragma once

#include <filesystem>
#include <random>
#include <string>

#include "core/state.hpp"

namespace cohort {

struct Scale {
  int nodes = 10'000;
  int queues = 1'000;
  int pending = 100'000;
  double fill = 1;  // The part of the GPUs in use, at about two running jobs per node when full.
};

class Workload {
 public:
  explicit Workload(Scale scale, unsigned seed = 1);

  Policy policy() const;
  const Fabric& fabric() const { return fabric_; }
  const State& state() const { return state_; }

  // Another pending job, from a team drawn by how busy it is.
  Job nextJob(Time now);
  // A pending job of whole nodes for the queue "owner", which runs nothing and owns a twentieth of the
  // cluster.
  Job ownerJob(Count nodes, TopologyRequest topology);

  // cohort.yaml, state.json and topology.conf, for scohort plan.
  void write(const std::filesystem::path& folder) const;

 private:
  template <typename T>
  T draw(std::initializer_list<T> values, std::initializer_list<double> weights);
  void addNodes();
  void addRunningJobs();
  std::string policyText() const;

  Scale scale_;
  std::mt19937_64 random_;
  std::discrete_distribution<int> team_;
  Fabric fabric_;
  State state_;
  JobId lastId_ = 0;
};

}  // namespace cohort
