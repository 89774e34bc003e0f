// How a subcommand declares itself. CLI11 does the parsing, behind this header, since it is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace cohort {

// Names are as in "-p,--partition". One without a dash is a positional argument.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(&app) {}

  void flag(const std::string& names, bool& target, const std::string& help);
  void value(const std::string& names, const std::string& placeholder, std::string& target,
             const std::string& help);
  // A number that is not negative.
  void value(const std::string& names, const std::string& placeholder, std::int64_t& target,
             const std::string& help);
  // May be given several times.
  void values(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
              const std::string& help);
  // The same, and each may be a list with commas.
  void list(const std::string& names, const std::string& placeholder, std::vector<std::string>& target,
            const std::string& help);
  // These two concern an option that has been declared. A choice may be typed in any case.
  void require(const std::string& name);
  void restrict(const std::string& name, const std::vector<std::string>& choices);

 private:
  CLI::App* app_;
};

// Runs once the options are parsed, and returns the exit status. An exception is reported, with status 1.
using Action = std::function<int()>;

struct Command {
  const char* name;
  const char* summary;
  // The action owns the variables that the options fill.
  Action (*declare)(Options& options);
};

// The first command runs if none is named.
int dispatch(std::span<const Command> commands, std::vector<std::string> arguments);

// On standard error, and each only once.
void warn(const std::string& message);
void warn(const std::vector<std::string>& messages);
const std::vector<std::string>& warningsSoFar();
void forgetWarnings();

Action declareStatus(Options& options);
Action declareJobs(Options& options);
Action declareWhy(Options& options);
Action declareTopology(Options& options);
Action declareCheck(Options& options);
Action declareInit(Options& options);
Action declareDump(Options& options);
Action declarePlan(Options& options);
Action declareSimulate(Options& options);
Action declareReport(Options& options);
Action declareDiff(Options& options);
Action declareObserved(Options& options);

}  // namespace cohort
