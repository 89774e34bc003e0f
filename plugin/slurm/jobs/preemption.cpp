#include "plugin/slurm/jobs/preemption.hpp"

#include <array>
#include <stdexcept>

#include "plugin/slurm/guard.hpp"
#include "plugin/slurm/hooks.hpp"
#include "plugin/slurm/jobs/grace.hpp"
#include "plugin/slurm/records.hpp"

namespace cohort::slurm {
namespace {

// A stock preempt plugin's functions, in the order of kNames.
struct Functions {
  bool (*goesFirst)(job_queue_rec_t*, job_queue_rec_t*);
  bool (*preemptable)(job_record_t*, job_record_t*);
#if SLURM_SINCE(25, 5)
  uint16_t (*mode)(job_record_t*);
  uint32_t (*graceTime)(job_record_t*);
  uint32_t (*rank)(job_record_t*);

  static constexpr std::array kNames = {"preempt_p_job_preempt_check", "preempt_p_preemptable",
                                        "preempt_p_get_mode", "preempt_p_get_grace_time",
                                        "preempt_p_get_prio"};
#else
  int (*getData)(job_record_t*, slurm_preempt_data_type_t, void*);

  static constexpr std::array kNames = {"preempt_p_job_preempt_check", "preempt_p_preemptable",
                                        "preempt_p_get_data"};

  uint16_t mode(job_record_t* job) const { return get<uint16_t>(job, PREEMPT_DATA_MODE); }
  uint32_t graceTime(job_record_t* job) const { return get<uint32_t>(job, PREEMPT_DATA_GRACE_TIME); }
  uint32_t rank(job_record_t* job) const { return get<uint32_t>(job, PREEMPT_DATA_PRIO); }

  template <class T>
  T get(job_record_t* job, slurm_preempt_data_type_t type) const {
    T value{};
    getData(job, type, &value);
    return value;
  }
#endif
};

plugin_handle_t otherPlugin = nullptr;
Functions other{};
std::string otherType;

bool governed(const part_record_t* partition) {
  bool result = false;
  if (partition != nullptr) guarded("finding a queue", [&] { result = hooks::governs(partition->name); });
  return result;
}

bool deferred(const part_record_t* partition) { return otherPlugin != nullptr && !governed(partition); }

}  // namespace

void deferPreemptionTo(const std::string& type) {
  plugin_unload(std::exchange(otherPlugin, nullptr));
  otherType.clear();
  if (type.empty() || type == "preempt/none") return;
  if (type == "preempt/cohort") throw std::runtime_error("preempt/cohort cannot defer to itself");
  auto names = Functions::kNames;
  otherPlugin =
      plugin_load_and_link(type.c_str(), names.size(), names.data(), reinterpret_cast<void**>(&other));
  if (otherPlugin == nullptr) throw std::runtime_error("PluginDir has no " + type);
  otherType = type;
}

const std::string& otherPreemptType() { return otherType; }

bool otherAllows(job_record_t* victim, job_record_t* preemptor) {
  return other.preemptable(victim, preemptor);
}

int underOtherPreemptType(int (*reconfigureConsTres)()) {
  const bool defers = !otherType.empty() && viewOf(slurm_conf.preempt_type) == "preempt/cohort";
  const Override name(slurm_conf.preempt_type, defers ? otherType.data() : slurm_conf.preempt_type);
  return reconfigureConsTres();
}

bool slurmPreempts() { return otherPlugin != nullptr && slurm_conf.preempt_mode != PREEMPT_MODE_OFF; }

bool goesFirst(job_queue_rec_t* preemptor, job_queue_rec_t* victim) {
  return deferred(preemptor->part_ptr) && deferred(victim->part_ptr) && other.goesFirst(preemptor, victim);
}

bool preemptable(job_record_t* victim, job_record_t* preemptor) {
  return deferred(preemptor->part_ptr) && deferred(victim->part_ptr) && otherAllows(victim, preemptor);
}

uint16_t configuredPreemptMode(const part_record_t& partition, const slurmdb_qos_rec_t* qos) {
  uint16_t mode = slurm_conf.preempt_mode;
  if (qos != nullptr && qos->preempt_mode != 0) mode = qos->preempt_mode;
  if (partition.preempt_mode != NO_VAL16) mode = partition.preempt_mode;
  return mode & (PREEMPT_MODE_SUSPEND | PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL);
}

uint16_t stoppingMode(uint16_t mode) {
  return mode == PREEMPT_MODE_CANCEL ? PREEMPT_MODE_CANCEL : PREEMPT_MODE_REQUEUE;
}

uint16_t preemptMode(job_record_t* job) {
  if (job->part_ptr == nullptr) return PREEMPT_MODE_OFF;
  const uint16_t mode =
      deferred(job->part_ptr) ? other.mode(job) : configuredPreemptMode(*job->part_ptr, job->qos_ptr);
  bool ours = governed(job->part_ptr);
  if (!ours) guarded("reading a note", [&] { ours = isVictim(JobRecord(job)); });
  return ours ? stoppingMode(mode) : mode;
}

// The partition's, else that of the job's QOS, else that of the partition's QOS.
uint32_t graceTime(job_record_t* job) {
  if (deferred(job->part_ptr)) return other.graceTime(job);
  if (job->part_ptr == nullptr) return 0;
  if (job->part_ptr->grace_time != 0) return job->part_ptr->grace_time;
  for (const slurmdb_qos_rec_t* qos : {job->qos_ptr, job->part_ptr->qos_ptr}) {
    if (qos != nullptr && qos->grace_time != 0 && qos->grace_time < NO_VAL) return qos->grace_time;
  }
  return 0;
}

uint32_t victimRank(job_record_t* job) { return deferred(job->part_ptr) ? other.rank(job) : 0; }

}  // namespace cohort::slurm
