// What preempt/cohort answers. The engine chooses the victims in partitions that the policy governs, so
// Slurm learns only how to stop those. For all other partitions, another preempt plugin answers, if any.
#pragma once

#include <string>

#include "plugin/slurm/internals.hpp"

namespace cohort::slurm {

// Loads a plugin such as "preempt/qos", or none if the type is empty. Needs slurmctld's write locks.
void deferPreemptionTo(const std::string& type);
// That plugin's type, or empty, and its own answer, whatever the partitions.
const std::string& otherPreemptType();
bool otherAllows(job_record_t* victim, job_record_t* preemptor);
// cons_tres lays out its tables by the name of PreemptType, so it has to see the other plugin's.
int underOtherPreemptType(int (*reconfigureConsTres)());

// Whether Slurm's scheduler has any victims to look for.
bool slurmPreempts();
bool goesFirst(job_queue_rec_t* preemptor, job_queue_rec_t* victim);
bool preemptable(job_record_t* victim, job_record_t* preemptor);
uint16_t preemptMode(job_record_t* job);
uint32_t graceTime(job_record_t* job);
uint32_t victimRank(job_record_t* job);

// Suspending frees no memory or device, and a borrower has to leave even if its mode is OFF.
uint16_t stoppingMode(uint16_t mode);
// As configured for the partition, else the QOS, which may be null, else the cluster.
uint16_t configuredPreemptMode(const part_record_t& partition, const slurmdb_qos_rec_t* qos);

}  // namespace cohort::slurm
