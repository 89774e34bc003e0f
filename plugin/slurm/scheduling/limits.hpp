// What Slurm counts across jobs: the limits of associations and QOS, licences, and an array's throttle.
#pragma once

#include "plugin/slurm/scheduling/choice.hpp"

namespace cohort::slurm {

// The limit that stops the job in its current partition and QOS, or 0. A GrpTRES that other teams count
// against does not, since preempting their jobs may relieve it.
WaitReason limitReached(JobRecord job);

struct PromisedStart {
  JobRecord job;
  Choice choice;
  bool hasVictims = false;
};

// The limit that would stop a start if the others had begun and the victims had gone, or 0.
WaitReason limitReached(const PromisedStart& start, std::span<const PromisedStart> others,
                        std::span<const JobRecord> victims);

// If not, only those others that have victims bear on the answer.
bool countsEveryPromise(const PromisedStart& start);

}  // namespace cohort::slurm
