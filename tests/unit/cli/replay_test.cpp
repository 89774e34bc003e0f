#include <gtest/gtest.h>

#include <sstream>

#include "cli/simulate/documents.hpp"
#include "cli/simulate/fit_to_nodes.hpp"
#include "cli/simulate/tables.hpp"

namespace cohort {
namespace {

// Two nodes of 8 GPUs, and two teams that own 8 each.
class ReplayTest : public testing::Test {
 protected:
  ReplayTest() {
    policy.flavors = {{.name = "any"}};
    for (const char* name : {"a", "b"}) {
      ClusterQueue queue{{.name = name, .parent = "all"}};
      queue.resourceGroups = {{{"gres/gpu"}, {{"any", {{.resource = "gres/gpu", .nominal = 8}}}}}};
      queue.reclaimWithinCohort = Preempts::Any;
      policy.queues.push_back(queue);
      nodes.push_back({.name = std::string("n") + name, .resources = {{"cpu", 8}, {"gres/gpu", 8}}});
    }
  }

  // Each run as "JOB:START-END", with "!" if it was preempted.
  std::string play(const std::string& rows) {
    trace = parseTrace({"trace", "JobID|Partition|Submit|ElapsedRaw|TimelimitRaw|NNodes|ReqTRES\n" + rows});
    const State state{.nodes = nodes};
    fitToNodes(trace, state);
    replayed = replay(trace, policy, {}, state, options);
    summary = summarise(trace, nodes, replayed);
    std::ostringstream text;
    for (const auto& run : replayed.runs) {
      text << trace.jobs[run.job].id << ':' << run.start << '-' << run.end << (run.preempted ? "! " : " ");
    }
    return text.str();
  }

  Policy policy;
  std::vector<Node> nodes;
  ReplayOptions options;
  Trace trace;
  Replayed replayed;
  Summary summary;
};

constexpr const char* kBorrowerThenOwner = "1|a|0|1000||2|gres/gpu=16\n2|b|250|50||1|gres/gpu=8\n";

TEST_F(ReplayTest, AVictimStartsFromScratchAfterTheRequeueDelay) {
  EXPECT_EQ(play(kBorrowerThenOwner), "1:0-250! 2:250-300 1:370-1370 ");
  EXPECT_EQ(summary.overall.preemptions, 1);
  EXPECT_DOUBLE_EQ(summary.overall.lostHours, 16 * 250 / 3600.0);
  EXPECT_DOUBLE_EQ(summary.overall.usefulHours, (16 * 1000 + 8 * 50) / 3600.0);
  EXPECT_DOUBLE_EQ(summary.overall.delay.mean, 185);
  EXPECT_EQ(summary.overall.delay.p99, 370);
  EXPECT_EQ(summary.queues[1].reclaim.count, 1);
  EXPECT_NEAR(summary.overall.utilisation.value_or(0), 1, 1e-9);
  EXPECT_NEAR(summary.queues[0].utilisation.value_or(0), 2, 1e-9);
  EXPECT_DOUBLE_EQ(summary.overall.domainsPerJob[0], 1.5);
}

TEST_F(ReplayTest, AVictimGoesOnFromItsLastCheckpoint) {
  options.checkpointInterval = 100;
  options.requeueDelay = 0;
  EXPECT_EQ(play(kBorrowerThenOwner), "1:0-250! 2:250-300 1:300-1100 ");
  EXPECT_DOUBLE_EQ(summary.overall.lostHours, 16 * 50 / 3600.0);
}

TEST_F(ReplayTest, AJobEndsAtItsTimeLimit) { EXPECT_EQ(play("1|a|0|1000|2|1|gres/gpu=1\n"), "1:0-120 "); }

TEST_F(ReplayTest, AnAwaitedVictimRunsToItsEnd) {
  policy.settings.reclaimPatience = 60;
  EXPECT_EQ(play("1|a|0|280|5|2|gres/gpu=16\n2|b|250|50||1|gres/gpu=8\n"), "1:0-280 2:280-330 ");
  EXPECT_EQ(summary.overall.preemptions, 0);
  EXPECT_DOUBLE_EQ(summary.overall.reclaim.mean, 30);
}

TEST_F(ReplayTest, WaitingBehindTheOwnQueueIsNoTimeToReclaim) {
  EXPECT_EQ(play("1|b|0|100||1|gres/gpu=4\n2|a|1|900||1|gres/gpu=8\n3|a|2|900||1|gres/gpu=4\n"
                 "4|b|10|5||1|gres/gpu=8\n"),
            "1:0-100 2:1-901 3:2-100! 4:100-105 3:220-1120 ");
  EXPECT_EQ(summary.overall.reclaim.count, 1);
  EXPECT_EQ(summary.overall.reclaim.most, 0);
}

TEST_F(ReplayTest, AJobWithoutAQueueTakesRoomAndIsNoVictim) {
  EXPECT_EQ(play("1|other|0|100||2|gres/gpu=16\n2|a|10|5||1|gres/gpu=8\n"), "1:0-100 2:100-105 ");
}

TEST_F(ReplayTest, AnOwnerThatWaitsOverFiveMinutesIsDenied) {
  policy.queues[1].reclaimWithinCohort = Preempts::Never;
  // Job 2 fits b's quota for 900 s, and job 3 does not once it is the oldest. Job 5 waits only for 300 s.
  play(
      "1|a|0|1000||2|gres/gpu=16\n2|b|100|400||1|gres/gpu=8\n3|b|200|50||2|gres/gpu=16\n"
      "4|a|5000|400||2|gres/gpu=16\n5|b|5100|50||1|gres/gpu=8\n");
  EXPECT_EQ(summary.overall.denials.count, 1);
  EXPECT_EQ(summary.queues[1].denials.most, 900);
}

TEST_F(ReplayTest, AJobThatCanNeverRunIsReportedAndBlocksNobody) {
  policy.queues[0].strictFifo = true;
  EXPECT_EQ(play("1|a|0|100||3|gres/gpu=24\n2|a|10|5||1|gres/gpu=8,mem=4G\n"), "2:10-15 ");
  ASSERT_EQ(replayed.stuck.size(), 1U);
  EXPECT_TRUE(replayed.stuck[0].reason.starts_with("CohortQuota: "));
  EXPECT_EQ(summary.overall.jobs, 2);
  EXPECT_EQ(summary.overall.stuck, 1);
}

TEST_F(ReplayTest, TheLogHasALineForEachRun) {
  play("7|a|1000|55||2|gres/gpu=16\n8_1|a|1010|5||1|gres/gpu=1\n");
  std::ostringstream log;
  writeRunLog(log, trace, nodes, replayed, "");
  EXPECT_EQ(log.str(), R"({"job":7,"submit":0,"start":0,"end":55,"preempted":false,"gpus":{"na":8,"nb":8}}
{"job":"8_1","submit":10,"start":55,"end":60,"preempted":false,"gpus":{"na":1}}
)");
}

TEST_F(ReplayTest, NamesStayTextInThePageAndOnTheTerminal) {
  play("1|</script><b>\x1b[2J@CHART_JS@\xff|0|5||1|gres/gpu=1\n");
  const std::string page = simulationPage(trace, "<!--", {&summary, 1}, "let chart;");
  EXPECT_EQ(page.find("<b>"), std::string::npos);
  EXPECT_EQ(page.find("<!--"), std::string::npos);
  EXPECT_NE(page.find("<script>let chart;</script>"), std::string::npos);
  EXPECT_EQ(simulationText(trace, {&summary, 1}).find('\x1b'), std::string::npos);
}

}  // namespace
}  // namespace cohort
