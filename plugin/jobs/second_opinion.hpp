// Our reading of a request is never complete, and a wrong shape must cost a job no more than a better
// placement. So where the planner finds no room, cons_tres is asked. Its answer goes back to the planner as
// the job's shape, and has to pass the quota and the holds like any other.
#pragma once

#include "plugin/jobs/mirror.hpp"

namespace cohort {

// The first of these choices under which cons_tres would start the job now, on nodes that are not withheld.
std::optional<slurm::Choice> firstWithRoom(slurm::JobRecord record, std::span<const slurm::Choice> choices,
                                           const std::vector<NodeId>& withheld);

// For a Waiting job and the planner's reason. Returns whether it has been read again with another shape. It
// is dear. From a hook, call it before any try.
bool takeSecondOpinion(slurm::JobRecord record, const Wait& wait, const std::vector<NodeId>& withheld,
                       LiveCluster& cluster, Mirror& mirror, Time now);

// Why a job that the planner does not know could never run in this partition, by our shape and by the least
// that Slurm would give it. Nothing if it could, or if Slurm will say itself that it cannot.
std::optional<std::string> whyNever(slurm::JobRecord record, const std::string& partition,
                                    LiveCluster& cluster, Time now);

}  // namespace cohort
