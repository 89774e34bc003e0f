#include "plugin/slurm/jobs/notices.hpp"

#include <fmt/format.h>

#include <set>

#include "job/options.hpp"
#include "plugin/slurm/jobs/job_writes.hpp"

extern "C" {
#if SLURM_SINCE(24, 5)
#include "src/stepmgr/srun_comm.h"
#else
#include "src/slurmctld/srun_comm.h"
#endif
}

namespace cohort::slurm {

void tellUser(JobRecord job, const std::string& text) {
  std::string line = "cohort: " + text;
  srun_user_message(&recordOf(job), line.data());
}

void announceStart(JobRecord job, const Start& start) {
  std::set<std::string> flavors;
  for (const auto& flavor : start.flavors) flavors.insert(flavor.second);
  retractStart(job);
  addVariable(recordOf(job), kQueueVariable, start.queue);
  addVariable(recordOf(job), kFlavorsVariable, fmt::to_string(fmt::join(flavors, ",")));
  addVariable(recordOf(job), kBorrowingVariable, start.borrowing ? "1" : "0");
  if (start.borrowing && job.isInteractive()) {
    tellUser(job, fmt::format("job {} starts on borrowed quota, and may be preempted", job.name()));
  }
}

void retractStart(JobRecord job) { removeVariables(recordOf(job), kStartVariables); }

}  // namespace cohort::slurm
