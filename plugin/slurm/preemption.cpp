#include "plugin/slurm/preemption.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "plugin/slurm/guard.hpp"
#include "plugin/slurm/hooks.hpp"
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

bool governed(const part_record_t* partition) {
  bool result = false;
  if (partition != nullptr) guarded("finding a queue", [&] { result = hooks::governs(partition->name); });
  return result;
}

bool deferred(const part_record_t* partition) { return otherPlugin != nullptr && !governed(partition); }

// Suspending frees no memory or device, and a borrower has to leave even if its mode is OFF.
uint16_t stoppingMode(uint16_t mode) {
  return mode == PREEMPT_MODE_CANCEL ? PREEMPT_MODE_CANCEL : PREEMPT_MODE_REQUEUE;
}

bool sendsUserSignal() {
#if SLURM_SINCE(23, 2)
  if (xstrcasestr(slurm_conf.preempt_params, "send_user_signal") != nullptr) return true;
#endif
  return xstrcasestr(slurm_conf.slurmctld_params, "preempt_send_user_signal") != nullptr;
}

}  // namespace

void deferPreemptionTo(const std::string& type) {
  plugin_unload(std::exchange(otherPlugin, nullptr));
  if (type.empty() || type == "preempt/none") return;
  if (type == "preempt/cohort") throw std::runtime_error("preempt/cohort cannot defer to itself");
  auto names = Functions::kNames;
  otherPlugin =
      plugin_load_and_link(type.c_str(), names.size(), names.data(), reinterpret_cast<void**>(&other));
  if (otherPlugin == nullptr) throw std::runtime_error("PluginDir has no " + type);
}

bool slurmPreempts() { return otherPlugin != nullptr && slurm_conf.preempt_mode != PREEMPT_MODE_OFF; }

bool goesFirst(job_queue_rec_t* preemptor, job_queue_rec_t* victim) {
  return deferred(preemptor->part_ptr) && deferred(victim->part_ptr) && other.goesFirst(preemptor, victim);
}

bool preemptable(job_record_t* victim, job_record_t* preemptor) {
  return deferred(preemptor->part_ptr) && deferred(victim->part_ptr) && other.preemptable(victim, preemptor);
}

uint16_t configuredPreemptMode(const part_record_t& partition, const slurmdb_qos_rec_t* qos) {
  uint16_t mode = slurm_conf.preempt_mode;
  if (qos != nullptr && qos->preempt_mode != 0) mode = qos->preempt_mode;
  if (partition.preempt_mode != NO_VAL16) mode = partition.preempt_mode;
  return mode & (PREEMPT_MODE_SUSPEND | PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL);
}

uint16_t preemptMode(job_record_t* job) {
  if (deferred(job->part_ptr)) return other.mode(job);
  if (job->part_ptr == nullptr) return PREEMPT_MODE_OFF;
  const uint16_t mode = configuredPreemptMode(*job->part_ptr, job->qos_ptr);
  return governed(job->part_ptr) ? stoppingMode(mode) : mode;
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

Time JobRecord::preempt(JobRecord preemptor) const {
  if (slurm_conf.preempt_type == nullptr) throw std::runtime_error("preempting needs a PreemptType");
  job_record_t* victim = &recordOf(findJob(leader()).value_or(*this));
  const auto stopped = [&] { return !IS_JOB_RUNNING(victim) && !IS_JOB_SUSPENDED(victim); };
  if (stopped()) return 0;

  preempt_send_user_signal = sendsUserSignal();  // Slurm sets it only when it preempts by itself.
  slurm_job_preempt(victim, &recordOf(preemptor), stoppingMode(slurm_job_preempt_mode(victim)), true);
  last_job_update = time(nullptr);
  if (stopped()) return 0;

  Time graceEnd = victim->end_time;
  for (auto* part : Items<job_record_t>(victim->het_job_list)) graceEnd = std::max(graceEnd, part->end_time);
  return graceEnd;
}

}  // namespace cohort::slurm
