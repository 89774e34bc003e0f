// scohort's commands on state files, as a user types them.
#include <gmock/gmock.h>

#include "cli/jobs/job_info.hpp"
#include "cli/live/cluster.hpp"
#include "tests/unit/cli/run_scohort.hpp"
#include "tests/unit/conf/policies.hpp"
#include "tests/unit/topology/scratch.hpp"

namespace cohort {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string team(const std::string& name, const std::string& more = "") {
  return manifest("ClusterQueue", name, "cohortName: all, " + quota("nominalQuota: 8") + more);
}

// vision runs on both nodes. Its third job is older than speech's, which may not reclaim.
constexpr const char* kState = R"({"now": 1000,
 "nodes": [{"name": "n1", "features": ["a100"], "resources": {"gres/gpu": 8}},
           {"name": "n2", "features": ["a100"], "resources": {"gres/gpu": 8}}],
 "jobs": [{"id": 1, "partition": "vision", "state": "running", "perTask": {"gres/gpu": 8}, "nodes": {"n1": 1},
           "startTime": 100, "timeLimit": 1500},
          {"id": 2, "partition": "vision", "state": "running", "perTask": {"gres/gpu": 8}, "nodes": {"n2": 1},
           "startTime": 200, "timeLimit": 9000},
          {"id": 3, "partition": "vision", "state": "pending", "perTask": {"gres/gpu": 8}, "submitTime": 300},
          {"id": 4, "partition": "speech", "state": "pending", "perTask": {"gres/gpu": 6}, "submitTime": 400,
           "timeLimit": 60},
          {"id": 5, "partition": "speech", "state": "pending", "perTask": {"gres/gpu": 8}, "tasks": 3,
           "submitTime": 500}]})";

constexpr const char* kReclaims = ", preemption: {reclaimWithinCohort: Any}";

class Scohort : public testing::Test {
 protected:
  std::string run(const std::string& line, const std::string& more = "") {
    const std::string policy = scratch_.write("p.yaml", a100() + team("vision") + team("speech", more));
    const std::string source =
        line.starts_with("check") ? "--offline" : "--state=" + scratch_.write("s.json", state).string();
    return runScohort(line + " --policy=" + policy + " " + source).text();
  }

  std::string state = kState;

 private:
  Scratch scratch_;
};

TEST_F(Scohort, ShowsTheStatusByDefault) {
  EXPECT_EQ(run(""),
            "NAME    FLAVOR RESOURCE QUOTA USED BORROWED LENT SHARE RUN WAIT\n"
            "all     a100   gres/gpu    16   16        0    0     0   2    3\n"
            " speech a100   gres/gpu     8    0        0    8     0   0    2\n"
            " vision a100   gres/gpu     8   16        8    0   500   2    1\n");
}

TEST_F(Scohort, FormatsSortsAndFilters) {
  EXPECT_EQ(run("-hP -o name,used -S -Share,-Name"), "vision|16\nspeech|0\nall|16\n");
  EXPECT_EQ(run("-n -p speech -o Name%4,Kind"), "spe+ queue\n");
  EXPECT_EQ(run("-n -p all -o Name"), "all\n speech\n vision\n");
  EXPECT_EQ(run("-nP -j 1 -o Name"), "vision\n");
  EXPECT_EQ(run("-nP -r cpu"), "");
  EXPECT_EQ(run("jobs -nP --borrowing -o JobID", kReclaims), "1\n2\n");
}

TEST_F(Scohort, ListsNoProtectedJobAsAtRisk) {
  state.insert(state.find(R"("startTime": 100)"), R"("neverBorrows": true, )");
  EXPECT_EQ(run("jobs -nP --borrowing -o JobID,Risk", kReclaims), "2|1\n");
  EXPECT_THAT(run("why 1", kReclaims), HasSubstr("no owner may preempt it"));
}

TEST_F(Scohort, NamesWhatIsMistyped) {
  EXPECT_THAT(run("stauts"), HasSubstr("did you mean 'status'?"));
  EXPECT_THAT(run("-o Quote"), HasSubstr("did you mean 'Quota'?"));
  EXPECT_THAT(run("-o Name%x"), HasSubstr("a width must be a number"));
  EXPECT_THAT(run("jobs -t done"), HasSubstr("not 'done'"));
  EXPECT_THAT(run("why 77"), HasSubstr("there is no job '77'"));
}

TEST_F(Scohort, PutsAnOwnerBeforeAnOlderBorrower) {
  EXPECT_EQ(run("jobs -nP -t pd -o JobID,Order,Position"), "4|1|1\n3|2|1\n5||2\n");
}

TEST_F(Scohort, SaysWhyAJobWaits) {
  const std::string answer = run("why 4");
  for (const char* fact :
       {"short by 6", "speech has a quota of 8 and uses 0; it lends 8", "reclaimWithinCohort: Never",
        "vision holds 16 gres/gpu (8 borrowed) in jobs 1, 2", "(in 10:00) on n1"})
    EXPECT_THAT(answer, HasSubstr(fact));
  EXPECT_THAT(run("why 5"), HasSubstr("Never, unless"));
  EXPECT_THAT(run("why 2", kReclaims), HasSubstr("may be preempted"));
}

TEST_F(Scohort, PlansAReclaim) {
  EXPECT_THAT(
      run("plan", kReclaims),
      StartsWith(
          "start    job 4 (speech) on n2, flavor a100\n  preempt  job 2 (vision): InCohortReclamation\n"));
}

TEST_F(Scohort, PlansEachTaskOfAnArray) {
  const auto planFor = [&](const std::string& label) {
    state =
        R"({"nodes": [{"name": "n1", "features": ["a100"], "resources": {"gres/gpu": 8}}], "jobs": [{"id": 7,
      "partition": "vision", "state": "pending", "perTask": {"gres/gpu": 2}, "label": ")" +
        label + "\"}]}";
    return run("plan");
  };
  EXPECT_THAT(planFor("7_[1-9]"), HasSubstr("4 jobs to start, 0 to preempt, 1 left waiting"));
  EXPECT_THAT(planFor("7_[1-9%3]"), HasSubstr("3 jobs to start"));
  EXPECT_THAT(planFor("7_[1,5]"), HasSubstr("2 jobs to start, 0 to preempt, 0 left waiting"));
}

TEST_F(Scohort, ChecksAPolicy) {
  EXPECT_THAT(run("check", ", colour: red"), testing::EndsWith("p.yaml: 2 queues, 1 cohort, 1 flavor\n"));
  EXPECT_THAT(run("check", ", stopPolicy: Halt"),
              testing::ContainsRegex("^failed: .*p.yaml:8: 'stopPolicy' must"));
}

TEST(JobInfo, KnowsTheTasksOfAnArray) {
  const JobInfo remainder{12, "12_[1,4-10:3%2]"};
  EXPECT_EQ(remainder.tasks(), 4);
  for (const char* name : {"12", "12_1", "12_7"}) EXPECT_TRUE(remainder.isNamed(name)) << name;
  for (const char* name : {"1", "12_5", "12_x", "13_1", ""}) EXPECT_FALSE(remainder.isNamed(name)) << name;
  EXPECT_TRUE((JobInfo{13, "12+1"}.isNamed("12")));
  EXPECT_FALSE((JobInfo{12, "12+0"}.isNamed("12+1")));
}

TEST(LiveTexts, AreReadAsSlurmWritesThem) {
  EXPECT_EQ(live::parseTres("cpu=4,mem=1.50G,node=1,gres/gpu=2"),
            (Resources{{"cpu", 4}, {"memory", 1536}, {"gres/gpu", 2}}));
  EXPECT_EQ(live::parseDevices("gpu:a100:2(IDX:0,3),nic:no_consume:1,shard:8(S:0-1)"),
            (Resources{{"gres/gpu", 2}, {"gres/gpu:a100", 2}, {"gres/shard", 8}}));
}

}  // namespace
}  // namespace cohort
