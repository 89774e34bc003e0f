#include "cli/trace/trace.hpp"

#include <gtest/gtest.h>

namespace cohort {
namespace {

const std::string kHeader = "JobID|Partition|Submit|Elapsed|Timelimit|NNodes|ReqTRES|State\n";
const std::string kRow =
    "7|vision|2026-03-02T09:00:00|01:00:05|1-00:00:00|2|cpu=8,gres/gpu=16,mem=2G|COMPLETED\n";

Trace parse(const std::string& text) { return parseTrace({"trace", text}); }

std::string errorOf(const std::string& text) {
  try {
    parse(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

void expectTheRow(const std::string& text) {
  SCOPED_TRACE(text);
  const Trace trace = parse(text);
  ASSERT_EQ(trace.jobs.size(), 1U);
  const TraceJob& job = trace.jobs[0];
  EXPECT_EQ(job.id, "7");
  EXPECT_EQ(job.owners[0], "vision");
  EXPECT_EQ(job.runTime, 3605);
  EXPECT_EQ(job.timeLimit, 86400);
  EXPECT_EQ(
      job.shape,
      (Shape{.tasks = 2, .perTask = {{"cpu", 4}, {"gres/gpu", 8}, {"memory", 1024}}, .maxTasksPerNode = 1}));
}

TEST(Sacct, ReadsAJob) { expectTheRow(kHeader + kRow); }

TEST(Sacct, FindsColumnsByNameWhateverTheirOrderAndForm) {
  expectTheRow(
      "timelimitraw|AllocTRES|End|Start|Submit|JobIDRaw|Partition|\n"
      "1440|billing=8,cpu=8,gres/gpu:a100=16,mem=2048M,node=2|4605|1000|900|7|vision|\n");
}

TEST(Sacct, ReadsWhatASpreadsheetSaves) {
  expectTheRow(
      "March jobs,,\r\n\r\nJob ID,Partition,Submit,Elapsed,Timelimit,NNodes,ReqTRES\r\n"
      "7, vision ,2026-03-02 09:00,1:00:05,24:00:00,2.0,\"cpu=8,gres/gpu=16,mem=2G\"\r\n,,,,,,\r\n");
}

TEST(Sacct, SkipsStepsAndJobsThatNeverRan) {
  const std::string others =
      "7.batch||2026-03-02T09:00:00|01:00:05||1||COMPLETED\n"
      "7.0||2026-03-02T09:00:00|01:00:05||2||COMPLETED\n"
      "8|vision|2026-03-02T08:00:00|00:00:00|01:00:00|1|cpu=1|CANCELLED by 1000\n"
      "9_[1-4]|vision,speech|2026-03-02T08:00:00|00:00:00|01:00:00|1|cpu=1|PENDING\n";
  expectTheRow(kHeader + kRow + others);
  EXPECT_EQ(parse(kHeader + kRow + others).skipped, 2);
}

TEST(Sacct, CountsAJobOnceInOverlappingExports) { expectTheRow(kHeader + kRow + kHeader + kRow); }

TEST(Sacct, KeepsTheFirstSubmissionAndTheLastRunOfARequeuedJob) {
  const Trace trace = parse(
      "JobID|Submit|ElapsedRaw|NCPUS|State\n"
      "2|110|5|1|COMPLETED\n1|100|30|1|REQUEUED\n1|130|60|1|COMPLETED\n");
  ASSERT_EQ(trace.jobs.size(), 2U);
  EXPECT_EQ(trace.jobs[0].id, "1");
  EXPECT_EQ(trace.jobs[0].runTime, 60);
  EXPECT_EQ(trace.jobs[1].submit, 10);
}

TEST(Sacct, TakesTheDelimiterWithinAConstraint) {
  const Trace trace = parse("JobID|Constraints|Submit|ElapsedRaw|NCPUS\n1|a100|h100|0|5|1\n");
  EXPECT_EQ(trace.jobs[0].constraint, "a100|h100");
}

TEST(Sacct, TakesWhateverUsersTypedAsAName) {
  for (const std::string name :
       {"\"big\" run", "\"", "a|b", "|||", "two\nlines", "8|x|\nnine|y", "#1", "JobID|Submit", "\xff\r"}) {
    const std::string rest = kRow.substr(2, kRow.size() - 3);
    const std::string columns = kHeader.substr(6, kHeader.size() - 7);
    expectTheRow("JobID|JobName|" + columns + "\n7|" + name + "|" + rest + "\n");
    expectTheRow("JobID|" + columns + "|JobName\n7|" + rest + "|" + name + "\n");
  }
}

TEST(Sacct, TakesAllocGresAsTheJobsTotalAndReqGresForEachNode) {
  const Trace trace =
      parse("JobID|Submit|ElapsedRaw|NNodes|NCPUS|AllocGRES|ReqGRES\n1|0|5|2|8|gpu:4|\n2|0|5|2|8||gpu:4\n");
  EXPECT_EQ(amountOf(trace.jobs[0].shape.perTask, kGpu), 2);
  EXPECT_EQ(amountOf(trace.jobs[1].shape.perTask, kGpu), 4);
}

TEST(Sacct, HonoursTimeZones) {
  const Trace trace =
      parse("JobID|Submit|ElapsedRaw|NCPUS\n1|2026-03-02T10:00:00+01:00|5|1\n2|2026-03-02T09:00:07.5Z|5|1\n");
  EXPECT_EQ(trace.jobs[1].submit, 7);
}

TEST(Sacct, BindsAJobOnlyToTheTypeThatItAskedFor) {
  const Trace trace = parse(
      "JobID|Submit|ElapsedRaw|ReqTRES|AllocTRES\n"
      "1|0|5|gres/gpu=1|gres/gpu:a100=1,gres/gpu=1\n2|0|5|gres/gpu:a100=1|gres/gpu:a100=1,gres/gpu=1\n");
  EXPECT_EQ(amountOf(trace.jobs[0].shape.perTask, "gres/gpu:a100"), 0);
  EXPECT_EQ(amountOf(trace.jobs[1].shape.perTask, "gres/gpu:a100"), 1);
}

TEST(Sacct, NamesTheLineAndCauseOfAFault) {
  const std::string header = "JobID|Submit|Elapsed|NCPUS\n";
  EXPECT_EQ(errorOf(header + "\n1|01/02/2026 09:00:00|00:01|1\n"),
            "trace:3: Submit is '01/02/2026 09:00:00'; expected a time such as 2026-05-01T09:30:00, with the "
            "year first");
  EXPECT_TRUE(errorOf(header + "1|46083.016|00:01|1\n").starts_with("trace:2: Submit is '46083.016'"));
  EXPECT_EQ(errorOf(header + "1|0|90|1\n"),
            "trace:2: Elapsed is '90'; expected a duration such as 1-02:30:00");
  EXPECT_EQ(errorOf(header + "1|0|00:01|-4\n"), "trace:2: NCPUS is '-4'; expected a whole number");
  EXPECT_EQ(errorOf(header + "1|0\n"), "trace:2: the row has 2 fields and the header 4");
}

TEST(Trace, SaysWhatAForeignFileIs) {
  EXPECT_TRUE(errorOf("JobID    Partition\n-------- ---------\n").ends_with("use sacct -P"));
  EXPECT_TRUE(errorOf("JobID|Elapsed|NCPUS\n").starts_with("trace:1: the header lacks Submit"));
  EXPECT_TRUE(errorOf(kRow).starts_with("trace:1: expected the output of sacct -P, with a header"));
  EXPECT_TRUE(errorOf("\x1f\x8b").starts_with("trace:1: the file is compressed"));
  EXPECT_EQ(errorOf(kHeader), "trace:1: no job ran; rows whose id has a point are steps, and do not count");
  EXPECT_EQ(errorOf(" \n"), "trace:1: the file is empty");
}

TEST(Swf, ReadsJobsAndSkipsThoseThatNeverRan) {
  const Trace trace = parse(
      "; Computer: an example\n"
      "  1  50  0  -1  -1 -1 -1  4 600 -1 5 3 2 -1  1  1 -1 -1\n"
      "  2  60 10 100  16 -1 -1  8 600 -1 1 3 2 -1  4  1 -1 -1\n"
      "  3  75  0  20  -1 -1 -1  2  -1 -1 0 3 2 -1 -1 -1 -1 -1 {1,2} short 1:ppn=2\n");
  ASSERT_EQ(trace.jobs.size(), 2U);
  EXPECT_EQ(trace.skipped, 1);
  EXPECT_EQ(trace.jobs[0].shape, (Shape{.tasks = 16, .perTask = {{"cpu", 1}}}));
  EXPECT_EQ(trace.jobs[0].timeLimit, 600);
  EXPECT_EQ(trace.jobs[0].owners, (decltype(TraceJob::owners){"1", "4", "", "", "2", "3"}));
  EXPECT_EQ(trace.jobs[1].submit, 15);
  EXPECT_EQ(trace.jobs[1].shape.tasks, 2);
  EXPECT_EQ(trace.jobs[1].timeLimit, kNever);
  EXPECT_EQ(trace.jobs[1].owners[1], "short");
}

TEST(Swf, NamesAShortLine) {
  EXPECT_EQ(errorOf(";\n1 0 0 5\n"), "trace:2: the line has 4 fields; SWF has 18");
}

TEST(ShapeOfTotals, KeepsAnUnevenNumberOfGpus) {
  EXPECT_EQ(
      shapeOfTotals({{"cpu", 4}, {"gres/gpu", 13}}, 2),
      (Shape{
          .tasks = 13, .perTask = {{"gres/gpu", 1}}, .perNode = {{"cpu", 2}}, .minNodes = 2, .maxNodes = 2}));
}

}  // namespace
}  // namespace cohort
