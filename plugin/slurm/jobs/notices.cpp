#include "plugin/slurm/jobs/notices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "job/options.hpp"
#include "plugin/slurm/records.hpp"

extern "C" {
#if SLURM_SINCE(24, 5)
#include "src/stepmgr/srun_comm.h"
#else
#include "src/slurmctld/srun_comm.h"
#endif
}

namespace cohort::slurm {
namespace {

// Slurm adds the supplementary environment to that of the script, of srun's tasks and of salloc's command.
void addVariable(JobRecord job, std::string_view name, std::string_view value) {
  auto& details = *recordOf(job).details;
  xrecalloc(details.env_sup, details.env_cnt + 2, sizeof(char*));
  details.env_sup[details.env_cnt++] = xstrdup(fmt::format("{}={}", name, value).c_str());
}

bool isOthers(const char* variable) {
  return std::ranges::none_of(kStartVariables, [&](std::string_view name) {
    return viewOf(variable).substr(0, viewOf(variable).find('=')) == name;
  });
}

}  // namespace

void tellUser(JobRecord job, const std::string& text) {
  std::string line = "cohort: " + text;
  srun_user_message(&recordOf(job), line.data());
}

void announceStart(JobRecord job, const Start& start) {
  std::set<std::string> flavors;
  for (const auto& flavor : start.flavors) flavors.insert(flavor.second);
  retractStart(job);
  addVariable(job, kQueueVariable, start.queue);
  addVariable(job, kFlavorsVariable, fmt::to_string(fmt::join(flavors, ",")));
  addVariable(job, kBorrowingVariable, start.borrowing ? "1" : "0");
  if (start.borrowing && job.isInteractive()) {
    tellUser(job, fmt::format("job {} starts on borrowed quota, and may be preempted", job.name()));
  }
}

void retractStart(JobRecord job) {
  auto* details = recordOf(job).details;
  if (details == nullptr) return;
  const std::span all(details->env_sup, details->env_cnt);
  const std::span ours(std::stable_partition(all.begin(), all.end(), isOthers), all.end());
  for (char*& variable : ours) xfree(variable);
  details->env_cnt -= ours.size();
}

}  // namespace cohort::slurm
