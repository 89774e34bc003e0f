#include "plugin/engine/metrics.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <regex>

#include "base/input.hpp"
#include "tests/unit/topology/scratch.hpp"

namespace cohort {
namespace {

using testing::HasSubstr;

MemberReport queue(const std::string& name) {
  return {name, "all", true, 0, INFINITY, 1, 2, {{"a100", "memory", true, 4, 4, 4, 2, {}, 5}}};
}

std::string textOf(const Metrics& metrics, const std::string& name = "q") {
  return metrics.text(std::array{MemberReport{"all"}, queue(name)}, Policy{.settings = {.observeOnly = true}},
                      1234);
}

TEST(Metrics, GivesGaugesInBaseUnits) {
  const std::string text = textOf({});
  EXPECT_THAT(
      text,
      HasSubstr(
          R"(_resource_usage{cluster_queue="q",cohort="all",flavor="a100",resource="memory"} 5242880)"));
  EXPECT_THAT(text, HasSubstr(R"(kueue_cluster_queue_weighted_share{cluster_queue="q",cohort="all"} NaN)"));
  EXPECT_THAT(text, testing::ContainsRegex(R"(kueue_cluster_queue_lending_limit\{[^}]*\} \+Inf)"));
}

TEST(Metrics, CountsEventsFromZero) {
  const std::string evicted = R"(kueue_evicted_workloads_total{cluster_queue="q",reason="Preempted"} )";
  Metrics metrics;
  EXPECT_THAT(textOf(metrics), HasSubstr(evicted + "0\n"));
  metrics.preempted("q", "q", Cause::InClusterQueue, {{"gres/gpu", 8}}, 100);
  metrics.drained("q", {{"gres/gpu", 1}}, 1);
  for (const Time waited : {10, 11, 1'000'000}) metrics.admitted("q", waited);
  const std::string text = textOf(metrics);
  EXPECT_THAT(text, HasSubstr(evicted + "1\n"));
  EXPECT_THAT(text,
              HasSubstr("lost_resource_seconds_total{cluster_queue=\"q\",resource=\"gres/gpu\"} 801\n"));
  for (const char* bucket : {"\"1\"} 0\n", "\"10\"} 1\n", "\"60\"} 2\n", "\"+Inf\"} 3\n"})
    EXPECT_THAT(text, HasSubstr(std::string("wait_time_seconds_bucket{cluster_queue=\"q\",le=") + bucket));
}

TEST(Metrics, KeepsANameWithinItsLabel) {
  EXPECT_THAT(
      textOf({}, "a\"} 1\n\\\xff"),
      HasSubstr(R"(kueue_pending_workloads{cluster_queue="a\"} 1\\x0a\\\\xff",status="inadmissible"} 2)"));
}

TEST(Metrics, AreAllThatTheDashboardAndTheManualName) {
  const std::string text = textOf({});
  const std::regex name(R"(\b(kueue|slurm_cohort)_\w+)");
  for (const char* path :
       {COHORT_SOURCE_DIR "/contrib/grafana-dashboard.json", COHORT_SOURCE_DIR "/docs/admins.md"}) {
    const std::string page = readInput(path, SIZE_MAX).text;
    for (std::sregex_iterator each(page.begin(), page.end(), name), end; each != end; ++each)
      EXPECT_NE(text.find(each->str()), std::string::npos) << each->str();
  }
}

TEST(Observer, CountsEachJobOnceHoweverOftenItIsPlanned) {
  Metrics metrics;
  Observer& observer = metrics.observer();
  for (const Time now : {1000, 1030, 1060}) {
    observer.wouldStart(1, "q", true, now);
    observer.wouldPreempt(2, "other", {{"gres/gpu", 8}}, 900, now);
  }
  observer.started(1, "q", false, 1100);
  EXPECT_EQ(observer.observation().queues.at("q"), (ObservedQueue{.sooner = 1, .soonerSeconds = 100}));
  EXPECT_EQ(observer.observation().queues.at("other"), (ObservedQueue{.victims = 1, .lostGpuSeconds = 800}));
  EXPECT_THAT(textOf(metrics), HasSubstr(R"(observed_sooner_starts_total{cluster_queue="q"} 1)"));
  EXPECT_THAT(textOf(metrics), HasSubstr(R"(kueue_admitted_workloads_total{cluster_queue="q"} 0)"));
}

TEST(Observer, LeavesSlurmAMinuteToStartAJobThatFits) {
  Observer observer;
  for (const JobId job : {1, 2}) observer.wouldStart(job, "q", false, 1000);
  observer.started(1, "q", false, 1060);
  observer.started(2, "q", true, 1090);
  observer.started(3, "q", true, 1090);
  EXPECT_EQ(observer.observation().queues.at("q"),
            (ObservedQueue{.sooner = 1, .soonerSeconds = 90, .later = 1}));
}

TEST(ReplaceFile, LeavesOneReadableFile) {
  namespace fs = std::filesystem;
  const Scratch scratch;
  const fs::path path = scratch.write("m.prom", "old");
  replaceFile(path, "new");
  EXPECT_EQ(readInput(path, 9).text, "new");
  EXPECT_NE(fs::status(path).permissions() & fs::perms::others_read, fs::perms::none);

  fs::create_directory(scratch.path() / "folder");
  EXPECT_THROW(replaceFile(scratch.path() / "folder", "x"), std::system_error);
  EXPECT_THROW(replaceFile(scratch.path() / "missing/m.prom", "x"), std::system_error);
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 2);
}

}  // namespace
}  // namespace cohort
