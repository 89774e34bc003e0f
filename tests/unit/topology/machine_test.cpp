#include "topology/machine.hpp"

#include <gtest/gtest.h>

#include <random>
#include <regex>

namespace cohort {
namespace {

std::string fourNumaNodes() {
  return readInput(COHORT_SOURCE_DIR "/tests/data/four-numa-nodes.xml", 1 << 20).text;
}

std::string replaced(std::string text, const std::string& old, const std::string& now) {
  return text.replace(text.find(old), old.size(), now);
}

// Each NUMA node as socket:cores:GPUs.
std::string readXml(const std::string& xml) {
  try {
    std::string text;
    for (const NumaNode& each : parseMachine({"m.xml", xml}).numaNodes) {
      text +=
          std::to_string(each.socket) + ":" + formatRanges(each.cores) + ":" + formatRanges(each.gpus) + " ";
    }
    return text;
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Machine, NumbersCoresAndGpusAsSlurmDoes) {
  EXPECT_EQ(readXml(fourNumaNodes()), "0:0-3:0-1 0:4-7:2-3 1:8-11:4-5 1:12-15:6-7 ");
  EXPECT_EQ(readXml(replaced(fourNumaNodes(), "0000:01:", "0000:11:")),
            "0:0-3:0,7 0:4-7:1-2 1:8-11:3-4 1:12-15:5-6 ");
}

TEST(Machine, SkipsTheConsoleChip) {
  EXPECT_EQ(readXml(replaced(fourNumaNodes(), "0302 [10de:20b0]", "0300 [1a03:2000]")),
            "0:0-3:0 0:4-7:1-2 1:8-11:3-4 1:12-15:5-6 ");
}

TEST(Machine, RefusesWithTheCause) {
  const std::string xml = fourNumaNodes();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "m.xml:1: not hwloc XML", readXml("Machine (64GB total)"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "cut short", readXml(xml.substr(0, xml.size() / 2)));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "m.xml:3: hwloc cannot load",
                      readXml(replaced(xml, "\"Core\"", "\"Kern\"")));
}

TEST(Machine, SurvivesWhatHwlocDoesNot) {
  const std::string xml = std::regex_replace(fourNumaNodes(), std::regex(R"( complete_cpuset="[^"]*")"), "");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "m.xml:", readXml(xml));
}

TEST(Machine, SurvivesTheLossOfAnyAttribute) {
  const std::string whole = fourNumaNodes();
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::string xml = whole;
    const std::size_t value = xml.rfind("=\"", xml.find("<object") + 20 + random() % xml.size());
    const std::size_t name = xml.rfind(' ', value);
    xml.erase(name, xml.find('"', value + 2) + 1 - name);
    EXPECT_TRUE(std::regex_search(readXml(xml), std::regex(R"(^(m\.xml:\d+: |0:))"))) << round;
  }
}

TEST(Machine, DiscoversThisOne) {
  const Machine machine = discoverMachine();
  EXPECT_GE(machine.cores(), machine.sockets);
  EXPECT_GE(machine.threads, machine.cores());
  EXPECT_FALSE(machine.numaNodes.empty());
}

}  // namespace
}  // namespace cohort
