#include "plugin/slurm/scheduling/preflight.hpp"

#include <algorithm>

#include "plugin/slurm/jobs/preempt_classes.hpp"
#include "plugin/slurm/jobs/preemption.hpp"
#include "plugin/slurm/scheduling/limits.hpp"
#include "plugin/slurm/scheduling/reservations.hpp"
#include "plugin/slurm/scheduling/with_choice.hpp"

namespace cohort::slurm {
namespace {

bool hasDeadline(const job_record_t& job) { return job.deadline != 0 && job.deadline != NO_VAL; }

bool isStaging(const job_record_t& job) {
  return job.state_reason == WAIT_BURST_BUFFER_RESOURCE || job.state_reason == WAIT_BURST_BUFFER_STAGING;
}

// When Slurm refuses a heterogeneous batch job, it cancels the parts that it has made only after it has
// dropped its locks and answered. It frees no nodes then, so those of a part that had started would be lost.
bool mayYetBeRefused(const job_record_t& job, Time now) {
  return job.het_job_id != 0 && job.batch_flag != 0 && now <= job.details->submit_time + 1;
}

bool isIndependent(job_record_t* job, Time now, bool passive) {
  if (isBeingTried(*job)) return true;
  if (mayYetBeRefused(*job, now)) return false;
  if (!passive && hasDeadline(*job) && !deadline_ok(job, std::string("cohort").data())) return false;
  if (job->priority == 0 || job->part_ptr == nullptr || IS_JOB_COMPLETING(job) || IS_JOB_REVOKED(job))
    return false;
  if (job->details->prolog_running != 0 || (job->step_list != nullptr && list_count(job->step_list) > 0))
    return false;
  if (!passive) {
    // As Slurm's schedulers do. Without slurmdbd, 23.11 and 24.05 put InvalidAccount on each job they try.
    set_job_failed_assoc_qos_ptr(job);
    return job_independent(job) && (!isStaging(*job) || isStagedIn(JobRecord(job)));
  }
  return job->details->begin_time != 0 && job->details->begin_time <= now && !isStaging(*job) &&
         job->state_reason != WAIT_DEPENDENCY && job->state_reason != WAIT_DEP_INVALID;
}

WaitReason accessObstacle(job_record_t& job) {
  const AssociationLocks locks;
#if SLURM_SINCE(23, 2)
  const int qosStatus = part_policy_valid_qos(job.part_ptr, job.qos_ptr, job.user_id, &job);
#else
  const int qosStatus = part_policy_valid_qos(job.part_ptr, job.qos_ptr, &job);
#endif
  const slurmdb_assoc_rec_t* association = job.assoc_ptr;
  // The main scheduler tests this inline: the QOS may have been taken from the user since the submission.
  const bool lostQos = (accounting_enforce & ACCOUNTING_ENFORCE_QOS) != 0 && association != nullptr &&
                       job.qos_id != 0 && job.limit_set.qos == 0 &&
                       (association->usage == nullptr || !has(association->usage->valid_qos, job.qos_id));
  if (qosStatus != SLURM_SUCCESS || lostQos) return WAIT_QOS;
  char* account = association != nullptr ? association->acct : nullptr;
  return part_policy_valid_acct(job.part_ptr, account, &job) == SLURM_SUCCESS ? WAIT_NO_REASON : WAIT_ACCOUNT;
}

WaitReason obstacleTo(job_record_t& job, const WithChoice& chosen) {
  if (chosen.obstacle() != WAIT_NO_REASON) return chosen.obstacle();
  if ((job.part_ptr->state_up & PARTITION_SCHED) == 0) return WAIT_PART_DOWN;
  const WaitReason access = accessObstacle(job);
  if (access != WAIT_NO_REASON) return access;
  const bool isEarly = job.resv_name != nullptr && job.resv_ptr != nullptr &&
                       job.resv_ptr->start_time > time(nullptr) &&
                       (job.resv_ptr->flags & RESERVE_FLAG_FLEX) == 0;
  return isEarly ? WaitReason{WAIT_RESERVATION} : limitReached(JobRecord(&job));
}

Status statusOfIndependent(JobRecord record) {
  job_record_t& job = recordOf(record);
  Status status{Phase::Blocked};
  Hash hash;
  hash.add(record.fingerprint());
  for (const Choice& choice : choicesOf(record)) {
    const WaitReason obstacle = obstacleTo(job, WithChoice(job, choice));
    hash.add(obstacle == WAIT_NO_REASON, choice.timeLimit);
    if (obstacle == WAIT_NO_REASON) status.phase = Phase::Eligible;
    if (status.obstacle == WAIT_NO_REASON) status.obstacle = obstacle;
  }
  if (status.phase == Phase::Eligible) status.obstacle = WAIT_NO_REASON;
  status.fingerprint = hash.value();
  return status;
}

// Most jobs have one of a few sets.
std::shared_ptr<const NodeSet> sharedSetOf(bitstr_t* nodes) {
  constexpr std::size_t kMostKnown = 64;
  static std::vector<std::pair<Bitmap, std::shared_ptr<const NodeSet>>> known;
  if (bit_set_count(nodes) == bit_size(nodes)) return nullptr;
  auto found = std::ranges::find_if(known, [&](const auto& each) {
    return bit_size(each.first.get()) == bit_size(nodes) && bit_equal(each.first.get(), nodes) != 0;
  });
  if (found == known.end()) {
    if (known.size() == kMostKnown) known.pop_back();
    found = known.emplace(known.end(), bit_copy(nodes), std::make_shared<const NodeSet>(nodeSetOf(nodes)));
  }
  std::rotate(known.begin(), found, found + 1);
  return known.front().second;
}

}  // namespace

Status statusOf(JobRecord record, Time now, bool passive) {
  job_record_t* job = &recordOf(record);
  if (job->details == nullptr) return {};
  if (IS_JOB_RUNNING(job)) return {Phase::Running, record.fingerprint()};
  if (IS_JOB_SUSPENDED(job)) return {Phase::Suspended, record.fingerprint()};
  if (IS_JOB_PENDING(job) && isIndependent(job, now, passive)) return statusOfIndependent(record);
  // The test cancels a job whose dependency has failed, under kill_invalid_depend.
  return IS_JOB_PENDING(job) ? Status{Phase::Blocked, record.fingerprint()} : Status{};
}

std::optional<Terms> preflight(JobRecord record, const Choice& choice, Time now) {
  job_record_t& job = recordOf(record);
  const WithChoice chosen(job, choice);
  if (obstacleTo(job, chosen) != WAIT_NO_REASON) return std::nullopt;
  const UsableNodes usable(job, now);
  if (choice.magnetic && bit_ffs(usable.nodes()) < 0) return std::nullopt;

  Terms terms{.request = record.request(),
              .qosPriority = priorityOf(job.qos_ptr),
              .timeLimit = secondsOf(job),
              .nodes = sharedSetOf(usable.nodes()),
              .awaitsReservedNodes = usable.lacksReservedNodes(),
              .preemptableClasses = preemptableClasses(record, choice.partition)};
  // Slurm's check of limits compares only a job's most nodes with MaxNodes, and --nodelist sets its least.
  if (terms.request.nodeLimit > 0 && terms.request.minNodes > terms.request.nodeLimit) return std::nullopt;
  const Override start(job.start_time, now);
  terms.exemptTime = std::max<Time>(0, record.protectedUntil() - now);
  return terms;
}

Time endOfReservations(JobRecord record, Time now) {
  job_record_t& job = recordOf(record);
  const WithChoice chosen(job, choicesOf(record).at(0));
  if (chosen.obstacle() != WAIT_NO_REASON) return 0;
  const Time start = UsableNodes(job, now, true).start();
  return start > now ? start : 0;
}

NodeSet sharedNodes(JobRecord record, const Choice& choice) {
  job_record_t& job = recordOf(record);
  const WithChoice chosen(job, choice);
  const Bitmap nodes = bitmapOf({});
  bit_not(nodes.get());
  if (chosen.obstacle() == WAIT_NO_REASON) keepShared(job, nodes.get());
  return nodeSetOf(nodes.get());
}

Choice lengthened(JobRecord record, Choice choice, std::span<const NodeId> nodes, Time most, Time now) {
  Time least = choice.timeLimit / 60;
  most = std::min<Time>({most / 60, recordOf(record).time_limit, YEAR_MINUTES});
  while (least < most) {
    const Time middle = (least + most + 1) / 2;
    choice.timeLimit = middle * 60;
    const std::optional<Terms> terms = preflight(record, choice, now);
    if (terms &&
        std::ranges::all_of(nodes, [&](NodeId node) { return !terms->nodes || terms->nodes->at(node); })) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  choice.timeLimit = least * 60;
  return choice;
}

bool meetsDeadline(JobRecord record, std::span<const JobRecord> victims, Time now) {
  constexpr Time kExit = 10;  // For victims to exit and their epilogs to run.
  job_record_t& job = recordOf(record);
  if (!hasDeadline(job)) return true;
  Time start = now;
  for (const JobRecord victim : victims) start = std::max(start, now + graceTime(&recordOf(victim)) + kExit);
  const uint32_t minutes = job.time_min != 0 && job.time_min != NO_VAL ? job.time_min : job.time_limit;
  return start + (minutes < NO_VAL ? Time{minutes} * 60 : 0) <= job.deadline;
}

bool isStagedIn(JobRecord record) {
  job_record_t& job = recordOf(record);
  const int status = job.burst_buffer != nullptr ? bb_g_job_test_stage_in(&job, false) : 1;
  if (status != 1 && job.priority != 0) {
    record.setReason(status == 0 ? WAIT_BURST_BUFFER_STAGING : WAIT_BURST_BUFFER_RESOURCE);
  }
  return status == 1;
}

}  // namespace cohort::slurm
