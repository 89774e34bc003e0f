#include "conf/state_file.hpp"

#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "tests/unit/conf/policies.hpp"

namespace cohort {
namespace {

using testing::HasSubstr;

// As writeState() writes it, with every optional field.
constexpr std::string_view kFull = R"({"now": 1000,
 "skipImpossibleJobs": true,
 "partitionQos": {"vision":"research"},
 "nodes": [
  {"name":"n1","features":["a100"],"resources":{"cpu":8,"gres/gpu":2},"cpusPerCore":2,"cells":[{"socket":0,"cpus":8,"gpus":2}]},
  {"name":"n2","features":[],"resources":{"cpu":8},"state":"drain"}],
 "jobs": [
  {"id":1,"partition":"vision","state":"running","priority":-4,"timeLimit":60,"tasks":1,"perTask":{"cpu":2},"submitTime":10,"startTime":20,"protectedUntil":50,"flavors":{"cpu":"a100"},"nodes":{"n1":1},"held":{"n1":{"cpu":4}},"heldCells":{"n1":[{"socket":0,"cpus":4,"gpus":0}]}},
  {"id":2,"partition":"vision","state":"pending","label":"2+0","priority":0,"tasks":2,"perTask":{"cpu":1},"perNode":{"memory":9},"maxTasks":4,"maxTasksPerNode":2,"minNodes":1,"maxNodes":2,"exclusive":true,"allMemory":true,"leastDemand":{"cpu":8},"topology":{"mode":"required","level":"rack","segment":{"size":2,"level":"node"}},"allowedNodes":"n[1-2]","multifactor":7,"submitTime":30,"preemptions":1,"neverBorrows":true,"leader":2,"constraint":"a|b","prefer":"a","otherPartitions":["speech"],"requiredNodes":"n2"}]}
)";

std::string rewritten(std::string_view text) {
  const LoadedState loaded = parseState({"s.json", std::string(text)});
  std::ostringstream out;
  writeState(out, loaded.state, loaded.qosOfPartition, loaded.labels);
  return out.str();
}

std::string withJob(const std::string& fields) {
  return R"({"nodes": [{"name": "n1", "resources": {}}], "jobs": [)" + std::string("\n") +
         R"({"id": 1, "partition": "p", )" + fields + "}]}";
}

TEST(StateFile, KeepsEveryField) { EXPECT_EQ(rewritten(kFull), kFull); }

TEST(StateFile, TakesJobsBeforeNodes) {
  const State state = parseState({"s.json", R"({"jobs": [{"id": 1, "partition": "p", "state": "running",
    "tasks": 2.0, "nodes": {"n1": 2}}], "nodes": [{"name": "n1", "resources": {}}]})"})
                          .state;
  EXPECT_EQ(state.jobs.at(0).holdings, (std::vector<Holding>{{0, 2}}));
}

TEST(StateFile, RefusesWithTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {withJob(R"("state": "runing")"), "did you mean 'running'?"},
      {withJob(R"("state": "running", "nodes": {"n9": 1})"), "no node named 'n9'"},
      {withJob(R"("state": "pending", "nodes": {"n1": 1})"), "is pending, but has nodes"},
      {withJob(R"("state": "pending", "tasks": 0)"), "'tasks' must be from 1"},
      {withJob(R"("state": "pending", "perTask": {"cpu": 1e99})"), "'cpu' must be from 0"},
      {withJob(R"("state": "pending"}, {"id": 1)"), "job 1 appears twice"},
      {withJob(R"("state": "pending",)"), "not valid JSON"},
      {withJob(R"("x": )" + std::string(100'000, '[')), "nested deeper"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(refusalOf([&] { rewritten(each.first); }),
                testing::AllOf(testing::StartsWith("s.json:2: "), HasSubstr(each.second)));
  }
}

// Moves, copies and drops pieces of the text, and puts in characters that mean something.
std::string mangled(std::string text, std::mt19937& random) {
  constexpr std::string_view kSigns = "[]{}:,-&*<\"'\n #|9e.";
  for (auto edits = 1 + random() % 3; edits > 0; --edits) {
    const std::string piece = text.substr(random() % text.size(), random() % 40);
    text.replace(random() % text.size(), random() % 12,
                 random() % 2 == 0 ? piece : std::string(1, kSigns[random() % kSigns.size()]));
  }
  return text;
}

TEST(MangledInput, IsReadOrRefusedWithALine) {
  const std::string policy = readInput(COHORT_SOURCE_DIR "/conf/examples/departments.yaml", SIZE_MAX).text;
  const auto isClear = testing::AnyOf("", testing::ContainsRegex("^(p.yaml|s.json):[1-9][0-9]*: [^\n]+$"));
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    EXPECT_THAT(refusalOf([&] { policyOf(mangled(policy, random)); }), isClear);
    std::string once;
    EXPECT_THAT(refusalOf([&] { once = rewritten(mangled(std::string(kFull), random)); }), isClear);
    EXPECT_EQ(once.empty() ? "" : rewritten(once), once);
  }
}

}  // namespace
}  // namespace cohort
