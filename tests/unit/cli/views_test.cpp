// status, jobs, why and diff where nodes are away, policies change, and queues are no partitions.
#include "cli/output/words.hpp"
#include "tests/unit/cli/two_teams.hpp"

namespace cohort {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Views = TwoTeams;

TEST_F(Views, StatusLeavesOutIdleQueuesAndDeepOnes) {
  addJob(1, "speech", "n1");
  EXPECT_EQ(run("-n --active -o Name"), "all\n speech\n");
  EXPECT_EQ(run("-n --depth 1 -o Name"), "all\n");
}

TEST_F(Views, StatusTellsDrainedQuotaFromIdle) {
  secondNode = "drain";
  EXPECT_EQ(run("-nP -o Name,Drained"), "all|8\nspeech|4\nvision|4\n");
  addJob(1, "vision", "n1");
  EXPECT_EQ(run("-nP -o Name,Drained"), "all|8\nspeech|8\nvision|0\n");
  EXPECT_THAT(run("-nP -p speech -o Use"),
              AllOf(HasSubstr(std::string(glyphs().drained)), Not(HasSubstr(std::string(glyphs().idle)))));
  EXPECT_THAT(run(""), HasSubstr("Out of service: 8 gres/gpu of a100, on n2."));
}

TEST_F(Views, StatusListsTheLoansInForce) {
  policy += loan(2, "1970-01-01T00:00:00Z", "1970-01-02T00:00:00Z");
  EXPECT_THAT(run(""), HasSubstr("Loan rush: vision has gres/gpu=2 of a100 from speech until 1970-01-0"));
}

TEST_F(Views, StatusShowsBothQuotasWhenHardwareIsLost) {
  policy += settingsOf("quotaFollowsCapacity: true");
  secondNode = "down";
  EXPECT_THAT(run("-nP -p vision"), HasSubstr("vision|a100|gres/gpu|4|8|0|"));
}

TEST_F(Views, ShowWhatQueuesAndUsersHaveUsedLately) {
  policy = a100() + owner("vision", 8, ", admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}") +
           settingsOf("usageHalfLife: '1:00:00'") +
           "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, admissionFairSharing: "
           "{usageHalfLifeTime: 1h}}";
  moreState = R"(, "history": {"queues": {"vision": 500}, "users": {"vision": {"ann": {"gres/gpu": 6}}}})";
  addJob(1, "vision", "", R"(, "user": "ann")");
  addJob(2, "vision", "", R"(, "user": "bob")");
  EXPECT_EQ(run("-nP -p vision -o History"), "500\n");
  EXPECT_EQ(run("jobs -nP -o User"), "bob\nann\n");
  EXPECT_THAT(run("why 1"), HasSubstr("ann has used 6 gres/gpu on average"));
}

TEST_F(Views, KnowQueuesByAccount) {
  policy += settingsOf("queueBy: Account");
  moreState = R"(, "accountParents": {"eyes": "vision", "ears": "speech"})";
  addJob(1, "gpu", "n1", R"(, "account": "eyes", "user": "ann")");
  EXPECT_EQ(run("-nP -o Name,Used,Run"), "all|8|1\nspeech|0|0\nvision|8|1\n");
  EXPECT_EQ(run("-nP -A ears -o Name"), "speech\n");
  EXPECT_EQ(run("-nP -p gpu -o Name"), "vision\n");
  addJob(2, "gpu", "n2", R"(, "account": "eyes", "user": "ann")");
  addJob(3, "gpu", "", R"(, "account": "eyes", "user": "bob")");
  EXPECT_EQ(run("jobs -nP -p vision -u bob -o JobID,Partition,Queue,Position"), "3|gpu|vision|1\n");
  EXPECT_THAT(run("why 3"),
              AllOf(HasSubstr("Job 3 of vision"), HasSubstr("vision has a quota of 8 and uses 16")));
}

TEST_F(Views, WhyNamesDrainedNodesOnlyWhereTheyWouldHelp) {
  secondNode = "drain";
  addJob(1, "vision", "n1");
  addJob(2, "speech");
  addJob(3, "speech", "", R"(, "allowedNodes": "n1")");
  EXPECT_THAT(run("why 2"),
              HasSubstr("Drained    n2\n             With these nodes back, the job could start now."));
  EXPECT_THAT(run("why 3"), Not(HasSubstr("n2")));
}

TEST_F(Views, WhyNamesReservedNodes) {
  addJob(1, "vision", "n1");
  addJob(2, "speech", "", R"(, "allowedNodes": "n1", "awaitsReservedNodes": true)");
  EXPECT_THAT(run("why 2"), HasSubstr("Reserved   n2\n"));
}

TEST_F(Views, WhyAnswersForTheJobsThatAreThere) {
  addJob(1, "vision", "n1");
  const Printed printed = attempt("why 99 1");
  EXPECT_EQ(printed.status, 1);
  EXPECT_THAT(printed.out, HasSubstr("Job 1 of vision"));
  EXPECT_THAT(printed.errors, HasSubstr("there is no job '99'"));
}

TEST_F(Views, DiffShowsWhoBecomesABorrowerAndWhatFollows) {
  addJob(1, "vision", "n1");
  addJob(2, "speech", "n2");
  addJob(3, "speech");
  const std::string changed =
      a100() + owner("vision", 0) + owner("speech", 16, ", queueingStrategy: StrictFIFO");
  EXPECT_EQ(run("diff " + file("new.yaml", changed)),
            "change   ClusterQueue speech: queueingStrategy from unset to StrictFIFO\n"
            "NAME   FLAVOR RESOURCE   QUOTA USED BORROWED\n"
            "speech a100   gres/gpu 8 -> 16    8        0\n"
            "vision a100   gres/gpu  8 -> 0    8   0 -> 8\n\n"
            "borrow   vision becomes a borrower of 8 gres/gpu of a100\n"
            "at risk  job 1 (vision)\n"
            "start    job 3 (speech) on n1, flavor a100\n"
            "  preempt  job 1 (vision): InCohortReclamation\n"
            "The change would start 1 job, preempt 1, put 1 at risk and hold back 0.\n");
}

TEST_F(Views, DiffIgnoresOrderAndComments) {
  EXPECT_EQ(run("diff " + file("new.yaml", "# New.\n" + owner("speech", 8) + owner("vision", 8) + a100())),
            "The two policies are the same.\n");
}

TEST_F(Views, DiffNamesAJobThatLosesItsQueue) {
  addJob(1, "speech");
  EXPECT_THAT(
      run("diff " + file("new.yaml", a100() + owner("vision", 8))),
      AllOf(HasSubstr("remove   ClusterQueue speech"), HasSubstr("wait     job 1 (speech) CohortNoQueue")));
}

TEST_F(Views, DiffShowsAllThatEnforcingAnObservedPolicyDoes) {
  addJob(1, "vision", "n1");
  addJob(2, "vision", "n2");
  addJob(3, "speech");
  const std::string enforced = file("new.yaml", policy);
  policy += settingsOf("mode: Observe");
  EXPECT_THAT(run("diff " + enforced), HasSubstr("would start 1 job, preempt 1,"));
}

}  // namespace
}  // namespace cohort
