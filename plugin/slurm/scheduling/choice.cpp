#include <algorithm>

#include "plugin/slurm/scheduling/with_choice.hpp"

namespace cohort::slurm {
namespace {

std::vector<slurmdb_qos_rec_t*> qosOf(const job_record_t& job) {
  std::vector<slurmdb_qos_rec_t*> all;
#if SLURM_SINCE(24, 11)
  for (auto* qos : Items<slurmdb_qos_rec_t>(isBeingTried(job) ? nullptr : job.qos_list)) all.push_back(qos);
#endif
  if (all.empty()) all.push_back(job.qos_ptr);
  return all;
}

int tierOf(const Choice& choice) {
  const part_record_t* partition = find_part_record(std::string(choice.partition).data());
  return partition != nullptr ? partition->priority_tier : 0;
}

// Those that the job names, or else the magnetic ones that would draw it, and then none.
std::vector<std::string> reservationsOf(job_record_t& job) {
  std::vector<std::string> names;
  if (job.resv_name != nullptr) {
    for (const auto* named : Items<slurmctld_resv_t>(isBeingTried(job) ? nullptr : job.resv_list)) {
      names.emplace_back(named->name);
    }
    if (names.empty()) names.emplace_back(job.resv_ptr != nullptr ? job.resv_ptr->name : job.resv_name);
    return names;
  }
  if (job.het_job_id == 0 && job.part_ptr != nullptr && get_magnetic_resv_count() > 0) {
    const OwnedList queue(list_create(xfree_ptr));
    job_queue_req_t request{.job_ptr = &job, .job_queue = queue.get(), .part_ptr = job.part_ptr};
    job_resv_append_magnetic(&request);
    for (const auto* drawn : Items<job_queue_rec_t>(queue.get())) {
      if (!drawn->use_prefer) names.emplace_back(drawn->resv_ptr->name);
    }
  }
  names.emplace_back();
  return names;
}

}  // namespace

std::vector<Choice> choicesOf(JobRecord record) {
  job_record_t& job = recordOf(record);
  std::vector<Time> limits{0};
  if (job.time_min != 0 && job.time_min < std::min(job.time_limit, NO_VAL))
    limits.push_back(job.time_min * 60L);

  std::vector<Choice> choices;
  for (const std::string& reservation : reservationsOf(job)) {
    const bool magnetic = job.resv_name == nullptr && !reservation.empty();
    const auto first = std::ssize(choices);
    for (const Time limit : limits) {
      for (const part_record_t* partition : partitionsOf(job)) {
        for (const slurmdb_qos_rec_t* qos : qosOf(job)) {
          choices.push_back({partition->name, nameOf(qos), reservation, magnetic, limit});
        }
      }
    }
    std::stable_sort(choices.begin() + first, choices.end(),
                     [](const Choice& a, const Choice& b) { return tierOf(a) > tierOf(b); });
  }
  return choices;
}

WithChoice::WithChoice(job_record_t& job, const Choice& choice)
    : job_(job),
      saved_{job.part_ptr,
             job.qos_ptr,
             job.qos_id,
             job.resv_ptr,
             job.resv_id,
             job.time_limit,
             job.limit_set.time,
             job.priority,
             job.state_reason,
             std::exchange(job.state_desc, nullptr),
             job.details->pn_min_memory,
             job.details->cpus_per_task,
             job.details->min_cpus,
             job.details->max_cpus,
             job.details->pn_min_cpus,
             std::exchange(job.tres_per_task, xstrdup(job.tres_per_task))} {
  // The check also gives the job this partition's memory defaults.
  job_record_t* checked = &job;
  if (apply(choice)) obstacle_ = job_limits_check(&checked, false);
}

bool WithChoice::apply(const Choice& choice) {
  if (job_.part_ptr == nullptr || choice.partition != job_.part_ptr->name) {
    job_.part_ptr = find_part_record(std::string(choice.partition).data());
    if (job_.part_ptr == nullptr) return false;
  }
  for (slurmdb_qos_rec_t* qos : qosOf(job_)) {
    if (qos == nullptr || nameOf(qos) != choice.qos) continue;
    job_.qos_ptr = qos;
    job_.qos_id = qos->id;
  }
  if (!choice.reservation.empty()) {
    job_.resv_ptr = find_resv_name(std::string(choice.reservation).data());
    if (job_.resv_ptr == nullptr) return false;
    job_.resv_id = job_.resv_ptr->resv_id;
  }
  drawn_ = choice.magnetic && job_.resv_name == nullptr;
  if (drawn_) {
    assign(job_.resv_name, choice.reservation);
    job_.bit_flags |= JOB_MAGNETIC;
  }
  if (choice.timeLimit != 0) job_.time_limit = choice.timeLimit / 60;
  if (job_.deadline != 0 && job_.deadline != NO_VAL) {
    job_.time_limit =
        std::min<Time>(minutesOf(job_), std::max<Time>(1, (job_.deadline - time(nullptr)) / 60));
  }
  return true;
}

WithChoice::~WithChoice() {
  if (!IS_JOB_PENDING((&job_))) {
    xfree(saved_.reasonText);
    xfree(saved_.tresPerTask);
    return;
  }
  if (drawn_) job_resv_clear_magnetic_flag(&job_);
  xfree(job_.state_desc);
  job_.part_ptr = saved_.partition;
  job_.qos_ptr = saved_.qos;
  job_.qos_id = saved_.qosId;
  job_.resv_ptr = saved_.reservation;
  job_.resv_id = saved_.reservationId;
  job_.time_limit = saved_.timeLimit;
  job_.limit_set.time = saved_.timeLimitOrigin;
  job_.priority = saved_.priority;
  job_.state_reason = saved_.reason;
  job_.state_desc = saved_.reasonText;
  job_.details->pn_min_memory = saved_.memory;
  job_.details->cpus_per_task = saved_.cpusPerTask;
  job_.details->min_cpus = saved_.minCpus;
  job_.details->max_cpus = saved_.maxCpus;
  job_.details->pn_min_cpus = saved_.minCpusPerNode;
  xfree(job_.tres_per_task);
  job_.tres_per_task = saved_.tresPerTask;
}

}  // namespace cohort::slurm
