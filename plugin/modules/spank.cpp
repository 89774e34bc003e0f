// spank_cohort: gives sbatch, srun and salloc their options, and refuses a wrong one at submission. Slurm
// itself carries the options to slurmctld.
//
// slurmd loads this plugin too, so it links no YAML parser: it asks scohort for the names of the levels.
// Where scohort or the policy is missing, a wrong level shows in the job's reason instead.
#include <slurm/slurm_version.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <vector>

#include "job/options.hpp"

// The header declares the entry points outside its own extern "C".
extern "C" {
#include <slurm/spank.h>
}

namespace cohort {
namespace {

enum Option { Required, Preferred, SegmentOption, NoBorrow };

// All the names of each level, from the top down. Empty if they cannot be known here.
std::vector<std::vector<std::string>> knownLevels() {
  FILE* pipe = popen("scohort topology --levels 2>/dev/null", "r");  // NOLINT(cert-env33-c): a fixed command
  if (pipe == nullptr) return {};
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  if (pclose(pipe) != 0) return {};
  std::vector<std::vector<std::string>> levels;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream names(line);
    levels.emplace_back(std::istream_iterator<std::string>(names), std::istream_iterator<std::string>());
  }
  std::erase_if(levels, [](const auto& names) { return names.empty(); });
  return levels;
}

// What is wrong with the request's levels, if anything.
std::string checkLevels(const TopologyRequest& request) {
  const std::vector<std::vector<std::string>> levels = knownLevels();
  if (levels.empty()) return "";
  const auto find = [&](const std::string& name) {
    return std::ranges::find_if(levels,
                                [&](const auto& names) { return std::ranges::count(names, name) > 0; });
  };
  std::vector<std::string> named{request.level, request.segmentLevel};
  for (const InnerSegment& each : request.innerSegments) named.push_back(each.level);
  for (const std::string& name : named) {
    if (name.empty() || find(name) != levels.end()) continue;
    std::string message = "there is no topology level " + name + "; the levels are";
    for (const auto& names : levels) message += (&names == &levels.front() ? " " : ", ") + names.front();
    return message;
  }
  if (!request.level.empty() && find(request.segmentLevel) < find(request.level)) {
    return "the segments' level, " + find(request.segmentLevel)->front() + ", is above the job's, " +
           request.level;
  }
  for (std::size_t i = 2; i < named.size(); ++i) {
    if (find(named[i]) <= find(named[i - 1]))
      return "the segments' level " + named[i] + " is not below " + named[i - 1] +
             "; the coarsest layer comes first";
  }
  return "";
}

// An srun that finds a job starts a step of it, and nothing is submitted.
bool startsStep() { return spank_context() == S_CTX_LOCAL && std::getenv("SLURM_JOB_ID") != nullptr; }

// Slurm exports a job's options to it, and the commands within would take them for their own.
void forgetEnclosingJob(spank_t spank) {
  for (const char* option : {"topology_required", "topology_preferred", "topology_segment", "no_borrow"}) {
    const std::string name = std::string(kOptionPrefix) + option;
    unsetenv(name.c_str());
    unsetenv(("SLURM_SPANK_" + name).c_str());
    spank_job_control_unsetenv(spank, name.c_str());
  }
  if (!startsStep()) std::ranges::for_each(kStartVariables, unsetenv);
}

bool inClient() { return spank_context() == S_CTX_ALLOCATOR || spank_context() == S_CTX_LOCAL; }

// Slurm has just put the options into the environment, as it sends them.
std::string checkRequest() {
  std::size_t variables = 0;
  while (environ[variables] != nullptr) ++variables;
  const JobOptions options = readJobOptions({environ, variables});
  return options.topology ? checkLevels(*options.topology) : options.error;
}

template <typename Check>
int guarded(Check check) noexcept {
  try {
    const std::string error = check();
    if (error.empty()) return ESPANK_SUCCESS;
    slurm_error("%s", error.c_str());
  } catch (const std::exception& error) {
    slurm_error("spank_cohort: %s", error.what());
  }
  return -1;
}

int checkSyntax(int option, const char* value, int remote) {
  if (remote != 0 || value == nullptr) return ESPANK_SUCCESS;
  return guarded([&] {
    JobOptionTexts texts;
    (option == Required ? texts.required : option == Preferred ? texts.preferred : texts.segment) = value;
    return parseJobOptions(texts).error;
  });
}

// Slurm copies the texts, and never writes to them.
spank_option describe(Option option, const char* name, const char* argument, const char* usage) {
  const bool takesValue = argument != nullptr;
  return {const_cast<char*>(name),
          const_cast<char*>(argument),
          const_cast<char*>(usage),
          takesValue ? 1 : 0,
          option,
          takesValue ? checkSyntax : nullptr};
}

}  // namespace
}  // namespace cohort

// The names are Slurm's.
// NOLINTBEGIN(readability-identifier-naming, modernize-avoid-c-arrays)
extern "C" {

extern const char plugin_name[] = "cohort";
extern const char plugin_type[] = "spank";
extern const unsigned plugin_version = SLURM_VERSION_NUMBER;
extern const unsigned spank_plugin_version = 1;

int slurm_spank_init(spank_t spank, int /*argc*/, char** /*argv*/) {
  using namespace cohort;
  std::array options{
      describe(Required, "topology-required", "LEVEL",
               "Wait until the job fits in one domain of LEVEL, such as a rack."),
      describe(Preferred, "topology-preferred", "LEVEL",
               "Use one domain of LEVEL if possible, or else of a higher level."),
      describe(SegmentOption, "topology-segment", "NODES[@LEVEL]",
               "Keep each group of NODES nodes in one domain of LEVEL (default: one leaf switch or block)."),
      describe(NoBorrow, "no-borrow", nullptr,
               "Start only within the team's own quota, safe from other teams."),
  };
  for (spank_option& option : options) spank_option_register(spank, &option);
  return guarded([&] {
    if (inClient()) forgetEnclosingJob(spank);
    return std::string();
  });
}

int slurm_spank_init_post_opt(spank_t /*spank*/, int /*argc*/, char** /*argv*/) {
  using namespace cohort;
  return inClient() && !startsStep() ? guarded(checkRequest) : ESPANK_SUCCESS;
}
}
// NOLINTEND(readability-identifier-naming, modernize-avoid-c-arrays)
