// select/cons_tres_cohort: select/cons_tres, with every start passing the engine's gate.
//
// Up to Slurm 24.11, slurmd and the client commands load it too, and so does a slurmctld that has another
// SelectType. There it only forwards.
#include <cstring>

#include "plugin/modules/loader.hpp"

using cohort::slurm::JobTest;
using cohort::slurm::Reserved;
using cohort::slurm::SlurmList;

namespace {

const cohort::slurm::Entry* engine = nullptr;
const job_record_t* beginning = nullptr;

int notifyChange(int status) {
  if (engine != nullptr) engine->clusterChanged();
  return status;
}

}  // namespace

extern "C" {

PLUGIN_IDENTITY("select/cons_tres_cohort", "Cohort quotas over trackable resources");

// Older releases load all select plugins and refuse equal ids. Newer ones know cons_tres by its id.
extern const uint32_t plugin_id = SLURM_SINCE(25, 5) ? SELECT_PLUGIN_CONS_TRES : 167;

int init() {
  if (running_in_slurmctld() && std::strcmp(slurm_conf.select_type, plugin_type) == 0) {
    engine = cohort::slurm::loadEngine();
    if (engine == nullptr) return SLURM_ERROR;
  }
  return cohort::slurm::loadStock("select/cons_tres");
}

void fini() { cohort::slurm::unloadStock(); }

#if SLURM_SINCE(24, 11)
int select_p_job_test(job_record_t* job, bitstr_t* nodes, uint32_t minNodes, uint32_t maxNodes,
                      uint32_t wantedNodes, uint16_t mode, SlurmList candidates, SlurmList* victims,
                      Reserved* reserved, will_run_data_t* window) {
  return engine->jobTest(
      {job, nodes, minNodes, maxNodes, wantedNodes, mode, candidates, victims, reserved, window});
}

static int consTres(const JobTest& test) {
  return STOCK(select_p_job_test)(test.job, test.nodes, test.minNodes, test.maxNodes, test.wantedNodes,
                                  test.mode, test.candidates, test.victims, test.reserved, test.window);
}
#else
int select_p_job_test(job_record_t* job, bitstr_t* nodes, uint32_t minNodes, uint32_t maxNodes,
                      uint32_t wantedNodes, uint16_t mode, SlurmList candidates, SlurmList* victims,
                      Reserved* reserved) {
  return engine->jobTest({job, nodes, minNodes, maxNodes, wantedNodes, mode, candidates, victims, reserved});
}

static int consTres(const JobTest& test) {
  return STOCK(select_p_job_test)(test.job, test.nodes, test.minNodes, test.maxNodes, test.wantedNodes,
                                  test.mode, test.candidates, test.victims, test.reserved);
}
#endif

int select_p_node_init() {
  if (engine != nullptr) engine->readingConfiguration(consTres);
  return STOCK(select_p_node_init)();
}

int select_p_reconfigure() {
  if (engine == nullptr) return STOCK(select_p_reconfigure)();
  engine->reconfigured();
  return engine->underOtherPreemptType(STOCK(select_p_reconfigure));
}

int select_p_job_begin(job_record_t* job) {
  beginning = job;
  return STOCK(select_p_job_begin)(job);
}

// Books a job's resources, after select_p_job_begin or when state is recovered. Only now is it running.
int select_p_select_nodeinfo_set(job_record_t* job) {
  const int status = STOCK(select_p_select_nodeinfo_set)(job);
  if (job == beginning && IS_JOB_RUNNING(job)) engine->jobBegan(job);
  beginning = nullptr;
  return status;
}

int select_p_job_fini(job_record_t* job) {
  const int status = STOCK(select_p_job_fini)(job);
  engine->jobEnded(job);
  return status;
}

int select_p_job_expand(job_record_t* from, job_record_t* to) {
  return notifyChange(STOCK(select_p_job_expand)(from, to));
}

int select_p_job_resized(job_record_t* job, node_record_t* node) {
  return notifyChange(STOCK(select_p_job_resized)(job, node));
}

int select_p_job_suspend(job_record_t* job, bool indefinitely) {
  return notifyChange(STOCK(select_p_job_suspend)(job, indefinitely));
}

int select_p_job_resume(job_record_t* job, bool indefinitely) {
  return notifyChange(STOCK(select_p_job_resume)(job, indefinitely));
}

FORWARD(select_p_job_ready);
FORWARD(select_p_select_nodeinfo_set_all);
#if SLURM_SINCE(26, 5)
FORWARD(select_p_job_mem_reduce);
#endif
#if !SLURM_SINCE(25, 5)
FORWARD(select_p_get_info_from_plugin);
FORWARD(select_p_job_init);
FORWARD(select_p_select_jobinfo_alloc);
FORWARD(select_p_select_jobinfo_copy);
FORWARD(select_p_select_jobinfo_free);
FORWARD(select_p_select_jobinfo_get);
FORWARD(select_p_select_jobinfo_pack);
FORWARD(select_p_select_jobinfo_set);
FORWARD(select_p_select_jobinfo_unpack);
FORWARD(select_p_select_nodeinfo_alloc);
FORWARD(select_p_select_nodeinfo_free);
FORWARD(select_p_select_nodeinfo_get);
FORWARD(select_p_select_nodeinfo_pack);
FORWARD(select_p_select_nodeinfo_unpack);
FORWARD(select_p_state_restore);
FORWARD(select_p_state_save);
FORWARD(select_p_step_finish);
FORWARD(select_p_step_pick_nodes);
FORWARD(select_p_step_start);
#endif
#if !SLURM_SINCE(23, 11)
FORWARD(select_p_resv_test);
#endif
#if !SLURM_SINCE(23, 2)
FORWARD(select_p_job_signal);
FORWARD(select_p_select_jobinfo_sprint);
FORWARD(select_p_select_jobinfo_xstrdup);
FORWARD(select_p_update_node_config);
#endif

}  // extern "C"
