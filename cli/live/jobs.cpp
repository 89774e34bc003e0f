#include "cli/live/jobs.hpp"

#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>
#include <set>

#include "base/fields.hpp"
#include "cli/holdings.hpp"
#include "cli/live/job_record.hpp"
#include "cli/live/usable_nodes.hpp"
#include "core/teams/queue_chooser.hpp"
#include "job/variants.hpp"

namespace cohort::live {
namespace {

std::string labelOf(const slurm_job_info_t& job) {
  if (job.array_task_str != nullptr) return fmt::format("{}_[{}]", job.array_job_id, job.array_task_str);
  if (job.array_task_id != NO_VAL) return fmt::format("{}_{}", job.array_job_id, job.array_task_id);
  if (job.het_job_id != 0) return fmt::format("{}+{}", job.het_job_id, job.het_job_offset);
  return fmt::to_string(job.job_id);
}

bool holdsResources(const slurm_job_info_t& job) {
  const std::uint32_t state = job.job_state & JOB_STATE_BASE;
  return state == JOB_RUNNING || state == JOB_SUSPENDED;
}

// Whether Slurm would start the job if the policy let it and the nodes were free.
bool isEligible(const slurm_job_info_t& job, Time now) {
  if ((job.job_state & JOB_STATE_BASE) != JOB_PENDING || (job.job_state & JOB_COMPLETING) != 0) return false;
  if (job.priority == 0 || job.eligible_time == 0 || job.eligible_time > now) return false;
  return textOf(job.state_desc).starts_with("Cohort") || job.state_reason == WAIT_NO_REASON ||
         job.state_reason == WAIT_PRIORITY || job.state_reason == WAIT_RESOURCES ||
         job.state_reason == WAIT_NODE_NOT_AVAIL || job.state_reason == WAIT_TIME;
}

std::vector<std::string> listOf(const char* text) {
  std::vector<std::string> names;
  for (std::string_view rest = text != nullptr ? text : ""; !rest.empty();)
    names.emplace_back(takeField(rest, ","));
  return names;
}

// Of a list such as "ann,bob", or "-eve" for all others.
bool admits(const std::string& list, const std::string& name) {
  const std::vector<std::string> names = listOf(list.c_str());
  if (list.empty() || list.starts_with('-')) return std::ranges::count(names, '-' + name) == 0;
  return std::ranges::count(names, name) > 0;
}

// Of a running job only what it holds matters. Most then need no details for each node.
void reshapeAsHeld(Job& job) {
  job.variant().shape = {.tasks = 0, .perTask = totalOf(job)};
  for (const Holding& holding : job.holdings) job.variant().shape.tasks += holding.tasks;
  for (auto& entry : job.variant().shape.perTask) entry.second /= job.variant().shape.tasks;
  for (Holding& holding : job.holdings) {
    if (heldOn(job, {holding.node, holding.tasks}) == holding.resources) holding.resources.clear();
  }
}

JobInfo infoOf(const slurm_job_info_t& job) {
  JobInfo info{job.job_id,          labelOf(job),
               job.partition,       slurm_job_state_string(job.job_state & JOB_STATE_BASE),
               textOf(job.name),    job.user_id,
               textOf(job.account), reasonOf(job)};
  info.eligibleTime = job.eligible_time;
  info.qos = textOf(job.qos);
  info.note = readNote(textOf(job.system_comment));
  return info;
}

// Follows plugin/jobs/describe.cpp, to which tests/live/test_one_view.py holds it.
class JobReader {
 public:
  JobReader(ClusterView& cluster, const Policy& policy, const QueueChooser& chooser, const Machines& machines,
            Time now)
      : cluster_(cluster),
        settings_(policy.settings),
        chooser_(chooser),
        machines_(machines),
        usable_(cluster, now),
        now_(now) {}

  Job jobOf(const slurm_job_info_t& record, const JobNote& note) {
    Job job;
    job.id = record.job_id;
    job.account = textOf(record.account);
    job.user = userOf(record.user_id);
    job.leader = record.het_job_id;
    job.submitTime = record.submit_time;
    job.requeueable = record.batch_flag != 0 && record.requeue != 0;
    holdsResources(record) ? readRunning(record, note, job) : readPending(record, note, job);
    applyNote(note, job);
    if (!job.holdings.empty()) reshapeAsHeld(job);
    return job;
  }

 private:
  const std::string& userOf(uid_t uid) {
    const auto [entry, isNew] = users_.try_emplace(uid);
    if (isNew) {
      const passwd* user = getpwuid(uid);
      entry->second = user != nullptr ? user->pw_name : std::to_string(uid);
    }
    return entry->second;
  }

  Variant variantOf(const slurm_job_info_t& record, JobNote note, const Request& request,
                    const std::string& partition, const std::string& qos) {
    if (cluster_.qos.contains(qos)) note.priority = cluster_.qos[qos].priority;
    Variant variant = variantIn(partition, chooser_.queueOf(partition, textOf(record.account), qos), request,
                                std::int64_t{record.nice} - NICE_OFFSET, note, settings_.jobDefaults);
    variant.qos = qos;
    return variant;
  }

  void readRunning(const slurm_job_info_t& record, const JobNote& note, Job& job) {
    const std::string partition = listOf(record.partition).at(0);
    const Request request = requestOf(record, note, cluster_, partition);
    job.variant() = variantOf(record, note, request, partition, textOf(record.qos));
    job.variant().reservation = textOf(record.resv_name);
    if (record.time_limit != INFINITE)
      job.variant().timeLimit = std::max<Time>(record.end_time - record.start_time, 0);
    job.running = true;
    job.startTime = record.start_time;
    job.protectedUntil = record.preemptable_time;
    job.holdings = holdingsOf(record, note, request, cluster_, machines_);
  }

  void readPending(const slurm_job_info_t& record, const JobNote& note, Job& job) {
    job.multifactor = record.priority;
    job.constraint = textOf(record.features);
    job.prefer = textOf(record.prefer);
    if (!choosesFromNodeList(record, note, cluster_)) job.requiredNodes = cluster_.idsOf(record.req_nodes);
    std::vector<std::string> qosNames = listOf(record.qos);
    if (qosNames.empty()) qosNames.emplace_back();
    std::vector<Variant> plain;
    for (const std::string& partition : listOf(record.partition)) {
      const Request request = requestOf(record, note, cluster_, partition);
      for (const std::string& qos : qosNames)
        plain.push_back(variantOf(record, note, request, partition, qos));
    }
    job.variants.clear();
    for (const std::string& reservation : reservationsOf(record, job)) {
      for (const std::uint32_t minutes : minutesOf(record)) {
        for (Variant variant : plain) {
          variant.reservation = reservation;
          variant.timeLimit = minutes == NO_VAL     ? cluster_.defaults[variant.partition].timeLimit
                              : minutes == INFINITE ? kNever
                                                    : Time{minutes} * 60;
          usable_.narrow(record, variant);
          job.variants.push_back(std::move(variant));
        }
      }
    }
  }

  static std::vector<std::uint32_t> minutesOf(const slurm_job_info_t& record) {
    if (record.time_min == 0 || record.time_min >= std::min(record.time_limit, NO_VAL))
      return {record.time_limit};
    return {record.time_limit, record.time_min};
  }

  // Those that the job names, or else the magnetic ones that would draw it, and then none.
  std::vector<std::string> reservationsOf(const slurm_job_info_t& record, const Job& job) const {
    std::vector<std::string> names = listOf(record.resv_name);
    if (!names.empty()) return names;
    for (const Reservation& each : cluster_.reservations) {
      if (each.magnetic && each.start <= now_ && job.leader == 0 && admits(each.users, job.user) &&
          admits(each.accounts, job.account)) {
        names.push_back(each.name);
      }
    }
    names.emplace_back();
    return names;
  }

  ClusterView& cluster_;
  const Settings& settings_;
  const QueueChooser& chooser_;
  const Machines& machines_;
  UsableNodes usable_;
  Time now_;
  std::map<uid_t, std::string> users_;
};

}  // namespace

Jobs loadJobs(ClusterView& cluster, const Policy& policy, const Machines& machines, Time now) {
  setenv("SLURM_BITSTR_LEN", "0", 1);  // Or the list of an array's tasks is cut short.
  const auto reply = ask(slurm_free_job_info_msg, [](auto message) {
    return slurm_load_jobs(0, message, SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL);
  });
  Jobs jobs;
  if (cluster.hasAccounting) jobs.accountParents = loadAccountParents();
  loadReservations(cluster, now);
  if (!reply) return jobs;
  const std::span records(reply->job_array, reply->record_count);
  // Hidden nodes become known here, before any set of nodes is made.
  for (const slurm_job_info_t& record : records) {
    if (!cluster.hidesNodes) break;
    for (const char* list : {record.nodes, record.req_nodes, record.exc_nodes}) cluster.idsOf(list);
  }

  const QueueChooser chooser(policy, jobs.accountParents);
  JobReader reader(cluster, policy, chooser, machines, now);
  std::set<JobId> incomplete;  // Heterogeneous jobs of which a part cannot start.
  for (const slurm_job_info_t& record : records) {
    const JobInfo& info = jobs.known.emplace_back(infoOf(record));
    if (holdsResources(record) || isEligible(record, now)) {
      jobs.planned.push_back(reader.jobOf(record, info.note));
    } else if (record.het_job_id != 0) {
      incomplete.insert(record.het_job_id);
    }
  }
  std::erase_if(jobs.planned,
                [&](const Job& job) { return !job.running && incomplete.contains(job.leader); });
  std::ranges::sort(jobs.planned, {}, &Job::id);
  std::ranges::sort(jobs.known, {}, &JobInfo::id);
  return jobs;
}

}  // namespace cohort::live
