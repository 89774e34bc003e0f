#include "job/request.hpp"

#include <gtest/gtest.h>

namespace cohort {

void PrintTo(const Shape& shape, std::ostream* out) {
  *out << shape.tasks << ".." << shape.maxTasks << " x " << testing::PrintToString(shape.perTask) << " + "
       << testing::PrintToString(shape.perNode) << " on " << shape.minNodes << ".." << shape.maxNodes
       << " nodes, at most " << shape.maxTasksPerNode << " on each";
}

namespace {

TEST(Gres, ReadsTheFormsOfEveryRelease) {
  for (const char* text :
       {"gres:gpu:2", "gres/gpu:2", "gres/gpu=2", "gpu:2", "cpu=4,gres/gpu=2,license/x=1"}) {
    EXPECT_EQ(parseGres(text), (Resources{{"gres/gpu", 2}})) << text;
  }
  EXPECT_EQ(parseGres("gres:gpu"), (Resources{{"gres/gpu", 1}}));
  EXPECT_EQ(parseGres("gres:bandwidth:2K,gres:gpu:0"), (Resources{{"gres/bandwidth", 2048}}));
  EXPECT_EQ(parseGres(",:,="), Resources{});
}

TEST(Gres, CountsATypeUnderBothNames) {
  EXPECT_EQ(parseGres("gres:gpu:a100:2,gres/gpu:h100"),
            (Resources{{"gres/gpu", 3}, {"gres/gpu:a100", 2}, {"gres/gpu:h100", 1}}));
  EXPECT_EQ(parseGres("gres:gpu:1g.5gb=3"), (Resources{{"gres/gpu", 3}, {"gres/gpu:1g.5gb", 3}}));
  EXPECT_EQ(parseGres("gres:gpu:2080:1"), (Resources{{"gres/gpu", 1}, {"gres/gpu:2080", 1}}));
}

TEST(ShapeOf, Tasks) {
  EXPECT_EQ(shapeOf({}), (Shape{.perTask = {{"cpu", 1}}}));
  EXPECT_EQ(shapeOf({.tasks = 64, .cpusPerTask = 2, .memoryPerCpu = 100}),
            (Shape{.tasks = 64, .perTask = {{"cpu", 2}, {"memory", 200}}}));
  EXPECT_EQ(shapeOf({.tasks = 4, .memoryPerGpu = 10, .tresPerTask = "gres:gpu:2"}),
            (Shape{.tasks = 4, .perTask = {{"cpu", 1}, {"gres/gpu", 2}, {"memory", 20}}}));
  EXPECT_EQ(
      shapeOf({.tasks = 8, .minNodes = 2, .maxNodes = 2, .memoryPerNode = 9, .tresPerNode = "gres:gpu:4"}),
      (Shape{.tasks = 8,
             .perTask = {{"cpu", 1}},
             .perNode = {{"gres/gpu", 4}, {"memory", 9}},
             .minNodes = 2,
             .maxNodes = 2}));
}

TEST(ShapeOf, Nodes) {
  EXPECT_EQ(shapeOf({.minNodes = 2, .maxNodes = 2, .cpusPerGpu = 3, .tresPerNode = "gres:gpu:4"}),
            (Shape{.tasks = 2, .perTask = {{"cpu", 12}, {"gres/gpu", 4}}, .maxTasksPerNode = 1}));
  EXPECT_EQ(
      shapeOf({.minNodes = 2, .maxNodes = 8, .exclusive = true}),
      (Shape{.tasks = 2, .perTask = {{"cpu", 1}}, .maxTasks = 8, .maxTasksPerNode = 1, .exclusive = true}));
  EXPECT_EQ(shapeOf({.tasks = 12, .tasksPerNode = 4, .cpusPerTask = 2}),
            (Shape{.tasks = 3, .perTask = {{"cpu", 8}}, .maxTasksPerNode = 1}));
  EXPECT_EQ(shapeOf({.tasks = 8, .maxNodes = 1, .socketsPerNode = 2, .tresPerSocket = "gres:gpu:2"}),
            (Shape{.perTask = {{"cpu", 8}, {"gres/gpu", 4}}}));
  EXPECT_EQ(shapeOf({.tasks = 100, .overcommit = true}), (Shape{.perTask = {{"cpu", 1}}}));
  EXPECT_EQ(shapeOf({.tasks = 16, .minNodes = 4, .tresPerJob = "gres:gpu:8", .inNodeUnits = true}),
            (Shape{.tasks = 4, .perTask = {{"cpu", 4}, {"gres/gpu", 2}}, .maxTasksPerNode = 1}));
}

TEST(ShapeOf, GpusOfTheWholeJob) {
  EXPECT_EQ(shapeOf({.memoryPerCpu = 5, .tresPerJob = "gres:gpu:12"}),
            (Shape{.tasks = 12, .perTask = {{"gres/gpu", 1}}, .perNode = {{"cpu", 1}, {"memory", 5}}}));
  EXPECT_EQ(shapeOf({.tasks = 1, .tresPerJob = "gres:gpu:8"}),
            (Shape{.perTask = {{"cpu", 1}, {"gres/gpu", 8}}}));
  EXPECT_EQ(shapeOf({.tasks = 2, .tresPerJob = "gres:gpu:16"}),
            (Shape{.tasks = 2, .perTask = {{"cpu", 1}, {"gres/gpu", 8}}}));
  EXPECT_EQ(shapeOf({.tasks = 3, .tresPerJob = "gres:gpu:16"}),
            (Shape{.tasks = 16, .perTask = {{"gres/gpu", 1}}, .perNode = {{"cpu", 1}}, .maxNodes = 3}));
  EXPECT_EQ(shapeOf({.tasksPerGpu = 2, .tresPerJob = "gres:gpu:4"}),
            (Shape{.tasks = 4, .perTask = {{"cpu", 2}, {"gres/gpu", 1}}}));
  EXPECT_EQ(shapeOf({.tresPerJob = "gres:gpu:8", .tresPerTask = "gres:gpu:2"}),
            (Shape{.tasks = 4, .perTask = {{"cpu", 1}, {"gres/gpu", 2}}}));
  EXPECT_EQ(shapeOf({.tresPerJob = "gres:gpu:8", .tresPerNode = "gres:gpu:4"}),
            (Shape{.tasks = 2, .perTask = {{"cpu", 1}, {"gres/gpu", 4}}, .maxTasksPerNode = 1}));
}

TEST(ShapeOf, HugeNumbersDoNotOverflow) {
  const Shape shape =
      shapeOf({.cpusPerGpu = 65000, .memoryPerCpu = kMostAmount, .tresPerNode = "gres:gpu:9999999999P"});
  EXPECT_EQ(shape.perTask,
            (Resources{{"cpu", kMostAmount}, {"gres/gpu", kMostAmount}, {"memory", kMostAmount}}));
}

}  // namespace
}  // namespace cohort
