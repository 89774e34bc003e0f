#include "plugin/slurm/cluster/controller.hpp"

#include <filesystem>

#include "plugin/slurm/jobs/preemption.hpp"
#include "plugin/slurm/records.hpp"
#include "plugin/slurm/scheduling/passes.hpp"

namespace cohort::slurm {
namespace {

constexpr slurmctld_lock_t kLevels = {
    .conf = READ_LOCK, .job = WRITE_LOCK, .node = WRITE_LOCK, .part = READ_LOCK, .fed = READ_LOCK};

std::string confFolder() {
  std::string name = "cohort.yaml";
  char* path = get_extra_conf_path(name.data());
  const std::filesystem::path file = path;
  xfree(path);
  return file.parent_path();
}

std::string grpTresOf(const slurmdb_qos_rec_t* qos) {
  std::string text;
  for (uint32_t tres = 0; qos != nullptr && qos->grp_tres_ctld != nullptr && tres < g_tres_count; ++tres) {
    if (qos->grp_tres_ctld[tres] == INFINITE64) continue;
    if (!text.empty()) text += ',';
    text += stringOf(assoc_mgr_tres_name_array[tres]) + '=' + std::to_string(qos->grp_tres_ctld[tres]);
  }
  return text;
}

}  // namespace

// At shutdown slurmctld waits for its server threads, and then saves no state if it finds a lock taken.
Locks::Locks() {
  server_thread_incr();
  lock_slurmctld(kLevels);
  endLift();
}

Locks::~Locks() {
  unlock_slurmctld(kLevels);
  server_thread_decr();
}

void logError(const std::string& text) { error("cohort: %s", text.c_str()); }
void logInfo(const std::string& text) { info("cohort: %s", text.c_str()); }
bool logsDetail() { return (slurm_conf.debug_flags & DEBUG_FLAG_SELECT_TYPE) != 0; }

void logDetail(const std::string& text) {
  if (logsDetail()) logInfo(text);
}

Configuration configuration() {
  return {
      .confFolder = confFolder(),
      .stateFolder = stringOf(slurm_conf.state_save_location),
      .topologyPlugin = stringOf(slurm_conf.topology_plugin),
      .topologyParam = stringOf(slurm_conf.topology_param),
      .selectType = stringOf(slurm_conf.select_type),
      .priorityType = stringOf(slurm_conf.priority_type),
      .preemptType = stringOf(slurm_conf.preempt_type),
      .memoryIsConsumable = memoryIsConsumable(),

      .usersMayTop = xstrcasestr(slurm_conf.sched_params, "enable_user_top") != nullptr,

      .killWait = slurm_conf.kill_wait,
  };
}

// slurmctld starts the thread that saves its state when all else is ready, and joins it when it steps down.
bool inCharge() { return slurmctld_config.thread_id_save != 0 && slurmctld_config.shutdown_time == 0; }

Changes lastChanges() {
  return {last_job_update, last_node_update, last_part_update, last_resv_update, slurm_conf.last_update};
}

std::vector<Partition> partitions() {
  const AssociationLocks locks;
  std::vector<Partition> result;
  for (const auto* partition : Items<part_record_t>(part_list)) {
    result.push_back({
        .name = partition->name,
        .qos = stringOf(partition->qos_char),
        .nodes = nodeSetOf(partition->node_bitmap),
        .up = (partition->state_up & PARTITION_SCHED) != 0,
        .priorityTier = partition->priority_tier,
        .oversubscribes = (partition->max_share & ~SHARED_FORCE) > 1,
        .preemptMode = preempt_mode_string(configuredPreemptMode(*partition, nullptr)),
        .qosGrpTres = grpTresOf(partition->qos_ptr),
    });
  }
  return result;
}

void schedule() { ::schedule(false); }

}  // namespace cohort::slurm
