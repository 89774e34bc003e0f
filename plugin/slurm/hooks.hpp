// What the thin plugins tell the engine. plugin/slurm/ calls these inside one guard that catches all.
#pragma once

#include <string>

#include "plugin/slurm/scheduling/selection.hpp"

namespace cohort::hooks {

// Once slurmctld has read its state, and before any other hook: reads the policy and starts the planner
// thread. If it throws, slurmctld stops with the message. May be called again after stop().
void start();
// After the last hook, with none of slurmctld's locks held.
void stop();
// `scontrol reconfigure`, on releases that stay in one process.
void reconfigure();

// Every select_p_job_test except SELECT_MODE_TEST_ONLY. If this throws,
// the job is refused.
void select(slurm::Selection& selection);
// Whether a job that is being submitted is to be refused.
bool refuses(slurm::JobRecord job, const char* partition);
void jobBegan(slurm::JobRecord job);
// The job's resources are back with cons_tres.
void jobEnded(slurm::JobRecord job);
// A job was resized, suspended or resumed, or nodes or partitions changed.
void clusterChanged();

// These two may run under the association locks.
// Multifactor has given a pending job its priority, on submission or on an update.
void jobChanged(slurm::JobRecord job);
// Whether no pending job should keep Slurm from trying this new srun or salloc.
bool isTriedAtOnce(slurm::JobRecord job);

// The rest is cheap, since the scheduler's sort calls it, and false in Observe mode.
bool enforces();
// Whether the job would belong to a queue in this partition.
bool hasQueue(slurm::JobRecord job, const char* partition);

// Whether the policy rules this partition. Slurm's own preemption leaves its jobs alone, as victims and as
// preemptors.
bool governs(const char* partition);
// The preempt plugin for the other partitions, such as "preempt/qos", or empty.
std::string otherPreemptType();

}  // namespace cohort::hooks
