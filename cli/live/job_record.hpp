// What a job asked for and what it got, from the record that libslurm gives.
#pragma once

#include "cli/live/cluster.hpp"
#include "cli/live/libslurm.hpp"
#include "job/note.hpp"
#include "job/request.hpp"

namespace cohort::live {

Request requestOf(const slurm_job_info_t& job, const JobNote& note, Cluster& cluster);

std::vector<Holding> holdingsOf(const slurm_job_info_t& job, const JobNote& note, const Request& request,
                                Cluster& cluster, const Machines& machines);

}  // namespace cohort::live
