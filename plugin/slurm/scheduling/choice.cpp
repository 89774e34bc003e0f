#include <algorithm>

#include "plugin/slurm/jobs/job_writes.hpp"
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

int tierOf(std::string partition) {
  const part_record_t* record = find_part_record(partition.data());
  return record != nullptr ? record->priority_tier : 0;
}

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
    std::stable_sort(choices.begin() + first, choices.end(), [](const Choice& a, const Choice& b) {
      return tierOf(a.partition) > tierOf(b.partition);
    });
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
  const bool isInPartition = job_.part_ptr != nullptr && choice.partition == job_.part_ptr->name;
  part_record_t* partition =
      isInPartition ? job_.part_ptr : find_part_record(std::string(choice.partition).data());
  slurmctld_resv_t* reservation =
      choice.reservation.empty() ? nullptr : find_resv_name(std::string(choice.reservation).data());
  if (partition == nullptr || (reservation == nullptr && !choice.reservation.empty())) return false;
  const std::vector<slurmdb_qos_rec_t*> all = qosOf(job_);
  const auto qos = std::ranges::find(all, choice.qos, nameOf);
  drawn_ = choice.magnetic && job_.resv_name == nullptr;
  writeChoice(job_, choice, *partition, qos != all.end() ? *qos : nullptr, reservation);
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
