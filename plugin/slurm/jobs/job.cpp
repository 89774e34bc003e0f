// A job's identity, times and priority.
#include <algorithm>

#include "plugin/slurm/records.hpp"

namespace cohort::slurm {
namespace {

bool isRemainder(const job_record_t& job) {
  return job.array_recs != nullptr && job.array_recs->task_id_bitmap != nullptr;
}

}  // namespace

JobId JobRecord::id() const { return recordOf(*this).job_id; }

JobId JobRecord::leader() const { return recordOf(*this).het_job_id; }
Time JobRecord::submitTime() const { return recordOf(*this).details->submit_time; }
Time JobRecord::startTime() const { return recordOf(*this).start_time; }
bool JobRecord::isInteractive() const { return recordOf(*this).batch_flag == 0; }
std::int64_t JobRecord::nice() const { return std::int64_t{recordOf(*this).details->nice} - NICE_OFFSET; }
std::string_view JobRecord::systemComment() const { return viewOf(recordOf(*this).system_comment); }

std::string JobRecord::account() const { return stringOf(recordOf(*this).account); }
std::string JobRecord::qos() const { return nameOf(recordOf(*this).qos_ptr); }
std::string JobRecord::user() const { return stringOf(uid_to_string_cached(recordOf(*this).user_id)); }

// The schedulers leave the job with the priority of the partition that they tried last.
std::uint32_t JobRecord::priority() const {
  const job_record_t& job = recordOf(*this);
  const std::span<uint32_t> each = prioritiesOf(job);
  const bool hasOne =
      each.empty() || job.priority == 0 || job.direct_set_prio != 0 || !IS_JOB_PENDING((&job));
  return hasOne ? job.priority : std::max(1U, std::ranges::max(each));
}

std::vector<NodeId> JobRecord::nodes() const {
  const job_resources_t* held = recordOf(*this).job_resrcs;
  return bitsOf(held != nullptr ? held->node_bitmap : nullptr);
}

std::string JobRecord::name() const {
  const job_record_t& job = recordOf(*this);
  if (job.het_job_id != 0) return std::to_string(job.het_job_id) + '+' + std::to_string(job.het_job_offset);
  if (job.array_task_id == NO_VAL || isRemainder(job)) return std::to_string(job.job_id);
  return std::to_string(job.array_job_id) + '_' + std::to_string(job.array_task_id);
}

std::vector<std::string> JobRecord::partitions() const {
  std::vector<std::string> names;
  for (const part_record_t* partition : partitionsOf(recordOf(*this))) names.emplace_back(partition->name);
  return names;
}

int JobRecord::parts() const {
  const job_record_t* first = leader() != 0 ? find_job_record(leader()) : nullptr;
  return first != nullptr && first->het_job_list != nullptr ? list_count(first->het_job_list) : 1;
}

Count JobRecord::arrayTasksLeft() const {
  const job_record_t& job = recordOf(*this);
  return isRemainder(job) ? job.array_recs->task_cnt : 0;
}

std::int64_t JobRecord::qosPriority() const {
  const job_record_t& job = recordOf(*this);
#if SLURM_SINCE(24, 11)
  // The schedulers leave qos_ptr at whichever they tried last.
  if (IS_JOB_PENDING((&job)) && job.qos_list != nullptr && !isBeingTried(job)) {
    std::int64_t highest = 0;
    for (const auto* qos : Items<slurmdb_qos_rec_t>(job.qos_list))
      highest = std::max(highest, priorityOf(qos));
    return highest;
  }
#endif
  return priorityOf(job.qos_ptr);
}

bool JobRecord::sharesNodesWith(JobRecord other) const {
  const part_record_t* own = recordOf(*this).part_ptr;
  const part_record_t* theirs = recordOf(other).part_ptr;
  return own != nullptr && theirs != nullptr && own->node_bitmap != nullptr &&
         theirs->node_bitmap != nullptr && bit_overlap_any(own->node_bitmap, theirs->node_bitmap) != 0;
}

bool JobRecord::goesBefore(JobRecord other) const {
  const auto key = [](JobRecord job) {
    const part_record_t* partition = recordOf(job).part_ptr;
    return std::tuple(partition != nullptr ? partition->priority_tier : 0, job.priority(), -job.submitTime(),
                      -JobId{recordOf(job).array_job_id != 0 ? recordOf(job).array_job_id : job.id()});
  };
  return key(*this) > key(other);
}

Time JobRecord::timeLimit() const {
  const job_record_t& job = recordOf(*this);
  if (IS_JOB_PENDING((&job))) return job.part_ptr != nullptr ? secondsOf(job) : kNever;
  return job.time_limit == INFINITE && job.preempt_time == 0 ? kNever : job.end_time - job.start_time;
}

std::string JobRecord::reservation() const {
  const slurmctld_resv_t* reservation = recordOf(*this).resv_ptr;
  return reservation != nullptr ? reservation->name : "";
}

Time JobRecord::protectedUntil() const {
  const AssociationLocks locks;
  return acct_policy_get_preemptable_time(&recordOf(*this));
}

bool JobRecord::requeueable() const {
  const job_record_t& job = recordOf(*this);
  return job.batch_flag != 0 && job.details->requeue != 0;
}

std::optional<JobRecord> findJob(JobId id) {
  job_record_t* job = id > 0 && id < NO_VAL ? find_job_record(id) : nullptr;
  if (job == nullptr) return std::nullopt;
  return JobRecord(job);
}

void forEachJob(const std::function<void(JobRecord)>& visit) {
  for (auto* job : Items<job_record_t>(job_list)) visit(JobRecord(job));
}

}  // namespace cohort::slurm
