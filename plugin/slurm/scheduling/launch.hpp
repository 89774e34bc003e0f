// Starting a job, with the calls that Slurm's own schedulers make. The caller holds Locks and is in no hook.
#pragma once

#include "plugin/slurm/scheduling/choice.hpp"

namespace cohort::slurm {

// False while Slurm's schedulers would start nothing: under CompleteWait, or on a backup that must not.
bool startsJobs();

// Makes an array's pending remainder a task of its own, with a new id. The remainder keeps the old id, in a
// new record.
void splitOffTask(JobRecord remainder);

// Has Slurm select among these nodes, which calls hooks::select, and launches the job. Returns the limit of
// Slurm's that stopped it, or 0 if it has started or has found no room.
WaitReason start(JobRecord job, const Choice& choice, std::span<const NodeId> nodes);

// Frees the nodes of a heterogeneous job's part after a later part has failed to start. As under backfill, it
// waits again, until the nodes have forgotten that it ended.
void undoStart(JobRecord part);

}  // namespace cohort::slurm
