// A small cluster for tests: a policy in YAML, nodes of 8 GPUs and 32 CPUs, and jobs. It carries the
// planner's decisions out, and puts victims back into their queues.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "core/planner.hpp"

namespace cohort {

struct Wish {
  Amount gpus = 1;  // For each task, as are the CPUs.
  Count tasks = 1;
  Amount cpus = 1;
  std::int64_t priority = 0;
  Time limit = kNever;
  const char* constraint = "";
  const char* required = nullptr;  // A level.
  const char* user = "";
};

class Scene {
 public:
  // Named n0, n1 and so on. Each call adds one rack, and a flavor of the feature's name if there is none.
  void addRack(int nodes, const std::string& feature = "a100");
  // `quotas` is the GPU quota in each flavor: "a100: 8, h100: {nominalQuota: 4, lendingLimit: 0}".
  // `spec` is any more of the spec, in YAML's flow style. The cohort is "all" unless it says otherwise.
  void addQueue(const std::string& name, const std::string& quotas, const std::string& spec = "");
  void addManifest(const std::string& kind, const std::string& name, const std::string& spec);
  void shareFairly();

  // Jobs get the ids 1, 2 and so on. They may be edited until the planner is next used.
  Job& submit(const std::string& queue, const Wish& wish = {});
  // One task on each of the nodes.
  Job& run(const std::string& queue, const std::vector<NodeId>& nodes, Wish wish = {});
  void end(JobId job);
  // Ends the jobs that reach their time limits on the way.
  void pass(Time seconds);

  // The starts, as "3 on n0 n1 without 1 2; 4 on n2". Awaited victims have a "~".
  std::string plan(std::size_t mostStarts = SIZE_MAX);
  // Plans until nothing starts, and returns the number of preemptions. Fails the test if that never happens.
  int settle();
  // "CohortQuota: needs ..."
  std::string why(JobId job);
  Planner& planner();
  // Tells the planner of so many running jobs that hold nothing, that it takes the cluster for a large one.
  void crowd(int jobs = 16'384);
  // The next use of the planner builds a new one, as a restarted controller does.
  void restart();
  Amount gpusOf(const std::string& queue) const;
  Policy policy() const;
  // With the planner's history.
  State state() const;
  // A line for each job, for the output of a failed test.
  std::string describe() const;

  Settings settings{.victimOrder = VictimOrder::NewestFirst, .holdAfter = kNever};
  bool skipImpossibleJobs = true;
  Time now = 100'000;
  std::string yaml;
  std::function<void(Policy&)> edit = [](Policy&) {};  // What the YAML does not say.
  std::vector<Node> nodes;
  Fabric fabric;
  std::map<JobId, Job> jobs;
  History history;
  Plan lastPlan;

 private:
  void carryOut(const Start& start);

  JobId lastId_ = 0;
  std::vector<JobId> untold_;
  std::unique_ptr<Planner> planner_;
};

constexpr Time kHour = 3600;
constexpr const char* kReclaims = "preemption: {reclaimWithinCohort: Any}";
constexpr const char* kPreempts = "preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}";

class SceneTest : public testing::Test, public Scene {};

}  // namespace cohort
