// A job's identity, times and priority, and what the engine writes to it.
#include <algorithm>
#include <numeric>

#include "plugin/slurm/records.hpp"

namespace cohort::slurm {
namespace {

constexpr std::string_view kReasonPrefix = "Cohort";

bool isRemainder(const job_record_t& job) {
  return job.array_recs != nullptr && job.array_recs->task_id_bitmap != nullptr;
}

bool isUnheld(const job_record_t& job) { return IS_JOB_PENDING((&job)) && job.priority != 0; }

Time secondsOf(uint32_t minutes) { return minutes < NO_VAL ? Time{minutes} * 60 : kNever; }

}  // namespace

JobId JobRecord::id() const { return recordOf(*this).job_id; }
std::uint32_t JobRecord::priority() const { return recordOf(*this).priority; }
bool JobRecord::priorityIsFixed() const { return recordOf(*this).direct_set_prio != 0; }
JobId JobRecord::leader() const { return recordOf(*this).het_job_id; }
Time JobRecord::submitTime() const { return recordOf(*this).details->submit_time; }
Time JobRecord::startTime() const { return recordOf(*this).start_time; }
bool JobRecord::isInteractive() const { return recordOf(*this).batch_flag == 0; }
std::int64_t JobRecord::nice() const { return std::int64_t{recordOf(*this).details->nice} - NICE_OFFSET; }
std::string_view JobRecord::systemComment() const { return viewOf(recordOf(*this).system_comment); }

std::uint32_t JobRecord::multifactor() const {
  const auto* factors = recordOf(*this).prio_factors;
  if (factors == nullptr || priorityIsFixed()) return priorityIsFixed() ? priority() : 1;
  double sum = factors->priority_age + factors->priority_assoc + factors->priority_fs + factors->priority_js +
               factors->priority_part + factors->priority_qos + factors->priority_site - factors->nice;
  if (const double* tres = factors->priority_tres) sum = std::accumulate(tres, tres + factors->tres_cnt, sum);
  return static_cast<std::uint32_t>(std::clamp<double>(sum, 1, UINT32_MAX));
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
  const slurmdb_qos_rec_t* qos = recordOf(*this).qos_ptr;
  return qos != nullptr && qos->priority < NO_VAL ? qos->priority : 0;
}

Time JobRecord::timeLimit() const {
  const job_record_t& job = recordOf(*this);
  if (!IS_JOB_PENDING((&job))) {
    return job.time_limit == INFINITE && job.preempt_time == 0 ? kNever : job.end_time - job.start_time;
  }
  if (job.time_limit != NO_VAL) return secondsOf(job.time_limit);
  Time longest = 0;
  for (const part_record_t* partition : partitionsOf(job)) {
    longest = std::max(longest, secondsOf(partition->default_time != NO_VAL ? partition->default_time
                                                                            : partition->max_time));
  }
  return longest;
}

Time JobRecord::protectedUntil() const {
  const AssociationLocks locks;
  return acct_policy_get_preemptable_time(&recordOf(*this));
}

bool JobRecord::requeueable() const {
  const job_record_t& job = recordOf(*this);
  return job.batch_flag != 0 && job.details->requeue != 0;
}

void JobRecord::setSystemComment(const std::string& text) const {
  if (systemComment() == text) return;
  assign(recordOf(*this).system_comment, text);
  last_job_update = time(nullptr);
}

bool JobRecord::setPriority(std::uint32_t priority, std::string_view partition,
                            std::uint32_t elsewhere) const {
  job_record_t& job = recordOf(*this);
  if (!isUnheld(job) || priority == 0) return false;
  const std::span<uint32_t> each = prioritiesOf(job);
  if (partition.empty() || elsewhere == 0 || each.empty()) elsewhere = priority;
  // The schedulers leave it with the priority of the partition that they tried last.
  bool changed = job.priority != priority && job.priority != elsewhere;
  if (changed) job.priority = priority;
  if (each.empty() || isBeingTried(job)) return changed;

  std::size_t index = 0;
  for (const part_record_t* candidate : partitionsOf(job)) {
    const uint32_t value = candidate->name == partition ? priority : elsewhere;
    for (int qos = 0; qos < qosCountOf(job) && index < each.size(); ++qos) {
      changed |= std::exchange(each[index++], value) != value;
    }
  }
  return changed;
}

void JobRecord::backdateAge(Time since) const {
  job_record_t& job = recordOf(*this);
  if (!isUnheld(job) || isBeingTried(job) || since <= 0) return;
  // After a requeue, Slurm would let it begin to age only in the scheduler's next pass.
  if (job.details->accrue_time == 0) acct_policy_handle_accrue_time(&job, false);
  if (job.details->accrue_time <= since) return;
  job.details->accrue_time = since;
  set_job_prio(&job);
}

// The scheduler leaves the text of WAIT_PRIORITY alone, on all but the jobs that it tries.
bool JobRecord::setReason(const std::string& text) const {
  job_record_t& job = recordOf(*this);
  if (!isUnheld(job)) return false;
  const std::string_view current = viewOf(job.state_desc);
  if (text.empty() ? !current.starts_with(kReasonPrefix) : current == text) return false;
  assign(job.state_desc, text);
  if (!text.empty()) {
    job.state_reason = WAIT_PRIORITY;
  } else if (job.state_reason == WAIT_PRIORITY) {
    job.state_reason = WAIT_NO_REASON;
  }
  return true;
}

void JobRecord::setExpectedStart(Time time) const {
  job_record_t& job = recordOf(*this);
  if (IS_JOB_PENDING((&job))) job.start_time = time < kNever ? time : 0;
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
