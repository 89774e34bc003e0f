#include "tests/unit/core/random_scene.hpp"

#include <array>
#include <cstdlib>
#include <iostream>

namespace cohort {
namespace {

constexpr std::array kRandomQueues{"a", "b", "c", "d", "e"};
constexpr int kMostPending = 12;

}  // namespace

RandomScene::RandomScene(unsigned seed, Features features) : random_(seed), features_(std::move(features)) {
  for (const char* flavor : {"a100", "h100", "a100"}) addRack(upTo(2) + 1, flavor);
  skipImpossibleJobs = features_.oddShapes;
  if (upTo(1) == 0) shareFairly();
  settings.placement = static_cast<Strategy>(upTo(3));
  if (!features_.orders.empty()) settings.victimOrder = features_.orders[random_() % features_.orders.size()];
  for (const char* cohort : {"left", "right"}) addManifest("Cohort", cohort, "{parentName: all}");
  if (features_.ownedNodes) {
    addOwners();
  } else {
    for (const char* name : kRandomQueues) {
      const std::string first = quota();
      const std::string quotas = "a100: " + first + ", h100: " + quota();
      addQueue(name, quotas, queueSpec());
    }
  }
  vary(parsed_ = policy());
  edit = [this](Policy& policy) { policy = parsed_; };
  plan();
}

std::string RandomScene::quota() {
  const int nominal = 2 * upTo(5);
  std::string text = "{nominalQuota: " + std::to_string(nominal);
  if (upTo(3) == 0) text += ", borrowingLimit: " + std::to_string(upTo(8));
  if (upTo(3) == 0) text += ", lendingLimit: " + std::to_string(upTo(nominal));
  return text + "}";
}

std::string RandomScene::queueSpec() {
  std::string spec = std::string("cohortName: ") + oneOf({"left", "right", "all"});
  spec += oneOf({"", ", fairSharing: {weight: 2}", ", fairSharing: {weight: 0}"});
  spec += oneOf({"", "", "", "", ", queueingStrategy: StrictFIFO"});
  spec += oneOf({"", "", ", flavorFungibility: {whenCanBorrow: TryNextFlavor}",
                 ", flavorFungibility: {whenCanBorrow: TryNextFlavor, preference: PreemptionOverBorrowing}",
                 ", flavorFungibility: {whenCanPreempt: MayStopSearch}"});
  if (features_.orders.empty()) return spec;
  spec += std::string(", preemption: {withinClusterQueue: ") +
          oneOf({"Never", "LowerPriority", "LowerOrNewerEqualPriority"});
  return spec + ", reclaimWithinCohort: " +
         oneOf({"Never}", "Any}", "Any}", "LowerPriority}",
                "Any, borrowWithinCohort: {policy: LowerPriority}}"});
}

void RandomScene::addOwners() {
  settings.guaranteeLevel = "node";
  std::array<std::map<std::string, int>, kRandomQueues.size()> gpus;
  for (const Node& node : nodes) gpus[upTo(2)][node.features.front()] += 8;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    addQueue(kRandomQueues[i],
             "a100: " + std::to_string(gpus[i]["a100"]) + ", h100: " + std::to_string(gpus[i]["h100"]),
             oneOf({kReclaims, kPreempts}));
  }
}

void RandomScene::vary(Policy& policy) {
  const bool hasTopology = upTo(1) == 0;
  for (Flavor& flavor : policy.flavors) flavor.hasTopology = hasTopology;
  if (!policy.fairStrategies.empty() && upTo(1) == 0)
    policy.fairStrategies.erase(policy.fairStrategies.begin() + upTo(1));
  if (!features_.ownedNodes && upTo(2) == 0)
    policy.cohorts[0].resourceGroups = {{{"gres/gpu"}, {{"a100", {{"gres/gpu", 1 + upTo(7)}}}}}};
  if (features_.cpuQuotas && upTo(1) == 0) {
    for (ClusterQueue& queue : policy.queues) {
      queue.resourceGroups[0].coveredResources.emplace_back("cpu");
      for (FlavorQuotas& flavor : queue.resourceGroups[0].flavors) flavor.quotas.push_back({"cpu", upTo(30)});
    }
  }
  if (features_.teams) addTeams(policy);
}

void RandomScene::addTeams(Policy& policy) {
  policy.settings.usageHalfLife = upTo(1) * kHour;
  policy.settings.usageWeight = 1 + upTo(1);
  policy.settings.quotaFollowsCapacity = upTo(1) == 0;
  policy.settings.ordersByMultifactor = upTo(3) == 0;
  policy.admissionFairSharing = {.usageHalfLife = 1000, .samplingInterval = kSampleTime};
  for (ClusterQueue& queue : policy.queues) {
    queue.usageBasedAdmission = upTo(1) == 0;
    queue.userPreemption = features_.userPreemption && upTo(1) == 0;
    if (upTo(2) == 0) queue.localQueues["ann"].weight = 2;
    if (upTo(4) == 0) queue.maxBorrowTime = kHour;
  }
  const Amount gpus = policy.queues[0].resourceGroups[0].flavors[0].quotas[0].nominal;
  const Time start = now + upTo(10) * kSampleTime;
  policy.loans = {{"loan", "a", "b", "a100", {{"gres/gpu", gpus}}, start, start + 10 * kSampleTime}};
}

void RandomScene::step() {
  ++steps_;
  if (features_.crowded && steps_ == 1) crowd();
  if (!features_.crowded) pass(features_.teams ? kSampleTime : upTo(60));
  for (int i = upTo(3); i > 0 && !jobs.empty(); --i)
    end(std::next(jobs.begin(), upTo(static_cast<int>(jobs.size()) - 1))->first);
  const auto pending = std::ranges::count_if(jobs, [](const auto& entry) { return !entry.second.running; });
  for (int i = std::min(upTo(6), kMostPending - static_cast<int>(pending)); i > 0; --i) submitAny();
  if (features_.ownedNodes || upTo(9) > 0) return;
  const NodeId node = upTo(static_cast<int>(nodes.size()) - 1);
  nodes[node].state = takesJobs(nodes[node].state) ? NodeState::Drained : NodeState::Up;
  planner().setState(node, nodes[node].state);
}

void RandomScene::submitAny() {
  const char* queue = kRandomQueues[upTo(4)];
  const bool isGuest = features_.guests && upTo(7) == 0;
  Job& job = submit(queue, {.gpus = isGuest ? 0 : 1 + upTo(upTo(7)),
                            .tasks = 1 + upTo(upTo(2)),
                            .cpus = 1 + upTo(isGuest ? 23 : 11),
                            .priority = upTo(2),
                            .limit = features_.timeLimits ? 60 * (1 + upTo(9)) : kNever,
                            .constraint = oneOf({"", "", "a100", "h100"}),
                            .required = oneOf({nullptr, nullptr, "level0", "node"}),
                            .user = oneOf({"ann", "bob", "cat"})});
  job.submitTime = now;
  job.multifactor = features_.teams ? upTo(1) : 0;
  if (features_.oddShapes) makeOdd(job);
}

void RandomScene::makeOdd(Job& job) {
  Shape& shape = job.variant().shape;
  const int oddity = upTo(11);
  if (oddity == 0) shape.exclusive = true;
  if (oddity == 1) shape.perNode = {{"gres/gpu", 1}};
  if (oddity == 2) shape.minNodes = std::min<Count>(2, shape.tasks);
  if (oddity == 3) shape.maxTasks = 4;
  if (oddity == 4) shape.maxTasksPerNode = 1;
  if (oddity == 5) job.leader = job.id - job.id % 8 + 1;
  if (oddity == 6) job.neverBorrows = true;
  if (oddity == 7) job.requeueable = false;
  if (oddity != 8) return;
  for (const char* partition : {"a", "b"}) job.variants.push_back(movedTo(partition, job.variant()));
}

void forRandomScenes(unsigned seeds, const Features& features,
                     const std::function<void(RandomScene&)>& check) {
  constexpr int kSteps = 25;
  if (const char* more = std::getenv("COHORT_SEEDS")) seeds = std::max<unsigned>(seeds, std::stoi(more));
  for (unsigned seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
    RandomScene scene(seed, features);
    while (scene.steps() < kSteps && !testing::Test::HasFailure()) {
      scene.step();
      SCOPED_TRACE("seed " + std::to_string(seed) + ", step " + std::to_string(scene.steps()));
      const std::string before = scene.describe();
      check(scene);
      if (testing::Test::HasFailure()) std::cout << scene.yaml << before;
    }
  }
}

}  // namespace cohort
