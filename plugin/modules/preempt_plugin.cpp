// preempt/cohort. Its answers are in preemption.cpp.
#include "plugin/modules/loader.hpp"

namespace {

const cohort::slurm::Entry* engine = nullptr;

}  // namespace

extern "C" {

PLUGIN_IDENTITY("preempt/cohort", "Preemption by cohort policy");

int init() {
  engine = cohort::slurm::loadEngine();
  return engine != nullptr ? SLURM_SUCCESS : SLURM_ERROR;
}

void fini() {}

bool preempt_p_job_preempt_check(job_queue_rec_t* preemptor, job_queue_rec_t* victim) {
  return engine->goesFirst(preemptor, victim);
}

bool preempt_p_preemptable(job_record_t* victim, job_record_t* preemptor) {
  return engine->preemptable(victim, preemptor);
}

#if SLURM_SINCE(25, 5)
uint16_t preempt_p_get_mode(job_record_t* job) { return engine->preemptMode(job); }
uint32_t preempt_p_get_grace_time(job_record_t* job) { return engine->graceTime(job); }
uint32_t preempt_p_get_prio(job_record_t* job) { return engine->victimRank(job); }
#else
int preempt_p_get_data(job_record_t* job, slurm_preempt_data_type_t type, void* data) {
  switch (type) {
    case PREEMPT_DATA_ENABLED:
      *static_cast<bool*>(data) = engine->slurmPreempts();
      break;
    case PREEMPT_DATA_MODE:
      *static_cast<uint16_t*>(data) = engine->preemptMode(job);
      break;
    case PREEMPT_DATA_GRACE_TIME:
      *static_cast<uint32_t*>(data) = engine->graceTime(job);
      break;
    case PREEMPT_DATA_PRIO:
      *static_cast<uint32_t*>(data) = engine->victimRank(job);
      break;
    default:
      return SLURM_ERROR;
  }
  return SLURM_SUCCESS;
}
#endif

}  // extern "C"
