// Chooses a job's flavors, and with them its victims.
#pragma once

#include "core/quota/demand.hpp"
#include "core/victims/victims.hpp"

namespace cohort::core {

struct Conditions {
  Time now = 0;
  bool mayPreempt = false;
  Reach reach = Reach::Lawful;
  Demand floors;                       // See FlavorOptions.
  std::vector<const Account*> barred;  // Held for other jobs.
  JobFilter only;                      // See Claim.
};

struct Choice {
  Claim claim;  // Has the demand. It is what the victims were sought for, if there are any.
  Fit fit;
  int distance = 0;
  Victims victims;
};

// Nothing if the job has to wait. Otherwise it has quota and room once the victims are gone.
std::optional<Choice> chooseFlavors(Cluster& cluster, const Workload& workload,
                                    const Alternative& alternative, const Conditions& conditions);

}  // namespace cohort::core
