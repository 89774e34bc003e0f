// What the plugin records on a job, in its SystemComment: all that Slurm's own record lacks. It is how a
// restarted controller and scohort learn these facts, and people read it too:
//
//   cohort/1 queue=speech flavors=a100 priority=5 topology=required:rack segment=2@level0 borrow=never
//            queued=1735000000 preempted=1 at=1735000900 cause=InCohortReclamation by=412 for=vision
//
// The note ends with its line, or at the first word without "=". Text that others put around it is kept.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job/job.hpp"

namespace cohort {

struct JobNote {
  std::string queue;  // Of a running job: the queue that it started in, unless its partition has that name.
  // Of a running job: resource to flavor, or "*" to the flavor of all its resources.
  std::map<std::string, std::string> flavors;
  std::int64_t priority = 0;                // The QOS's priority, before --nice.
  std::optional<TopologyRequest> topology;  // Absent for the default. Segments are in nodes.
  bool neverBorrows = false;
  bool wasRequeueable = false;  // Its user has turned Requeue off while it ran, which adds no protection.

  int preemptions = 0;
  Time firstSubmitTime = 0;  // Set once the job has been preempted, since Slurm then resets its submit time.
  // The last preemption. `preemptedBy` is 0 if the queue was drained.
  JobId preemptedBy = 0;
  std::string preemptedFor;  // The preemptor's queue.
  std::string preemptionCause;
  Time preemptionTime = 0;

  // Rare facts that libslurm does not tell.
  Count slurmSegment = 0;    // --segment
  Count minNodes = 0;        // Of a pending job with a range of nodes.
  std::vector<Amount> cpus;  // Of a running job, on each of its nodes, if they differ.

  bool operator==(const JobNote&) const = default;
};

// For Job::displaced.
bool wasDisplaced(const JobNote& note);

JobNote readNote(std::string_view comment);
// The comment with its note added or replaced. Fields at their defaults are left out, as is an empty note.
std::string withNote(std::string_view comment, const JobNote& note);

// For JobNote::flavors: "*" if all resources have one flavor.
std::map<std::string, std::string> abbreviateFlavors(const std::map<std::string, std::string>& flavors);

}  // namespace cohort
