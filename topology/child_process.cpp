#include "topology/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

namespace cohort {
namespace {

// Ends a whole answer. The exit status cannot tell, since the host may reap or ignore its children.
constexpr std::string_view kComplete = "\nThe answer is complete.";

// The host's handlers would pass the child's signals on to the host.
void resetSignals() {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void answer(int pipe, const std::function<std::string()>& work, std::chrono::seconds patience) {
  resetSignals();
  prctl(PR_SET_DUMPABLE, 0);
  alarm(static_cast<unsigned>(patience.count()));
  try {
    const std::string text = work().append(kComplete);
    _exit(write(pipe, text.data(), text.size()) == std::ssize(text) ? 0 : 1);
  } catch (...) {
    _exit(1);
  }
}

std::string readAll(int pipe) {
  std::string text;
  std::array<char, 1 << 16> piece{};
  ssize_t size = 0;
  while ((size = TEMP_FAILURE_RETRY(read(pipe, piece.data(), piece.size()))) > 0) {
    text.append(piece.data(), size);
  }
  return text;
}

}  // namespace

std::optional<std::string> inChildProcess(const std::function<std::string()>& work,
                                          std::chrono::seconds patience) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  const pid_t child = fork();
  const int error = errno;
  if (child == 0) answer(ends[1], work, patience);
  close(ends[1]);
  std::string text = readAll(ends[0]);
  close(ends[0]);
  if (child < 0) throw std::system_error(error, std::generic_category(), "fork");
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  if (!text.ends_with(kComplete)) return std::nullopt;
  text.resize(text.size() - kComplete.size());
  return text;
}

}  // namespace cohort
