// The table through which the thin plugins call cohort_engine.so. Nothing in it throws.
#pragma once

#include "plugin/slurm/internals.hpp"

namespace cohort::slurm {

using ConsTres = int (*)(const JobTest&);

struct Entry {
  // From select/cons_tres_cohort. slurmctld reads its configuration between the first two.
  void (*readingConfiguration)(ConsTres consTres);
  void (*reconfigured)();
  int (*underOtherPreemptType)(int (*reconfigureConsTres)());
  int (*jobTest)(const JobTest& test);
  void (*jobBegan)(job_record_t* job);
  void (*jobEnded)(job_record_t* job);
  void (*clusterChanged)();

  // From priority/cohort, which slurmctld unloads when it shuts down or returns to standby.
  uint32_t (*prioritize)(job_record_t* job, uint32_t multifactor);
  void (*leavingCharge)();
  void (*takingCharge)();

  // From preempt/cohort.
  bool (*slurmPreempts)();
  bool (*goesFirst)(job_queue_rec_t* preemptor, job_queue_rec_t* victim);
  bool (*preemptable)(job_record_t* victim, job_record_t* preemptor);
  uint16_t (*preemptMode)(job_record_t* job);
  uint32_t (*graceTime)(job_record_t* job);
  uint32_t (*victimRank)(job_record_t* job);
};

}  // namespace cohort::slurm
