// Tries to start one job: flavors, victims and nodes, within what is held for others. It changes nothing.
#pragma once

#include "core/waiting/holds.hpp"

namespace cohort::core {

struct Admission {
  Demand demand;
  Fit fit;
  int distance = 0;
  Victims victims;
  Footprint footprint;              // Empty unless the decision needed it. See place().
  const Workload* other = nullptr;  // Which of a part's others it is for, if any.
};

enum class Depth {
  WithoutVictims,
  WithVictims,
  Start,       // Also spends effort on cheaper victims.
  Outwaiting,  // Its victims are the jobs that are cheapest to wait for, whatever its rights.
};

struct Attempt {
  std::optional<Admission> admission;
  const Hold* brokenHold = nullptr;  // The last one that was in the way.
  std::vector<Bar> barred;
  Demand floors;               // See FlavorOptions.
  Time patientUntil = kNever;  // It has victims, but may not take them yet.
};

// With `only`, an Outwaiting job waits for no others than those.
Attempt attempt(Cluster& cluster, Holds& holds, const Workload& workload, Time now, Depth depth,
                const JobFilter& only = {});

// An admission for each part of a heterogeneous job, on nodes of its own. Empty if any part has to wait.
std::vector<Admission> attemptAll(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time now,
                                  Depth depth, const JobFilter& only = {});

// Fills in the footprint, unless the admission has one.
void place(Cluster& cluster, Admission& admission);

// Gives each part of a job that has a range of sizes as many more tasks or nodes as it can have without
// victims.
void grow(Cluster& cluster, Holds& holds, std::span<const Workload> parts, Time now,
          std::span<Admission> admissions);

}  // namespace cohort::core
