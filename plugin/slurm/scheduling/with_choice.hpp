// Slurm's tests read a job's partition, QOS, reservation and time limit from its record.
#pragma once

#include "plugin/slurm/scheduling/choice.hpp"
// Keep this last.
#include "plugin/slurm/records.hpp"

namespace cohort::slurm {

// Puts a choice into the record, as the schedulers do. Unless the job has started by the end of the scope, it
// then gets back what it had, and what Slurm's tests have overwritten.
class WithChoice {
 public:
  WithChoice(job_record_t& job, const Choice& choice);
  WithChoice(const WithChoice&) = delete;
  WithChoice& operator=(const WithChoice&) = delete;
  ~WithChoice();

  // Slurm's reason why the partition is closed to the job, or WAIT_NO_REASON. Ask nothing more if it is.
  std::uint32_t obstacle() const { return obstacle_; }

 private:
  struct Saved {
    part_record_t* partition;
    slurmdb_qos_rec_t* qos;
    uint32_t qosId;
    slurmctld_resv_t* reservation;
    uint32_t reservationId;
    uint32_t timeLimit;
    uint16_t timeLimitOrigin;
    uint32_t priority;
    uint32_t reason;
    char* reasonText;
    uint64_t memory;
    uint16_t cpusPerTask;
    uint32_t minCpus;
    uint32_t maxCpus;
    uint32_t minCpusPerNode;
    char* tresPerTask;
  };

  bool apply(const Choice& choice);

  job_record_t& job_;
  Saved saved_;
  bool drawn_ = false;  // Into a magnetic reservation.
  std::uint32_t obstacle_ = WAIT_PART_CONFIG;
};

}  // namespace cohort::slurm
