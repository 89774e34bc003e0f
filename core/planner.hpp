// The planner: it is told of jobs and nodes as they change, and decides what starts where, and at whose
// cost. It reads no clock or file. It is not thread-safe, and even its queries try things out in place.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/decisions.hpp"
#include "core/room/levels.hpp"

namespace cohort {

class Planner {
 public:
  Planner(Policy policy, const Fabric& fabric, const State& state);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner();

  // Adds a job, pending or running, in place of any with its id.
  void put(const Job& job);
  // Forgets a job, if it is known.
  void erase(JobId job);
  void setState(NodeId node, NodeState state);

  // Decides, and takes its decisions as carried out: started jobs run from `now`, and victims are
  // forgotten until they are put again. With `mostStarts` reached, or as soon as `pauses` says so, it
  // returns, and the next call goes on from there.
  Plan plan(Time now, std::size_t mostStarts = SIZE_MAX, const std::function<bool()>& pauses = {});
  // The earliest time at which plan() may decide more although nothing else has changed.
  Time nextDeadline() const;

  // Why a pending job does not start. Meant for a planner at rest, after plan().
  Wait explain(JobId job);
  std::optional<Forecast> forecast(JobId job);
  // The same two for a job that has not been put.
  Wait explain(const Job& job);
  std::optional<Forecast> forecast(const Job& job);
  // The waiting jobs for which quota and nodes are held.
  std::vector<Forecast> holds() const;

  // The pending jobs of a queue, first to last.
  std::vector<JobId> pending(std::string_view queue) const;
  // Whether a running job's queue is over its quota in something that the job holds.
  bool borrows(JobId job) const;
  // The running jobs that an owner could take now, the likeliest victims first.
  std::vector<Victim> atRisk();
  // What a running job counts for, by today's policy and nodes.
  std::vector<Charged> charges(JobId job) const;
  // A running job's flavor for each resource that counts.
  std::map<std::string, std::string> flavors(JobId job) const;
  // Every queue and cohort, parents before their children.
  std::vector<MemberReport> report() const;
  // What a new planner needs in State::history to go on from the last plan.
  History history() const;
  // How often a job has been tried so far: the measure of the planner's effort.
  std::int64_t attempts() const;

  const Policy& policy() const;
  const std::vector<Node>& nodes() const;
  // Of a partition's Topology=, or else of the cluster's default.
  const Tree& tree(std::string_view topology = {}) const;
  const Levels& levels() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace cohort
