// Adds up, in Observe mode, where the policy and Slurm differ. The planner decides the same thing again and
// again for as long as Slurm does otherwise, so each job is counted once.
#pragma once

#include <map>

#include "conf/observation.hpp"
#include "job/job.hpp"

namespace cohort {

class Observer {
 public:
  // The policy would start the job now, though Slurm has not.
  void wouldStart(JobId job, const std::string& queue, bool withVictims, Time now);
  // It would preempt this job, which has `held` these resources in all since `start`.
  void wouldPreempt(JobId job, const std::string& queue, const Resources& held, Time start, Time now);
  // Slurm starts the job. `wouldWait` if the policy would not.
  void started(JobId job, const std::string& queue, bool wouldWait, Time now);

  const Observation& observation() const { return observation_; }
  // Begins anew from these figures.
  void resume(Observation observation);

 private:
  struct EarlyStart {
    std::string queue;
    Time countedUntil = 0;  // At first, when it would have started.
    bool counts = false;
    Time lastSeen = 0;
  };
  struct CountedVictim {
    Time start = 0;
    Time lastSeen = 0;
  };

  void count(EarlyStart& early, bool surely, Time now);
  void forgetOldJobs(Time now);

  Observation observation_;
  std::map<JobId, EarlyStart> early_;
  std::map<JobId, CountedVictim> victims_;
  Time forgotAt_ = 0;
};

}  // namespace cohort
