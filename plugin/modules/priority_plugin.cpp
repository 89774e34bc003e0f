// priority/cohort: priority/multifactor, with the engine having the last word on a job's priority.
// sshare loads it too. There it only forwards.
#include "plugin/modules/loader.hpp"

namespace {

const cohort::slurm::Entry* engine = nullptr;

}  // namespace

extern "C" {

PLUGIN_IDENTITY("priority/cohort", "Cohort order of admission over multifactor priority");

int init() {
  if (running_in_slurmctld()) {
    engine = cohort::slurm::loadEngine();
    if (engine == nullptr) return SLURM_ERROR;
  }
  return cohort::slurm::loadStock("priority/multifactor");
}

void fini() {
  if (engine != nullptr) engine->leavingCharge();
  cohort::slurm::unloadStock();
}

uint32_t priority_p_set(uint32_t lastPriority, job_record_t* job) {
  return engine->prioritize(job, STOCK(priority_p_set)(lastPriority, job));
}

#if SLURM_SINCE(23, 11)
void priority_p_thread_start() {
  engine->takingCharge();
  STOCK(priority_p_thread_start)();
}
#endif

FORWARD(priority_p_get_priority_factors_list);
FORWARD(priority_p_job_end);
FORWARD(priority_p_reconfig);
FORWARD(priority_p_set_assoc_usage);
#if SLURM_SINCE(23, 2)
FORWARD(priority_p_recover);
#endif
#if !SLURM_SINCE(25, 11)
FORWARD(priority_p_calc_fs_factor);
#endif

}  // extern "C"
