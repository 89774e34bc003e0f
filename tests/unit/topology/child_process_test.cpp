#include "topology/child_process.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

namespace cohort {
namespace {

using namespace std::chrono_literals;

TEST(ChildProcess, ReturnsMoreThanAPipeHolds) {
  const auto work = [] { return std::string(1 << 20, '\0'); };
  EXPECT_TRUE(inChildProcess(work, 60s) == work());
}

TEST(ChildProcess, ReturnsNothingOfWorkThatFails) {
  EXPECT_FALSE(inChildProcess([]() -> std::string { std::abort(); }, 60s));
  EXPECT_FALSE(inChildProcess([]() -> std::string { throw std::bad_alloc(); }, 60s));
}

TEST(ChildProcess, EndsWorkThatHangsWhateverTheHostDoesWithSignals) {
  const auto onAlarm = std::signal(SIGALRM, SIG_IGN);
  const auto onChild = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_FALSE(inChildProcess([] { return std::to_string(pause()); }, 1s));
  EXPECT_EQ(inChildProcess([] { return "done"; }, 60s), "done");
  std::signal(SIGALRM, onAlarm);
  std::signal(SIGCHLD, onChild);
}

}  // namespace
}  // namespace cohort
