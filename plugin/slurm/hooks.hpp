// What the thin plugins tell the engine. plugin/slurm/ calls these inside one guard that catches all.
#pragma once

#include <string>

#include "plugin/slurm/selection.hpp"

namespace cohort::hooks {

// Once slurmctld has read its state, and before any other hook: reads the policy and starts the planner
// thread. If it throws, slurmctld stops with the message. May be called again after stop().
void start();
// After the last hook, with none of slurmctld's locks held.
void stop();
// `scontrol reconfigure`, on releases that stay in one process.
void reconfigure();

// Every select_p_job_test except SELECT_MODE_TEST_ONLY, which goes straight to cons_tres. If this throws,
// the job is refused.
void select(slurm::Selection& selection);
void jobBegan(slurm::JobRecord job);
// The job's resources are back with cons_tres.
void jobEnded(slurm::JobRecord job);
// A job was resized, suspended or resumed, or nodes or partitions changed.
void clusterChanged();

// Multifactor has computed this priority for a pending job, on submission or on an update.
// Returns the one that the job gets instead. May run under the association locks.
std::uint32_t prioritize(slurm::JobRecord job, std::uint32_t multifactor);

// Whether the policy rules this partition. Slurm's own preemption leaves its jobs alone, as victims and as
// preemptors. False for all in Observe mode. Cheap: the scheduler's sort calls it.
bool governs(const char* partition);
// The preempt plugin for the other partitions, such as "preempt/qos", or empty.
std::string otherPreemptType();

}  // namespace cohort::hooks
