// What a partition and a QOS allow a job. The plugin asks Slurm's own functions, which no client can.
#pragma once

#include "cli/live/cluster.hpp"
#include "cli/live/libslurm.hpp"

namespace cohort::live {

// Whether Slurm would let a pending job start as this variant.
bool isOpen(const slurm_job_info_t& job, const Request& request, const Variant& variant,
            const ClusterView& cluster, const std::map<std::string, std::string>& accountParents);

// That of a pending job which asks for so many minutes, if it starts in the variant's partition now.
Time timeLimitOf(const slurm_job_info_t& job, std::uint32_t minutes, const Variant& variant,
                 const ClusterView& cluster, Time now);

Time exemptTimeOf(const Variant& variant, const ClusterView& cluster);

// See Job::preemptClass. These two leave out --signal=R:, which Slurm does not report.
std::string preemptClassOf(const slurm_job_info_t& job, const Variant& variant, const Settings& settings);
std::vector<std::string> preemptableClassesOf(const Variant& variant, const ClusterView& cluster,
                                              const Settings& settings);

}  // namespace cohort::live
