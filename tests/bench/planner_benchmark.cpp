// The planner's benchmarks. With "--write FOLDER NODES" it writes the input of scohort plan instead, for a
// full cluster with a tenth as many queues and ten times as many pending jobs as nodes.
#include <benchmark/benchmark.h>
#include <malloc.h>

#include <functional>
#include <unordered_map>
#include <utility>

#include "core/planner.hpp"
#include "core/teams/queue_chooser.hpp"
#include "tests/bench/workload.hpp"

namespace cohort {
namespace {

using Bench = benchmark::State;

constexpr Time kDay = 86'400;
constexpr Scale kHalfEmptied{.pending = 10'000, .fill = 0.5};

Scale fullCluster(std::int64_t nodes) {
  const auto count = static_cast<int>(nodes);
  return {.nodes = count, .queues = count / 10, .pending = count * 10};
}

double heapMegabytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

benchmark::Counter perIteration(std::int64_t total) {
  return {static_cast<double>(total), benchmark::Counter::kAvgIterations};
}

// A planner with a host that carries its decisions out.
class Cluster {
 public:
  explicit Cluster(Scale scale, VictimOrder order = Settings().victimOrder) : workload(scale) {
    for (const Job& job : workload.state().jobs) {
      jobs.emplace(job.id, job);
      if (job.running) running_.push_back(job.id);
    }
    Policy policy = workload.policy();
    policy.settings.victimOrder = order;
    planner = std::make_unique<Planner>(std::move(policy), workload.fabric(), workload.state());
  }

  void submit() {
    const Job job = workload.nextJob(now);
    planner->put(jobs.emplace(job.id, job).first->second);
  }

  void endOneJob() {
    for (bool ended = false; !ended;) {
      std::swap(running_[random_() % running_.size()], running_.back());
      const auto job = jobs.find(running_.back());
      running_.pop_back();
      ended = job != jobs.end() && job->second.running;
      if (!ended) continue;
      planner->erase(job->first);
      jobs.erase(job);
    }
  }

  // Victims go straight back into their queues.
  std::int64_t plan(Time later = 1) {
    const Plan plan = planner->plan(now += later);
    for (const Start& start : plan.starts) {
      for (const Victim& victim : start.victims) requeue(jobs.at(victim.job));
      jobs.at(start.job).running = true;
      running_.push_back(start.job);
    }
    return std::ssize(plan.starts);
  }

  void settle() {
    while (plan() > 0) continue;
  }

  Workload workload;
  std::unordered_map<JobId, Job> jobs;
  std::unique_ptr<Planner> planner;
  Time now = workload.state().now;

 private:
  void requeue(Job& job) const {
    job.running = false;
    job.holdings.clear();
    job.flavors.clear();
    ++job.preemptions;
    planner->put(job);
  }

  std::vector<JobId> running_;
  std::mt19937_64 random_{2};
};

// Builds the planner from nothing, as a starting controller does.
void snapshot(Bench& bench) {
  const Workload workload(fullCluster(bench.range(0)));
  const Policy policy = workload.policy();
  for ([[maybe_unused]] auto iteration : bench) {
    const Planner planner(policy, workload.fabric(), workload.state());
    benchmark::DoNotOptimize(&planner);
  }
}

// The workload lists its jobs by rising id.
std::int64_t gpuSecondsLost(const State& state, const Victim& victim) {
  const auto job = std::ranges::lower_bound(state.jobs, victim.job, {}, &Job::id);
  return job->running ? job->variant().shape.tasks * amountOf(job->variant().shape.perTask, kGpu) *
                            (state.now - job->startTime)
                      : 0;
}

// Runs one whole plan in each iteration, and reports the CPU time of each start and the planner's memory.
void planOnce(Bench& bench, const Policy& policy, const Fabric& fabric, const State& state,
              const std::function<void(const Job&)>& prepare) {
  std::int64_t starts = 0;
  std::int64_t victims = 0;
  std::int64_t lost = 0;
  for ([[maybe_unused]] auto iteration : bench) {
    bench.PauseTiming();
    const double heap = heapMegabytes();
    auto planner = std::make_unique<Planner>(policy, fabric, state);
    bench.ResumeTiming();
    std::ranges::for_each(state.jobs, prepare);
    for (const Start& start : planner->plan(state.now).starts) {
      ++starts;
      victims += std::ssize(start.victims);
      for (const Victim& victim : start.victims) lost += gpuSecondsLost(state, victim);
    }
    bench.PauseTiming();
    bench.counters["MB"] = heapMegabytes() - heap;
    planner.reset();
    bench.ResumeTiming();
  }
  bench.counters["starts"] = perIteration(starts);
  bench.counters["victims"] = perIteration(victims);
  bench.counters["gpu_hours_lost"] = perIteration(lost / 3600);
  bench.counters["per_start"] = {static_cast<double>(starts),
                                 benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
}

void planOnce(Bench& bench, Scale scale) {
  const Workload workload(scale);
  planOnce(bench, workload.policy(), workload.fabric(), workload.state(), [](const Job& /*job*/) {});
}

// A cluster that has half emptied takes in 10,000 pending jobs of 1,000 queues, in fair order.
void admission(Bench& bench) { planOnce(bench, kHalfEmptied); }

// The same jobs in one partition, from 1,000 accounts of ten users each, who take turns. Shares remember, and
// finding each job's queue is timed too.
void admissionByAccount(Bench& bench) {
  constexpr int kUsersPerAccount = 10;
  const Workload workload(kHalfEmptied);
  Policy policy = workload.policy();
  policy.settings.queueRules.queueBy = QueueBy::Account;
  policy.settings.usageHalfLife = 7 * kDay;
  policy.admissionFairSharing = {.usageHalfLife = kDay};
  State state = workload.state();
  for (ClusterQueue& queue : policy.queues) {
    queue.usageBasedAdmission = true;
    state.accountParents[queue.name] = queue.parent;
    for (int user = 0; user < kUsersPerAccount; ++user)
      state.history.users[queue.name][queue.name + std::to_string(user)]["gres/gpu"] = user;
  }
  for (Job& job : state.jobs) {
    job.account = std::exchange(job.variant().partition, "gpu");
    job.user = job.account + std::to_string(job.id % kUsersPerAccount);
  }
  const QueueChooser chooser(policy, state.accountParents);
  planOnce(bench, policy, workload.fabric(), state, [&](const Job& job) {
    benchmark::DoNotOptimize(chooser.queueOf(job.variant().partition, job.account, job.variant().qos));
  });
}

// A full cluster meets the policy for the first time: every team that is short of its share preempts.
void firstPlan(Bench& bench) { planOnce(bench, fullCluster(bench.range(0))); }

// A full cluster at rest, with a long backlog. One job ends, one arrives, and the planner catches up.
void replanEvery(Bench& bench, Time seconds) {
  Cluster cluster(fullCluster(bench.range(0)));
  cluster.settle();
  const std::int64_t attempts = cluster.planner->attempts();
  std::int64_t starts = 0;
  for ([[maybe_unused]] auto iteration : bench) {
    cluster.endOneJob();
    cluster.submit();
    starts += cluster.plan(seconds);
  }
  bench.counters["starts"] = perIteration(starts);
  bench.counters["jobs_tried"] = perIteration(cluster.planner->attempts() - attempts);
}

void replan(Bench& bench) { replanEvery(bench, 0); }

// The same, with a second between the changes, in which borrowers and holds have their turns.
void catchUp(Bench& bench) { replanEvery(bench, 1); }

// The reason of one waiting job in a full cluster at rest.
void explain(Bench& bench) {
  Cluster cluster(fullCluster(bench.range(0)));
  cluster.settle();
  std::vector<JobId> waiting;
  for (const Job& job : cluster.workload.state().jobs) {
    if (!cluster.jobs.at(job.id).running) waiting.push_back(job.id);
  }
  std::size_t turn = 0;
  for ([[maybe_unused]] auto iteration : bench)
    benchmark::DoNotOptimize(cluster.planner->explain(waiting[turn++ % waiting.size()]));
}

// Whether the planner has met a job's shape before, and so may know each domain's room for it.
enum class Shapes { Known, New };

// Starts one job, and then puts all back as it was, which is timed too.
void startOne(Bench& bench, Cluster& cluster, const TopologyRequest& topology, Shapes shapes) {
  Job job = cluster.workload.ownerJob(bench.range(0), topology);
  std::int64_t victims = 0;
  for ([[maybe_unused]] auto iteration : bench) {
    if (shapes == Shapes::New) --job.variant().shape.perTask.at("memory");
    cluster.planner->put(job);
    const Plan plan = cluster.planner->plan(cluster.now);
    if (plan.starts.size() != 1) {
      bench.SkipWithError("the job did not start");
      break;
    }
    cluster.planner->erase(job.id);
    for (const Victim& victim : plan.starts[0].victims) cluster.planner->put(cluster.jobs.at(victim.job));
    victims += std::ssize(plan.starts[0].victims);
  }
  bench.counters["victims"] = perIteration(victims);
}

// A job of so many nodes, as close together as they can be among 10,000 that are half in use.
void placement(Bench& bench, Shapes shapes) {
  Cluster cluster({.pending = 0, .fill = 0.5});
  startOne(bench, cluster, {Mode::Preferred, "rack"}, shapes);
}

// A job of so many nodes in one rack, when all 10,000 are full.
void victimSearch(Bench& bench, VictimOrder order) {
  Cluster cluster({.pending = 0}, order);
  startOne(bench, cluster, {Mode::Required, "rack"}, Shapes::Known);
}

BENCHMARK(snapshot)->Arg(1'000)->Arg(10'000)->Unit(benchmark::kMillisecond);
BENCHMARK(admission)->Unit(benchmark::kMillisecond);
BENCHMARK(admissionByAccount)->Unit(benchmark::kMillisecond);
BENCHMARK(firstPlan)->Arg(1'000)->Arg(10'000)->Unit(benchmark::kMillisecond);
BENCHMARK(replan)->Arg(1'000)->Arg(10'000)->Iterations(200)->Unit(benchmark::kMicrosecond);
BENCHMARK(catchUp)->Arg(10'000)->Iterations(50)->Unit(benchmark::kMicrosecond);
BENCHMARK(explain)->Arg(1'000)->Arg(10'000)->Iterations(10'000)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(placement, known, Shapes::Known)->Arg(1)->Arg(8)->Arg(64)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(placement, new, Shapes::New)->Arg(8)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(victimSearch, NewestFirst, VictimOrder::NewestFirst)
    ->Arg(1)
    ->Arg(8)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(victimSearch, LeastDisruption, VictimOrder::LeastDisruption)
    ->Arg(1)
    ->Arg(8)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(victimSearch, LeastLostWork, VictimOrder::LeastLostWork)
    ->Arg(1)
    ->Arg(8)
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace cohort

int main(int argc, char** argv) try {
  if (argc == 4 && std::string_view(argv[1]) == "--write") {
    cohort::Workload(cohort::fullCluster(std::max(100, std::stoi(argv[3])))).write(argv[2]);
    return 0;
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
