// Whether, where and for how long Slurm would let a pending job run, given the resources. Slurm's own
// functions answer. They search its job list and take the association locks, so call these only under Locks
// or from hooks::select.
#pragma once

#include <memory>

#include "plugin/slurm/scheduling/choice.hpp"

namespace cohort::slurm {

enum class Phase {
  Blocked,    // Pending, but Slurm would not start it: held, dependent, before its begin time, throttled,
              // still completing after a requeue, or short of licences, a reservation or a limit.
  Eligible,   // Pending, and only resources or priority keep it waiting.
  Running,    // Also while its nodes boot.
  Suspended,  // Keeps its memory and devices, and is counted whole.
  Finished,   // Also while it is completing.
};

struct Status {
  Phase phase = Phase::Finished;
  std::uint64_t fingerprint = 0;  // The record's, and which of its choices are open.
  WaitReason obstacle = 0;        // What blocks it, where Slurm has not said so yet.

  bool operator==(const Status&) const = default;
};

// Cheap enough for every job in every sweep. Testing a dependency or a deadline may cancel the job; if
// `passive`, Slurm's last test counts instead.
Status statusOf(JobRecord job, Time now, bool passive);

// What a job gets under one choice if it starts now.
struct Terms {
  Request request;
  std::int64_t qosPriority = 0;
  Time timeLimit = kNever;
  Time exemptTime = 0;
  // Those of the partition that suit it, and are not excluded or reserved. Null for all.
  std::shared_ptr<const NodeSet> nodes;
  bool awaitsReservedNodes = false;  // Reservations have taken some away.

  std::vector<std::string> preemptableClasses;
};

// Nothing if the choice is closed to the job.
std::optional<Terms> preflight(JobRecord job, const Choice& choice, Time now);

// When reservations, such as one for maintenance, first let the job run for its whole time limit. 0 if none
// is in its way, or if Slurm cannot tell.
Time endOfReservations(JobRecord job, Time now);

// The nodes that neither ExclusiveUser nor MCS keeps from the job now. Dear.
NodeSet sharedNodes(JobRecord job, const Choice& choice);

// For a shortened choice: the same with the longest time limit up to `most` that leaves the job these nodes.
Choice lengthened(JobRecord job, Choice choice, std::span<const NodeId> nodes, Time most, Time now);

// Whether the job can still meet its --deadline after these victims' grace time.
bool meetsDeadline(JobRecord job, std::span<const JobRecord> victims, Time now);

// Whether its data is staged in. Asking lets that begin, and blocks the job until it is over.
bool isStagedIn(JobRecord job);

}  // namespace cohort::slurm
