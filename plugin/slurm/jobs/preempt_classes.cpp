#include "plugin/slurm/jobs/preempt_classes.hpp"

#include "plugin/slurm/jobs/preemption.hpp"
#include "plugin/slurm/records.hpp"

namespace cohort::slurm {
namespace {

bool goesByQos() { return otherPreemptType() == "preempt/qos"; }

// Ends the class of a job with --signal=R:, which Slurm lets onto the nodes of a MaxStartDelay reservation.
constexpr const char* kYields = ",R";

std::string siteClassOf(job_record_t& record) {
  constexpr uint16_t kModes = PREEMPT_MODE_SUSPEND | PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL;
  if (!slurmPreempts() || record.part_ptr == nullptr || (preemptMode(&record) & kModes) == 0) return "";
  if (!goesByQos()) return record.part_ptr->name;
  const AssociationLocks locks;
  return record.qos_ptr != nullptr ? stringOf(record.qos_ptr->name) : "";
}

// The nodes of a FLEX reservation's job need not be the reservation's.
bool evictsFromReservation(job_record_t& job) {
  return job_uses_max_start_delay_resv(&job) && (job.resv_ptr->flags & RESERVE_FLAG_FLEX) == 0;
}

}  // namespace

std::string preemptClassOf(JobRecord job, bool hasQueue) {
  job_record_t& record = recordOf(job);
  return (hasQueue ? "" : siteClassOf(record)) + ((record.warn_flags & KILL_JOB_RESV) != 0 ? kYields : "");
}

// The plugin is asked about made-up jobs. The victim has the higher priority, so PreemptMode's WITHIN and
// PRIORITY, which depend on more than the class, add no victims.
std::vector<std::string> preemptableClasses(JobRecord job, const std::string& partition) {
  const bool evicts = evictsFromReservation(recordOf(job));
  std::vector<std::string> classes;
  if (evicts) classes.emplace_back(kYields);
  if (!slurmPreempts()) return classes;

  const AssociationLocks locks;
  job_record_t preemptor{};
  preemptor.part_ptr = find_part_record(std::string(partition).data());
  preemptor.qos_ptr = recordOf(job).qos_ptr;
  if (preemptor.part_ptr == nullptr) return classes;
  job_record_t victim{};
  victim.priority = 1;
  const auto consider = [&](const std::string& name) {
    const bool allowed = otherAllows(&victim, &preemptor);
    if (allowed) classes.push_back(name);
    if (allowed || evicts) classes.push_back(name + kYields);
  };
  if (goesByQos()) {
    for (auto* qos : Items<slurmdb_qos_rec_t>(assoc_mgr_qos_list)) {
      victim.qos_ptr = qos;
      consider(stringOf(qos->name));
    }
  } else {
    for (auto* other : Items<part_record_t>(part_list)) {
      victim.part_ptr = other;
      consider(other->name);
    }
  }
  return classes;
}

// Slurm keeps the threshold to itself.
bool isExemptByPriority([[maybe_unused]] JobRecord job) {
#if SLURM_SINCE(23, 2)
  constexpr std::string_view kKey = "min_exempt_priority=";
  if (const char* setting = xstrcasestr(slurm_conf.preempt_params, kKey.data())) {
    char* end = nullptr;
    const unsigned long threshold = std::strtoul(setting + kKey.size(), &end, 10);
    return end != setting + kKey.size() && job.priority() > threshold;
  }
#endif
  return false;
}

}  // namespace cohort::slurm
