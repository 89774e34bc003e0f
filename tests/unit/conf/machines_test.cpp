#include "conf/machines.hpp"

#include <gtest/gtest.h>

#include "tests/unit/topology/scratch.hpp"

namespace cohort {
namespace {

Settings settings() {
  Settings settings;
  settings.hwloc.push_back({{"n1", "n2"}, COHORT_SOURCE_DIR "/tests/data/four-numa-nodes.xml"});
  return settings;
}

Node node(const std::string& name, Amount cpus, Amount gpus) {
  return {name, {}, {{"cpu", cpus}, {"gres/gpu", gpus}}};
}

TEST(Machines, GivesCellsToTheNodesNamed) {
  std::vector nodes{node("n1", 16, 8), node("other", 16, 8)};
  const Machines machines(settings());
  EXPECT_TRUE(machines.attach(nodes).empty());
  EXPECT_EQ(nodes[0].cells, (std::vector<Cell>{{0, 4, 2}, {0, 4, 2}, {1, 4, 2}, {1, 4, 2}}));
  EXPECT_TRUE(nodes[1].cells.empty());
  EXPECT_EQ(cellsHeld(*machines.of("n1"), nodes[0], parseRanges("3-5"), parseRanges("7")),
            (std::vector<Cell>{{0, 1, 0}, {0, 2, 0}, {1, 0, 0}, {1, 0, 1}}));
}

TEST(Machines, LeavesOutNodesThatDisagreeWithSlurmConf) {
  std::vector nodes{node("n1", 16, 4), node("n2", 16, 4)};
  const std::vector<std::string> messages = Machines(settings()).attach(nodes);
  ASSERT_EQ(messages.size(), 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "16 cores and 8 GPUs, but slurm.conf has 16 and 4", messages[0]);
  EXPECT_TRUE(messages[0].ends_with("(on n[1-2])"));
  EXPECT_TRUE(nodes[0].cells.empty());
}

TEST(Machines, ReportsWrongCoresInGresConf) {
  const Scratch folder;
  const auto gresConf = folder.write("gres.conf",
                                     "Name=gpu File=/dev/nvidia[4-6] Cores=8-15\n"
                                     "Name=gpu File=/dev/nvidia[0-3] Cores=0-7\n"
                                     "NodeName=n1 Name=gpu File=/dev/nvidia7 Cores=12-15\n"
                                     "NodeName=n2 Name=gpu File=/dev/nvidia7 Cores=0-7\n");
  std::vector nodes{node("n1", 16, 8), node("n2", 16, 8)};
  const std::vector<std::string> messages = Machines(settings(), gresConf).attach(nodes);
  ASSERT_EQ(messages.size(), 1);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "gres.conf:4: /dev/nvidia7 has Cores=0-7", messages[0]);
  EXPECT_TRUE(messages[0].ends_with("puts it at cores 12-15 (on n2)"));
}

TEST(Machines, FollowsGresConfWhereDeviceFilesAreOutOfPciOrder) {
  const Scratch folder;
  const auto gresConf = folder.write("gres.conf",
                                     "Name=gpu File=/dev/nvidia[0-3] Cores=8-15\n"
                                     "Name=gpu File=/dev/nvidia[4-7] Cores=0-7\n");
  std::vector nodes{node("n1", 16, 8)};
  const Machines machines(settings(), gresConf);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "gres.conf is believed", machines.attach(nodes).at(0));
  EXPECT_EQ(machines.of("n1")->numaNodes[0].gpus, parseRanges("4-5"));
  EXPECT_EQ(cellsHeld(*machines.of("n1"), nodes[0], {}, parseRanges("0")),
            (std::vector<Cell>{{0, 0, 0}, {0, 0, 0}, {1, 0, 1}, {1, 0, 0}}));
}

TEST(Machines, OrdersGpusByTheirLinks) {
  std::string lines;
  for (int gpu = 0; gpu < 8; ++gpu) {
    std::string links = "0,0,0,0,0,0,0,0";
    lines += "Name=gpu File=/dev/nvidia" + std::to_string(7 - gpu) +
             (gpu < 4 ? " Cores=0-7" : " Cores=8-15") +
             " Links=" + links.replace(2 * static_cast<std::size_t>(gpu), 1, "-1") + "\n";
  }
  const Scratch folder;
  std::vector nodes{node("n1", 16, 8)};
  const Machines machines(settings(), folder.write("gres.conf", lines));
  EXPECT_TRUE(machines.attach(nodes).empty());
  EXPECT_EQ(machines.of("n1")->numaNodes[0].gpus, parseRanges("0-1"));
}

}  // namespace
}  // namespace cohort
