// scohort simulate, from its files to its answer.
#include "base/input.hpp"
#include "tests/unit/cli/two_teams.hpp"

namespace cohort {
namespace {

using testing::HasSubstr;

class Simulate : public TwoTeams {
 protected:
  std::string simulate(const std::string& rows, const std::string& options = "") {
    return run("simulate " + options + " --trace " +
               file("t", "JobID|Partition|Account|Submit|Start|ElapsedRaw|AllocTRES\n" + rows));
  }

  std::string logOf(const std::string& rows) {
    const std::string log = file("log", "");
    simulate(rows, "--log " + log);
    return readInput(log, SIZE_MAX).text;
  }
};

TEST_F(Simulate, OpensWithWhatChangesAndWhoLoses) {
  const std::string text =
      simulate("1|vision||0|0|7200|gres/gpu=16,node=2\n2|speech||3600|7200|3600|gres/gpu=8,node=1\n");
  for (const char* fact :
       {"against what really happened", "Who waits longer: vision (0s to 2h00m)",
        "Who waits less: speech (1h00m to 0s)", "16 GPU-hours are lost to 1 preemption", "as recorded"})
    EXPECT_THAT(text, HasSubstr(fact));
  EXPECT_THAT(text, testing::ContainsRegex("speech +8 +0 +24 +0\nvision +24 +24 +0 +16\n"));
}

TEST_F(Simulate, KeepsJobsToTheirPartitionsNodes) {
  moreState = R"(, "partitions": {"vision": {"nodes": "n2"}})";
  EXPECT_THAT(logOf("1|vision||0|0|10|gres/gpu=8\n2|vision||0|0|10|gres/gpu=8\n"),
              HasSubstr(R"("start":10,"end":20,"preempted":false,"gpus":{"n2":8})"));
}

TEST_F(Simulate, FindsQueuesByAccount) {
  policy += settingsOf("queueBy: Account");
  moreState = R"(, "accountParents": {"ears": "speech"})";
  EXPECT_THAT(logOf("1|gpu|vision|0|0|100|gres/gpu=16,node=2\n2|gpu|ears|10|10|5|gres/gpu=8\n"),
              HasSubstr(R"("end":10,"preempted":true)"));
}

TEST_F(Simulate, RunsAJobThatTheseNodesCannotHoldAsRecorded) {
  EXPECT_THAT(logOf("1|vision||0|0|10|cpu=128,gres/gpu=8,gres/nic=1,mem=1T,node=1\n"),
              HasSubstr(R"("start":0,"end":10)"));
}

TEST_F(Simulate, FitsJobsWithRoundedMemoryWhereTheyFitted) {
  std::string rows;
  for (int job = 1; job <= 16; ++job)
    rows += fmt::format("{}|vision||0|0|10|cpu=8,gres/gpu=1,mem=62.87G,node=1\n", job);
  EXPECT_THAT(simulate(rows, "--json"), HasSubstr(R"("lastEnd": 10,)"));
}

TEST_F(Simulate, KeepsALongHeldJobOutOfTheUtilisation) {
  std::string rows = "1|vision||0|9000000|1|gres/gpu=1\n";
  for (int hour = 2500; hour < 2550; ++hour)
    rows += fmt::format("{0}|vision||{1}|{1}|3600|gres/gpu=8\n", hour, 3600 * hour);
  EXPECT_THAT(simulate(rows), testing::ContainsRegex("GPU utilisation +- +50.0%"));
}

}  // namespace
}  // namespace cohort
