// scohort dump: the live state as a state file.
#include <iostream>

#include "cli/inputs.hpp"

namespace cohort {

Action declareDump(Options& options) {
  auto sources = std::make_shared<Sources>();
  options.value("--policy", "FILE", sources->policy, "Policy whose default topology requests apply");
  return [sources] {
    const Inputs inputs = loadInputs(*sources, true);
    std::map<JobId, std::string> labels;
    for (const JobInfo& job : inputs.jobs) {
      if (job.label != std::to_string(job.id)) labels[job.id] = job.label;
    }
    writeState(std::cout, inputs.state, inputs.qosOfPartition, labels);
    return 0;
  };
}

}  // namespace cohort
