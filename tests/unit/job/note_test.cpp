#include "job/note.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "job/variants.hpp"

namespace cohort {
namespace {

TEST(JobNote, IsReadable) {
  EXPECT_EQ(withNote("", {.flavors = abbreviateFlavors({{"cpu", "a100"}, {"gres/gpu", "a100"}})}),
            "cohort/1 flavors=a100");
  EXPECT_EQ(withNote("", {.preemptions = 1, .preemptedBy = 412, .preemptedFor = "vision"}),
            "cohort/1 preempted=1 by=412 for=vision");
}

TEST(JobNote, SurvivesWritingWhateverTheNames) {
  const JobNote note{.queue = "a queue",
                     .flavors = {{"cpu", "a b,c=d%20"}, {"gres/gpu:a100", "x\ncohort/1 by=1"}},
                     .priority = -7,
                     .topology = TopologyRequest{Mode::Required, "example.org/rack", 2, "level0"},
                     .neverBorrows = true,
                     .wasRequeueable = true,
                     .preemptions = 3,
                     .firstSubmitTime = 1735000000,
                     .preemptedBy = 412,
                     .preemptedFor = "team|one",
                     .preemptionCause = "InCohortReclamation",
                     .preemptionTime = 1735000900,
                     .slurmSegment = 4,
                     .minNodes = 2,
                     .cpus = {32, 32, 32, 16, 32}};
  EXPECT_EQ(readNote(withNote("", note)), note);
  EXPECT_EQ(withNote("", note).find_first_of("\n|"), std::string::npos);
}

TEST(JobNote, KeepsTheTextOfOthers) {
  const std::string comment = withNote("priority=1 by the admin", {.priority = 5});
  EXPECT_EQ(withNote(comment, {.priority = 6}), "priority=1 by the admin cohort/1 priority=6");
  EXPECT_EQ(withNote(comment, {}), "priority=1 by the admin");
  EXPECT_EQ(readNote("priority=1 by the admin"), JobNote{});
}

TEST(JobNote, KeepsWhatOthersAppend) {
  for (const std::string text : {"\n12/29/26 burst_buffer/lua: data_in: by=7", " see by=7", " ticket=12",
                                 "\nstaging: cohort/1 borrow=never"}) {
    const std::string comment = withNote("", {.priority = 5}) + text;
    EXPECT_EQ(readNote(comment), JobNote{.priority = 5}) << text;
    EXPECT_EQ(withNote(comment, {.priority = 6}), "cohort/1 priority=6" + text);
    EXPECT_EQ(withNote(comment, {}), text.substr(1));
    EXPECT_EQ(withNote("urgent " + comment, {}), "urgent" + text);
  }
}

TEST(JobNote, KeepsAllThatTheReleaseWrote) {
  std::ifstream file(COHORT_SOURCE_DIR "/tests/data/77b3efe/notes.txt");
  std::vector<JobNote> notes;
  for (std::string comment; std::getline(file, comment);) {
    EXPECT_EQ(withNote("", notes.emplace_back(readNote(comment))), comment);
  }
  ASSERT_EQ(notes.size(), 5);
  EXPECT_EQ(notes[0].topology, (TopologyRequest{Mode::Required, "rack", 2, "level0"}));
  EXPECT_EQ(notes[2].preemptedBy, 4);
}

TEST(JobNote, SkipsWhatItCannotRead) {
  EXPECT_EQ(readNote("cohort/1 later=1 by=x queued=99999999999999999999 = priority=2"),
            JobNote{.priority = 2});
}

TEST(Variants, TakeTheNoteAndTheDefaults) {
  const JobDefaults defaults{.queueTopology = {{"vision", {Mode::Required, "rack"}}}};
  const JobNote note = readNote("cohort/1 flavors=a100 priority=10 queued=100 preempted=2");
  Job job{.variants = {variantIn("vision", {}, 3, note, defaults)}, .submitTime = 900, .running = true};
  job.holdings = {{.resources = {{"memory", 1}}}};
  applyNote(note, job);
  EXPECT_EQ(job.variant().priority, 7);
  EXPECT_EQ(job.submitTime, 100);
  EXPECT_EQ(job.preemptions, 2);
  EXPECT_EQ(job.variant().topology.level, "rack");
  EXPECT_EQ(job.flavors, (std::map<std::string, std::string>{{"cpu", "a100"}, {"memory", "a100"}}));
}

TEST(Variants, CountSegmentsInNodes) {
  const Variant variant =
      variantIn("vision", {.tasks = 32, .minNodes = 4}, 0, readNote("cohort/1 segment=2@rack"), {});
  EXPECT_EQ(variant.shape.tasks, 4);
  EXPECT_EQ(variant.topology, (TopologyRequest{Mode::Unconstrained, "", 2, "rack"}));
}

}  // namespace
}  // namespace cohort
