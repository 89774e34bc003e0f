#include "job/request.hpp"

#include <gtest/gtest.h>

namespace cohort {

void PrintTo(const Shape& shape, std::ostream* out) {
  *out << shape.tasks << ".." << shape.maxTasks << " x " << testing::PrintToString(shape.perTask) << " + "
       << testing::PrintToString(shape.perNode) << " on " << shape.minNodes << ".." << shape.maxNodes
       << " nodes, at most " << shape.maxTasksPerNode << " on each";
}

namespace {

Resources gpus(Amount count) { return {{"gres/gpu", count}}; }

std::shared_ptr<const Hardware> hardware(Hardware nodes) {
  return std::make_shared<Hardware>(std::move(nodes));
}

TEST(ShapeOf, Tasks) {
  EXPECT_EQ(shapeOf({}), (Shape{.perTask = {{"cpu", 1}}}));
  EXPECT_EQ(shapeOf({.tasks = 64, .cpusPerTask = 2, .memoryPerCpu = 100}),
            (Shape{.tasks = 64, .perTask = {{"cpu", 2}, {"memory", 200}}}));
  EXPECT_EQ(shapeOf({.tasks = 4, .memoryPerGpu = 10, .gresPerTask = gpus(2)}),
            (Shape{.tasks = 4, .perTask = {{"cpu", 1}, {"gres/gpu", 2}, {"memory", 20}}}));
  EXPECT_EQ(shapeOf({.tasks = 8, .minNodes = 2, .maxNodes = 2, .memoryPerNode = 9, .gresPerNode = gpus(4)}),
            (Shape{.tasks = 8,
                   .perTask = {{"cpu", 1}},
                   .perNode = {{"gres/gpu", 4}, {"memory", 9}},
                   .minNodes = 2,
                   .maxNodes = 2}));
}

TEST(ShapeOf, Nodes) {
  EXPECT_EQ(shapeOf({.minNodes = 2, .maxNodes = 2, .cpusPerGpu = 3, .gresPerNode = gpus(4)}),
            (Shape{.tasks = 2, .perTask = {{"cpu", 12}, {"gres/gpu", 4}}, .maxTasksPerNode = 1}));
  EXPECT_EQ(
      shapeOf({.minNodes = 2, .maxNodes = 8, .exclusive = true}),
      (Shape{.tasks = 2, .perTask = {{"cpu", 1}}, .maxTasks = 8, .maxTasksPerNode = 1, .exclusive = true}));
  EXPECT_EQ(shapeOf({.tasks = 12, .tasksPerNode = 4, .cpusPerTask = 2}),
            (Shape{.tasks = 3, .perTask = {{"cpu", 8}}, .maxTasksPerNode = 1}));
  EXPECT_EQ(shapeOf({.tasks = 8, .maxNodes = 1, .socketsPerNode = 2, .gresPerSocket = gpus(2)}),
            (Shape{.perTask = {{"cpu", 8}, {"gres/gpu", 4}}}));
  EXPECT_EQ(shapeOf({.tasks = 100, .overcommit = true}), (Shape{.perTask = {{"cpu", 1}}}));
  EXPECT_EQ(shapeOf({.tasks = 16, .minNodes = 4, .gresPerJob = gpus(8), .inNodeUnits = true}),
            (Shape{.tasks = 4, .perTask = {{"cpu", 4}, {"gres/gpu", 2}}, .maxTasksPerNode = 1}));
}

TEST(ShapeOf, GpusOfTheWholeJob) {
  EXPECT_EQ(shapeOf({.memoryPerCpu = 5, .gresPerJob = gpus(12)}),
            (Shape{.tasks = 12, .perTask = {{"gres/gpu", 1}}, .perNode = {{"cpu", 1}, {"memory", 5}}}));
  EXPECT_EQ(shapeOf({.tasks = 1, .gresPerJob = gpus(8)}), (Shape{.perTask = {{"cpu", 1}, {"gres/gpu", 8}}}));
  EXPECT_EQ(shapeOf({.tasks = 2, .gresPerJob = gpus(16)}),
            (Shape{.tasks = 2, .perTask = {{"cpu", 1}, {"gres/gpu", 8}}}));
  EXPECT_EQ(shapeOf({.tasks = 3, .gresPerJob = gpus(16)}),
            (Shape{.tasks = 16, .perTask = {{"gres/gpu", 1}}, .perNode = {{"cpu", 1}}, .maxNodes = 3}));
  EXPECT_EQ(shapeOf({.tasksPerGpu = 2, .gresPerJob = gpus(4)}),
            (Shape{.tasks = 4, .perTask = {{"cpu", 2}, {"gres/gpu", 1}}}));
  EXPECT_EQ(shapeOf({.gresPerJob = gpus(8), .gresPerTask = gpus(2)}),
            (Shape{.tasks = 4, .perTask = {{"cpu", 1}, {"gres/gpu", 2}}}));
  EXPECT_EQ(shapeOf({.gresPerJob = gpus(8), .gresPerNode = gpus(4)}),
            (Shape{.tasks = 2, .perTask = {{"cpu", 1}, {"gres/gpu", 4}}, .maxTasksPerNode = 1}));
}

TEST(ShapeOf, OneGresAskedForInSeveralWaysCountsOnce) {
  const Shape twoNodes{.tasks = 2, .perTask = {{"cpu", 4}, {"gres/gpu", 4}}, .maxTasksPerNode = 1};
  EXPECT_EQ(shapeOf({.tasks = 8,
                     .tasksPerNode = 4,
                     .gresPerJob = gpus(8),
                     .gresPerNode = gpus(4),
                     .gresPerTask = gpus(1)}),
            twoNodes);
  EXPECT_EQ(shapeOf({.minNodes = 2,
                     .socketsPerNode = 2,
                     .cpusPerTask = 4,
                     .gresPerNode = gpus(4),
                     .gresPerSocket = gpus(2)}),
            twoNodes);
}

TEST(ShapeOf, TasksAreTiedToTheJobsGpusOnlyWhereThatCostsNoNode) {
  const auto onNodesOf = [](Amount cpus, Count tasks, Amount count) {
    return shapeOf({.tasks = tasks,
                    .gresPerJob = gpus(count),
                    .hardware = hardware({.kinds = {{{"cpu", 99}}, {{"cpu", cpus}, {"gres/gpu", 4}}}})});
  };
  EXPECT_EQ(onNodesOf(32, 20, 4), (Shape{.tasks = 4, .perTask = {{"cpu", 5}, {"gres/gpu", 1}}}));
  EXPECT_EQ(onNodesOf(8, 20, 4),
            (Shape{.tasks = 20, .perTask = {{"cpu", 1}}, .perNode = gpus(1), .minNodes = 3, .maxNodes = 4}));
  EXPECT_EQ(onNodesOf(8, 12, 1),
            (Shape{.tasks = 12, .perTask = {{"cpu", 1}}, .perNode = gpus(1), .minNodes = 2, .maxNodes = 2}));
  EXPECT_EQ(onNodesOf(8, 4, 12),
            (Shape{.tasks = 12, .perTask = gpus(1), .perNode = {{"cpu", 1}}, .maxNodes = 4}));
}

TEST(ShapeOf, AConstraintsCountsRaiseTheNodes) {
  EXPECT_EQ(nodesCountedIn("a|b"), 0);
  EXPECT_EQ(shapeOf({.countedNodes = nodesCountedIn("[(a&c)*2&b*11]")}).tasks, 13);
}

TEST(ShapeOf, ARangeOfNodesIsUsedAsFarAsThereAreTasks) {
  EXPECT_EQ(shapeOf({.tasks = 6, .minNodes = 2, .maxNodes = 3}).wantedNodes, 3);
  EXPECT_EQ(shapeOf({.tasks = 6, .minNodes = 2, .maxNodes = 8}).wantedNodes, 6);
  EXPECT_EQ(shapeOf({.tasks = 6, .minNodes = 2, .maxNodes = 8, .nodeLimit = 4}).wantedNodes, 4);
  EXPECT_EQ(shapeOf({.tasks = 6, .minNodes = 2, .maxNodes = 8, .usesFewestNodes = true}).wantedNodes, 0);
  EXPECT_EQ(shapeOf({.tasks = 6, .minNodes = 2, .maxNodes = 8, .gresPerTask = gpus(1)}).wantedNodes, 0);
}

TEST(ShapeOf, SocketsAndThePartitionBoundANodesTasks) {
  EXPECT_EQ(shapeOf({.tasks = 9, .tasksPerSocket = 2, .hardware = hardware({.sockets = 2})}).maxTasksPerNode,
            4);
  EXPECT_EQ(shapeOf({.tasks = 9, .cpusPerTask = 2, .maxCpusPerNode = 7}).maxTasksPerNode, 3);
}

TEST(ShapeOf, IdleThreadsAreCharged) {
  EXPECT_EQ(shapeOf({.threadsPerCore = 1, .cpusPerTask = 3, .hardware = hardware({.coreThreads = 2})})
                .perTask.at("cpu"),
            6);
  EXPECT_EQ(shapeOf({.oneTaskPerCore = true, .hardware = hardware({.coreThreads = 2})}).perTask.at("cpu"), 2);
  EXPECT_EQ(shapeOf({.tasksPerCore = 1,
                     .cpusPerGpu = 8,
                     .gresPerNode = gpus(4),
                     .oneTaskPerCore = true,
                     .hardware = hardware({.coreThreads = 2})})
                .perTask.at("cpu"),
            32);
}

TEST(ShapeOf, HugeNumbersDoNotOverflow) {
  const Shape shape =
      shapeOf({.cpusPerGpu = 65000, .memoryPerCpu = kMostAmount, .gresPerNode = gpus(kMostAmount)});
  EXPECT_EQ(shape.perTask,
            (Resources{{"cpu", kMostAmount}, {"gres/gpu", kMostAmount}, {"memory", kMostAmount}}));
}

}  // namespace
}  // namespace cohort
