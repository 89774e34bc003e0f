// Chooses a job's flavors, and with them its victims.
#pragma once

#include "core/quota/demand.hpp"
#include "core/victims/victims.hpp"

namespace cohort::core {

// One state of one hold.
struct HoldVersion {
  std::size_t slot = 0;
  std::int64_t number = 0;
};

// An account whose quota is held for another job.
struct Bar {
  const Account* account = nullptr;
  HoldVersion hold;
};

struct Conditions {
  Time now = 0;
  bool mayPreempt = false;
  Reach reach = Reach::Lawful;
  Demand floors;  // See FlavorOptions.
  std::vector<Bar> barred;
  JobFilter only;  // See Claim.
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
