#include "base/input.hpp"
#include "cli/report/periods.hpp"
#include "tests/unit/cli/two_teams.hpp"

namespace cohort {
namespace {

using testing::HasSubstr;

constexpr Time kMidnight = 1'767'225'600;  // 2026-01-01, in UTC.

class Report : public TwoTeams {
 protected:
  // A run of 8 GPUs. Times are in hours from midnight.
  void ran(int id, const std::string& team, const std::string& user, Time submit, Time start, Time end,
           const std::string& state = "COMPLETED", const std::string& note = "") {
    trace +=
        fmt::format("{}|{}|lab|{}|{}|{}|{}|cpu=1,gres/gpu=8,node=1|n1|{}|{}\n", id, team, user,
                    kMidnight + 3600 * submit, kMidnight + 3600 * start, kMidnight + 3600 * end, state, note);
  }

  void playExample() {
    ran(1, "vision", "ann", 0, 0, 10);
    ran(2, "vision", "bob", 0, 0, 4, "PREEMPTED");
    ran(3, "speech", "cat", 4, 4, 6);
  }

  std::string report(const std::string& options, Time from = 0, Time until = 10) {
    return run(fmt::format("report --trace {} --start {} --end {} {}", file("t", trace),
                           kMidnight + 3600 * from, kMidnight + 3600 * until, options));
  }

  std::string hours(const std::string& options = "", Time from = 0, Time until = 10) {
    return report("-nP -o Name,Quota,Own,Borrowed,Lent,Lost,Victims " + options, from, until);
  }

  std::string trace = "JobID|Partition|Account|User|Submit|Start|End|AllocTRES|NodeList|State|AdminComment\n";
};

TEST_F(Report, AddsUpOwnBorrowedLentAndLostHours) {
  playExample();
  EXPECT_EQ(hours(), "speech|80|16|0|32|0|0\nvision|80|80|32|0|32|1\n");
  EXPECT_THAT(report("--json"),
              testing::AllOf(HasSubstr(R"("lentHours": 32)"), HasSubstr(R"("flavor": "a100")")));
}

TEST_F(Report, CutsRunsToThePeriod) {
  playExample();
  EXPECT_EQ(hours("", 1, 3), "speech|16|0|0|16|0|0\nvision|16|16|16|0|16|0\n");
  EXPECT_EQ(hours("", 3, 5), "speech|16|8|0|8|0|0\nvision|16|16|8|0|8|1\n");
}

TEST_F(Report, SharesAQueuesHoursAmongItsUsersByTheirUse) {
  playExample();
  EXPECT_EQ(hours("--by User"), "ann||64|16||0|0\nbob||16|16||32|1\ncat||16|0||0|0\n");
  EXPECT_EQ(hours("--by account"), "lab||96|32||32|1\n");
  EXPECT_EQ(hours("--by Cohort"), "all|160|96|32|32|32|1\n");
}

TEST_F(Report, FollowsALoan) {
  playExample();
  policy += loan(8, "2026-01-01T00:00:00Z", "2026-01-01T02:00:00Z");
  EXPECT_EQ(hours(), "speech|64|16|0|16|0|0\nvision|96|96|16|0|32|1\n");
}

TEST_F(Report, TellsAPreemptionFromAnotherRequeueByTheNote) {
  const std::string note =
      fmt::format("cohort/1 flavors=a100 preempted=1 at={} held=[gres/gpu=8]", kMidnight + 3600);
  ran(1, "vision", "ann", 0, 0, 1, "REQUEUED", note);
  ran(1, "vision", "ann", 1, 2, 5, "REQUEUED", note);
  EXPECT_THAT(hours(), HasSubstr("vision|80|32|0|0|8|1\n"));
}

TEST_F(Report, CountsARunOnceInOverlappingExports) {
  playExample();
  const std::string once = hours();
  trace += trace;
  EXPECT_EQ(hours(), once);
}

TEST_F(Report, OwesAJobOnlyTheWaitWithinItsQuota) {
  ran(1, "speech", "cat", 0, 0, 3);
  ran(2, "speech", "cat", 0, 4, 5);
  EXPECT_THAT(report("-nP -o Name,Wait,P95,Owed"), HasSubstr("speech|7200|14400|3600\n"));
}

TEST_F(Report, SplitsARunAmongDays) {
  ran(1, "vision", "ann", 0, 0, 72);
  const Time day = startOf(Period::Day, kMidnight, 1);
  EXPECT_THAT(report("-nP --period Day -o Period,Name,Own", 0, 72),
              HasSubstr(labelOf(Period::Day, day) + "|vision|192\n"));
}

TEST_F(Report, KeepsUsersTextFromSpreadsheetsAndPages) {
  ran(1, "vision", "=SUM(1,2)", 0, 0, 1);
  ran(2, "vision", "</script>", 1, 1, 2);
  EXPECT_THAT(report("--by User --csv"), HasSubstr("\n\"'=SUM(1,2)\",a100,gres/gpu,,8,0,"));
  const std::string page = file("page.html", "");
  report("--by User --html " + page + " --chart-js " + file("chart.js", "let chart;"));
  EXPECT_THAT(readInput(page, SIZE_MAX).text, HasSubstr(R"("name":"\u003c/script>")"));
}

TEST_F(Report, SaysWhatItLeavesOut) {
  EXPECT_THAT(report("--json"), HasSubstr("the export has no run; rows whose id has a point are steps"));
  ran(1, "debug", "ann", 0, 0, 1);
  EXPECT_THAT(report("--json"),
              HasSubstr("runs without a queue are left out, such as one in the partition 'debug'"));
}

TEST_F(Report, NamesWhatAnExportLacks) {
  trace = "JobID|Partition|Submit|Elapsed|AllocTRES\n";
  EXPECT_THAT(hours(), HasSubstr("t:1: the header lacks Start; use sacct -a -X -D -P"));
}

}  // namespace
}  // namespace cohort
