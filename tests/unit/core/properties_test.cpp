// Seeded random clusters, in which jobs come and go.
#include <random>

#include "tests/unit/core/scene.hpp"

namespace cohort {
namespace {

struct Features {
  bool preemption = false;
  bool timeLimits = false;
  bool oddShapes = false;
};

class RandomScene : public Scene {
 public:
  RandomScene(unsigned seed, Features features) : random_(seed), features_(features) {
    for (const char* flavor : {"a100", "h100", "a100"}) addRack(upTo(3) + 1, flavor);
    if (upTo(1) == 0) shareFairly();
    settings.placement = static_cast<Strategy>(upTo(3));
    if (features.preemption) settings.victimOrder = static_cast<VictimOrder>(upTo(2));
    for (const char* cohort : {"left", "right"}) addManifest("Cohort", cohort, "{parentName: all}");
    for (const char* name : kQueues) addQueue(name, "a100: " + quota() + ", h100: " + quota(), queueSpec());
  }

  // Some jobs end and some arrive.
  void step() {
    pass(upTo(60));
    for (int i = upTo(2); i > 0 && !jobs.empty(); --i)
      end(std::next(jobs.begin(), upTo(static_cast<int>(jobs.size()) - 1))->first);
    for (int i = upTo(6); i > 0; --i) submitAny();
    if (upTo(9) > 0) return;
    const NodeId node = upTo(static_cast<int>(nodes.size()) - 1);
    nodes[node].state = takesJobs(nodes[node].state) ? NodeState::Drained : NodeState::Up;
    planner().setState(node, nodes[node].state);
  }

  // With a planner of its own, which knows nothing of the past.
  Scene& copy() {
    copy_ = std::make_unique<Scene>();
    std::tie(copy_->settings, copy_->now, copy_->yaml, copy_->nodes, copy_->fabric, copy_->jobs) =
        std::tie(settings, now, yaml, nodes, fabric, jobs);
    return *copy_;
  }

 private:
  static constexpr std::array kQueues{"a", "b", "c", "d", "e"};

  int upTo(int most) { return static_cast<int>(random_() % (most + 1)); }
  const char* oneOf(std::initializer_list<const char*> texts) {
    return texts.begin()[random_() % texts.size()];
  }

  std::string quota() {
    const int nominal = 2 * upTo(6);
    std::string text = "{nominalQuota: " + std::to_string(nominal);
    if (upTo(3) == 0) text += ", borrowingLimit: " + std::to_string(upTo(8));
    if (upTo(3) == 0) text += ", lendingLimit: " + std::to_string(upTo(nominal));
    return text + "}";
  }

  std::string queueSpec() {
    std::string spec = std::string("cohortName: ") + oneOf({"left", "right", "all"});
    spec += oneOf({"", ", fairSharing: {weight: 2}", ", fairSharing: {weight: 0}"});
    spec += oneOf({"", "", "", ", queueingStrategy: StrictFIFO"});
    spec += oneOf({"", ", flavorFungibility: {whenCanBorrow: TryNextFlavor}",
                   ", flavorFungibility: {whenCanPreempt: MayStopSearch}"});
    if (!features_.preemption) return spec;
    spec += std::string(", preemption: {withinClusterQueue: ") +
            oneOf({"Never", "LowerPriority", "LowerOrNewerEqualPriority"});
    return spec + ", reclaimWithinCohort: " +
           oneOf({"Never}", "Any}", "LowerPriority}", "Any, borrowWithinCohort: {policy: LowerPriority}}"});
  }

  void submitAny() {
    Job& job = submit(kQueues[upTo(4)], {.gpus = 1 + upTo(upTo(7)),
                                         .tasks = 1 + upTo(upTo(3)),
                                         .cpus = 1 + upTo(11),
                                         .priority = upTo(2),
                                         .limit = features_.timeLimits ? 60 * (1 + upTo(9)) : kNever,
                                         .constraint = oneOf({"", "", "a100", "h100"}),
                                         .required = oneOf({nullptr, nullptr, "level0", "node"})});
    switch (features_.oddShapes ? upTo(11) : -1) {
      case 0:
        job.variant().shape.exclusive = true;
        break;
      case 1:
        job.variant().shape.perNode = {{"gres/gpu", 1}};
        break;
      case 2:
        job.variant().shape.minNodes = std::min<Count>(2, job.variant().shape.tasks);
        break;
      case 3:
        job.variant().shape.maxTasks = 4;
        break;
      case 4:
        job.variant().shape.maxTasksPerNode = 1;
        break;
      case 5:
        for (const char* partition : {"a", "b"}) job.variants.push_back(movedTo(partition, job.variant()));
        break;
      case 6:
        job.leader = job.id - job.id % 8 + 1;
        break;
      case 7:
        job.neverBorrows = true;
        break;
      default:
        break;
    }
  }

  std::mt19937 random_;
  Features features_;
  std::unique_ptr<Scene> copy_;
};

template <typename Check>
void forRandomScenes(unsigned seeds, Features features, Check check) {
  constexpr int kSteps = 25;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    RandomScene scene(seed, features);
    for (int step = 0; step < kSteps && !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", step " + std::to_string(step));
      scene.step();
      check(scene);
    }
  }
}

void expectWithinLimits(Scene& scene) {
  std::vector<Node> left = scene.nodes;
  for (const auto& [id, job] : scene.jobs) {
    for (const Holding& holding : job.holdings) {
      for (const auto& [resource, amount] : holding.resources) {
        EXPECT_GE(left[holding.node].resources[resource] -= amount, 0) << resource << " of job " << id;
      }
    }
  }
  for (const MemberReport& member : scene.planner().report()) {
    for (const Usage& usage : member.usage) {
      const Amount mayBorrow = member.parent.empty() ? 0 : usage.borrowingLimit.value_or(kMostAmount);
      EXPECT_LE(usage.used, usage.total + mayBorrow) << member.name;
    }
  }
}

TEST(Properties, UpdatingDecidesAsComputingAfreshAfterEveryStart) {
  forRandomScenes(25, {}, [](RandomScene& scene) {
    Scene& afresh = scene.copy();
    std::string expected;
    for (std::string start; !(start = afresh.plan(1)).empty(); afresh.restart()) {
      expected += (expected.empty() ? "" : "; ") + start;
    }
    EXPECT_EQ(scene.plan(), expected);
  });
}

TEST(Properties, PreemptionComesToRestAndOverlooksNoJob) {
  forRandomScenes(40, {.preemption = true}, [](RandomScene& scene) {
    scene.settle();
    expectWithinLimits(scene);
    EXPECT_EQ(scene.copy().plan(), "");
  });
}

TEST(Properties, NoLimitIsExceededAndEveryWaitHasAReason) {
  forRandomScenes(150, {.preemption = true, .timeLimits = true, .oddShapes = true}, [](RandomScene& scene) {
    scene.settle();
    expectWithinLimits(scene);
    for (const auto& [id, job] : scene.jobs) {
      EXPECT_TRUE(job.running || scene.planner().explain(id).reason != Reason::Ready) << "job " << id;
    }
  });
}

}  // namespace
}  // namespace cohort
