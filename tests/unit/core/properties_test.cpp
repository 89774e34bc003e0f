// What holds in any random cluster, also for the jobs and rules that the reference planner does not know.
#include <set>

#include "tests/unit/core/random_scene.hpp"

namespace cohort {
namespace {

const std::vector kAllOrders{VictimOrder::NewestFirst, VictimOrder::LeastLostWork,
                             VictimOrder::LeastDisruption};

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

TEST(Properties, PreemptionComesToRestAndANewPlannerAgrees) {
  for (const bool teams : {false, true}) {
    const Features features{
        .orders = kAllOrders, .cpuQuotas = true, .guests = true, .teams = teams, .userPreemption = teams};
    forRandomScenes(25, features, [](RandomScene& scene) {
      scene.settle();
      EXPECT_TRUE(Planner(scene.parsed(), scene.fabric, scene.state()).plan(scene.now).starts.empty());
    });
  }
}

TEST(Properties, NoLimitIsExceededAndEveryWaitHasAReason) {
  const Features features{
      .orders = kAllOrders, .timeLimits = true, .oddShapes = true, .cpuQuotas = true, .guests = true};
  forRandomScenes(60, features, [](RandomScene& scene) {
    scene.settle();
    expectWithinLimits(scene);
    for (const auto& [id, job] : scene.jobs) {
      EXPECT_TRUE(job.running || scene.planner().explain(id).reason != Reason::Ready) << "job " << id;
    }
  });
}

TEST(Properties, OnALargeClusterNoJobSleepsOnAHoldThatNoLongerBindsIt) {
  const Features features{.orders = kAllOrders, .timeLimits = true, .oddShapes = true, .crowded = true};
  forRandomScenes(10, features, [](RandomScene& scene) {
    scene.settle();
    expectWithinLimits(scene);
    for (const auto& [id, job] : scene.jobs) {
      EXPECT_TRUE(job.running || scene.planner().explain(id).reason != Reason::Ready) << "job " << id;
    }
  });
}

// The nodes of that flavor on which the queue runs jobs.
std::set<NodeId> nodesInUse(const Scene& scene, const std::string& queue, const std::string& flavor) {
  std::set<NodeId> nodes;
  for (const auto& [id, job] : scene.jobs) {
    for (const Holding& holding : job.holdings) {
      if (job.variant().queue == queue && scene.nodes[holding.node].features.front() == flavor)
        nodes.insert(holding.node);
    }
  }
  return nodes;
}

TEST(Properties, AnOwnerThatIsNotSpreadWithItsJobAlwaysStarts) {
  forRandomScenes(40, {.orders = kAllOrders, .ownedNodes = true}, [](RandomScene& scene) {
    scene.settle();
    expectWithinLimits(scene);
    for (const auto& [id, job] : scene.jobs) {
      const Variant& variant = job.variant();
      const Count perNode =
          std::min(8 / amountOf(variant.shape.perTask, kGpu), 32 / amountOf(variant.shape.perTask, kCpu));
      const Count needed = (variant.shape.tasks + perNode - 1) / perNode;
      if (job.running || (needed > 1 && variant.topology.mode == Mode::Required)) continue;
      const ClusterQueue& queue =
          *std::ranges::find(scene.parsed().queues, variant.queue, &ClusterQueue::name);
      for (const auto& [flavor, quotas] : queue.resourceGroups[0].flavors) {
        if (!job.constraint.empty() && job.constraint != flavor) continue;
        EXPECT_GT(std::ssize(nodesInUse(scene, queue.name, flavor)) + needed, quotas[0].nominal / 8)
            << "job " << id << " waits";
      }
    }
  });
}

}  // namespace
}  // namespace cohort
