#include "plugin/slurm/scheduling/limits.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "plugin/slurm/scheduling/with_choice.hpp"

namespace cohort::slurm {
namespace {

using Tres = std::vector<uint64_t>;

constexpr std::array kQosGrpTres = {WAIT_QOS_GRP_CPU,  WAIT_QOS_GRP_MEM, WAIT_QOS_GRP_NODE,
                                    WAIT_QOS_GRP_GRES, WAIT_QOS_GRP_UNK, WAIT_QOS_GRP_BILLING};
constexpr std::array kAssociationGrpTres = {WAIT_ASSOC_GRP_CPU,  WAIT_ASSOC_GRP_MEM, WAIT_ASSOC_GRP_NODE,
                                            WAIT_ASSOC_GRP_GRES, WAIT_ASSOC_GRP_UNK, WAIT_ASSOC_GRP_BILLING};

bool waitsFor(const job_record_t& job, std::span<const job_state_reason> reasons) {
  return std::ranges::find(reasons, job.state_reason) != reasons.end();
}

Tres demandOf(const job_record_t& job) {
  Tres demand(slurmctld_tres_cnt);
  if (job.tres_req_cnt != nullptr) std::copy_n(job.tres_req_cnt, demand.size(), demand.begin());
  demand[TRES_ARRAY_CPU] = std::max<uint64_t>(demand[TRES_ARRAY_CPU], job.total_cpus);
  return demand;
}

bool exceedsGrpTres(const slurmdb_assoc_rec_t* association, const Tres& demand) {
  for (std::size_t tres = 0; association != nullptr && tres < demand.size(); ++tres) {
    const uint64_t used = association->usage->grp_used_tres[tres];
    if (demand[tres] != NO_CONSUME_VAL64 && used + demand[tres] > association->grp_tres_ctld[tres])
      return true;
  }
  return false;
}

// The limit is on the cohort's QOS, or on an account above the user's own.
bool waitsForSharedGrpTres(const job_record_t& job, const Tres& demand) {
  if (waitsFor(job, kQosGrpTres)) return job.qos_blocking_ptr == job.part_ptr->qos_ptr;
  if (!waitsFor(job, kAssociationGrpTres) || job.assoc_ptr == nullptr) return false;
  return !exceedsGrpTres(job.assoc_ptr, demand) &&
         !exceedsGrpTres(job.assoc_ptr->usage->parent_assoc_ptr, demand);
}

// Whether a shared GrpTRES leaves room for the job once the victims have given back what they hold.
bool isRelieved(job_record_t& job, Tres demand, std::span<const JobRecord> victims) {
  for (const JobRecord victim : victims) {
    const uint64_t* held = recordOf(victim).tres_alloc_cnt;
    for (std::size_t tres = 0; held != nullptr && tres < demand.size(); ++tres) {
      if (held[tres] != NO_CONSUME_VAL64) demand[tres] -= std::min(demand[tres], held[tres]);
    }
  }
  return acct_policy_job_runnable_post_select(&job, demand.data(), true) ||
         !waitsForSharedGrpTres(job, demand);
}

// Without victims, a shared GrpTRES is overlooked.
WaitReason accountingLimitReached(job_record_t& job, std::optional<std::span<const JobRecord>> victims) {
  if (accounting_enforce == 0) return WAIT_NO_REASON;
  if (!acct_policy_job_runnable_pre_select(&job, false)) return job.state_reason;
  Tres demand = demandOf(job);
  const AssociationLocks locks;
  if (acct_policy_job_runnable_post_select(&job, demand.data(), true)) return WAIT_NO_REASON;
  const WaitReason limit = job.state_reason;
  if (!waitsForSharedGrpTres(job, demand)) return limit;
  return !victims || isRelieved(job, demand, *victims) ? WaitReason{WAIT_NO_REASON} : limit;
}

// The job asks for the others' licences on top of its own.
bool hasLicenses(job_record_t& job, std::span<const PromisedStart> others) {
  if (job.license_list == nullptr) return true;
  std::deque<Override<uint32_t>> raised;
  for (auto* own : Items<licenses_t>(job.license_list)) {
    raised.emplace_back(own->total);
    for (const PromisedStart& other : others) {
      for (const auto* theirs : Items<licenses_t>(recordOf(other.job).license_list)) {
        if (viewOf(theirs->name) == viewOf(own->name)) own->total += theirs->total;
      }
    }
  }
  return license_job_test(&job, time(nullptr), true) == SLURM_SUCCESS;
}

const job_array_struct_t* throttledArrayOf(const job_record_t& job) {
  const job_record_t* first = job.array_job_id != 0 ? find_job_record(job.array_job_id) : nullptr;
  const job_array_struct_t* array = first != nullptr ? first->array_recs : nullptr;
  return array != nullptr && array->max_run_tasks > 0 ? array : nullptr;
}

bool isThrottled(const job_record_t& job, std::span<const PromisedStart> others) {
  const job_array_struct_t* array = throttledArrayOf(job);
  if (array == nullptr) return false;
  const auto promised = std::ranges::count(
      others, job.array_job_id, [](const auto& other) { return recordOf(other.job).array_job_id; });
  return array->tot_run_tasks + promised >= array->max_run_tasks;
}

// Counts a pending job as running in the usage of its association and QOS, as backfill does with the parts of
// a heterogeneous job. It ends at the moment that it begins, and so leaves no usage behind.
class AsBegun {
 public:
  explicit AsBegun(const PromisedStart& start)
      : job_(recordOf(start.job)), chosen_(job_, start.choice), tres_(demandOf(job_)) {
    if (chosen_.obstacle() == WAIT_NO_REASON) adjust(acct_policy_job_begin);
  }
  AsBegun(const AsBegun&) = delete;
  AsBegun& operator=(const AsBegun&) = delete;
  ~AsBegun() {
    if (chosen_.obstacle() == WAIT_NO_REASON) adjust(acct_policy_job_fini);
  }

 private:
  void adjust(decltype(&acct_policy_job_begin) function) {
    const Time now = time(nullptr);
    const Override tres(job_.tres_alloc_cnt, tres_.data());
    const Override billing(job_.billable_tres);
    const Override limit(job_.time_limit, minutesOf(job_));
    const Override start(job_.start_time, now);
    const Override end(job_.end_time, now);
    const Override expectedEnd(job_.end_time_exp, now);
    // Pending, it goes on accruing age. Completing, it gives back all its running minutes.
    const Override state(job_.job_state, JOB_PENDING | JOB_COMPLETING);
    const Override resources(job_.job_resrcs, nullptr);
    const Override nodes(job_.node_cnt, 0);
    const Override partitions(job_.part_ptr_list, nullptr);  // Or the others would forget its submission.
#if SLURM_SINCE(23, 11)
    function(&job_, false);
#else
    function(&job_);
#endif
  }

  job_record_t& job_;
  WithChoice chosen_;
  Tres tres_;
};

}  // namespace

WaitReason limitReached(JobRecord record) {
  job_record_t& job = recordOf(record);
  return hasLicenses(job, {}) ? accountingLimitReached(job, std::nullopt) : WaitReason{WAIT_LICENSES};
}

bool countsEveryPromise(const PromisedStart& start) {
  const job_record_t& job = recordOf(start.job);
  return start.hasVictims || job.license_list != nullptr || throttledArrayOf(job) != nullptr;
}

WaitReason limitReached(const PromisedStart& start, std::span<const PromisedStart> others,
                        std::span<const JobRecord> victims) {
  job_record_t& job = recordOf(start.job);
  const WithChoice chosen(job, start.choice);
  if (chosen.obstacle() != WAIT_NO_REASON) return chosen.obstacle();
  if (isThrottled(job, others)) return WAIT_ARRAY_TASK_LIMIT;
  if (!hasLicenses(job, others)) return WAIT_LICENSES;
  std::deque<AsBegun> begun;
  if ((accounting_enforce & ACCOUNTING_ENFORCE_LIMITS) != 0) {
    // This is dear, and between two starts without victims, Slurm's own test at the start comes in time.
    for (const PromisedStart& other : others) {
      if (start.hasVictims || other.hasVictims) begun.emplace_back(other);
    }
  }
  return accountingLimitReached(job, victims);
}

}  // namespace cohort::slurm
