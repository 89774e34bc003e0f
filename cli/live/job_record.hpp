// What a job asked for and what it got, from the record that libslurm gives.
#pragma once

#include "cli/live/cluster.hpp"
#include "cli/live/libslurm.hpp"
#include "job/note.hpp"
#include "job/request.hpp"

namespace cohort::live {

Request requestOf(const slurm_job_info_t& job, const JobNote& note, ClusterView& cluster,
                  const std::string& partition);

// Whether a pending job's --nodelist is one to choose from, as from 23.02 a longer one than it needs is.
bool choosesFromNodeList(const slurm_job_info_t& job, const JobNote& note, ClusterView& cluster);

std::vector<Holding> holdingsOf(const slurm_job_info_t& job, const JobNote& note, const Request& request,
                                ClusterView& cluster, const Machines& machines);

}  // namespace cohort::live
