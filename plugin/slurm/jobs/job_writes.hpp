// The writes to a job's record that only the adapter makes; JobRecord declares the others. Elsewhere a record
// is changed only for the length of a test or a pass, and gets back what it had.
#pragma once

#include "plugin/slurm/scheduling/choice.hpp"
// Keep this last.
#include "plugin/slurm/records.hpp"

namespace cohort::slurm {

void setAdminComment(job_record_t& job, const std::string& text);
// Slurm adds these to the environment of the script, of srun's tasks and of salloc's command.
void addVariable(job_record_t& job, std::string_view name, std::string_view value);
void removeVariables(job_record_t& job, std::span<const char* const> names);

// A start.

// The QOS and the reservation may be null, and then stay as they are.
void writeChoice(job_record_t& job, const Choice& choice, part_record_t& partition, slurmdb_qos_rec_t* qos,
                 slurmctld_resv_t* reservation);
// With the features of --prefer, or those of --constraint.
void markTried(job_record_t& job, bool preferred);
void hold(job_record_t& job, WaitReason reason);
// A running job is pending again, and completing.
void markUnstarted(job_record_t& job, Time now, Time earliestStart);
// For its limits, after Slurm has logged its end.
void countAsSubmitted(job_record_t& job);

// A preemption.

void beginGrace(job_record_t& victim, Time now, Time deadline);
void endGrace(job_record_t& victim, Time now);
// Lets Slurm send the signal of --signal once more.
void rearmWarning(job_record_t& job);
// Makes a victim that has been requeued fit to run again.
void release(job_record_t& victim);

#if SLURM_SINCE(24, 5)
// Whether Slurm itself takes the job's exit for a preemption.
void setExitIsPreemption(job_record_t& job, bool is);
#else
// The wish for mail at the job's end. The second function returns what was set aside.
void setMailAside(job_record_t& job);
uint16_t restoreMail(job_record_t& job);
void markPreempted(job_record_t& victim);
void markRequeued(job_record_t& victim);
void setWorstExitCode(job_array_struct_t& array, uint32_t code);
#endif

}  // namespace cohort::slurm
