#include "cli/live/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/fields.hpp"
#include "cli/holdings.hpp"
#include "cli/live/job_record.hpp"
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

Time timeLimitOf(const slurm_job_info_t& job) {
  if (given(job.time_limit) == 0) return kNever;
  return holdsResources(job) ? std::max<Time>(job.end_time - job.start_time, 0) : given(job.time_limit) * 60;
}

// The nodes that partitions, reservations and --exclude leave a job. Jobs that are alike share one set.
class AllowedNodes {
 public:
  AllowedNodes(ClusterView& cluster, Time now) : cluster_(cluster), now_(now) {
    const auto reply = ask(slurm_free_reservation_info_msg,
                           [](auto message) { return slurm_load_reservations(0, message); });
    if (!reply) return;
    for (const reserve_info_t& info : std::span(reply->reservation_array, reply->record_count)) {
      if (info.end_time <= now || info.node_list == nullptr) continue;
      reservations_.push_back({info.name, info.start_time, cluster.idsOf(info.node_list),
                               info.core_spec_cnt == 0, (info.flags & RESERVE_FLAG_FLEX) != 0});
    }
    std::ranges::sort(reservations_, {}, &Reservation::start);
  }

  std::shared_ptr<const NodeSet> of(const slurm_job_info_t& job) {
    const Time end = now_ + std::max<Time>(timeLimitOf(job), 1);
    const auto met =
        std::ranges::lower_bound(reservations_, end, {}, &Reservation::start) - reservations_.begin();
    const auto [entry, isNew] = sets_.try_emplace(
        fmt::format("{} {} {} {}", job.partition, textOf(job.exc_nodes), textOf(job.resv_name), met));
    if (isNew) {
      NodeSet set = compute(job, std::span(reservations_).first(met));
      if (std::ranges::count(set, false) > 0) entry->second = std::make_shared<NodeSet>(std::move(set));
    }
    return entry->second;
  }

 private:
  struct Reservation {
    std::string name;
    Time start = 0;
    std::vector<NodeId> nodes;
    bool wholeNodes = true;
    bool flexible = false;
  };

  NodeSet compute(const slurm_job_info_t& job, std::span<const Reservation> met) {
    const std::vector<NodeId> excluded = cluster_.idsOf(job.exc_nodes);
    NodeSet set(cluster_.nodes.size(), cluster_.hidesPartitions);
    for (std::string_view names = job.partition; !names.empty();) {
      const auto partition = std::ranges::find(cluster_.partitions, takeField(names, ","), &Partition::name);
      if (partition == cluster_.partitions.end()) continue;
      for (std::size_t id = 0; id < partition->nodes.size(); ++id) set[id] = set[id] || partition->nodes[id];
    }
    NodeSet open(set.size(), true);
    for (const Reservation& reservation : met) {
      for (const NodeId id : reservation.nodes) open[id] = open[id] && !reservation.wholeNodes;
    }
    const auto own = std::ranges::find(met, textOf(job.resv_name), &Reservation::name);
    if (own != met.end()) {
      if (!own->flexible) open.assign(set.size(), false);
      for (const NodeId id : own->nodes) open[id] = true;
    }
    for (const NodeId id : excluded) open[id] = false;
    for (std::size_t id = 0; id < set.size(); ++id) set[id] = set[id] && open[id];
    return set;
  }

  ClusterView& cluster_;
  Time now_;
  std::vector<Reservation> reservations_;
  std::map<std::string, std::shared_ptr<const NodeSet>> sets_;
};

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
  info.note = readNote(textOf(job.system_comment));
  return info;
}

class JobReader {
 public:
  JobReader(ClusterView& cluster, const Settings& settings, const Machines& machines, Time now)
      : cluster_(cluster), settings_(settings), machines_(machines), allowed_(cluster, now) {}

  Job jobOf(const slurm_job_info_t& record, const JobNote& note) {
    Job job;
    job.id = record.job_id;
    job.leader = record.het_job_id;
    job.submitTime = record.submit_time;

    job.constraint = textOf(record.features);
    std::string_view partitions = record.partition;
    const Request request = requestOf(record, note, cluster_);
    job.variant() = variantIn(std::string(takeField(partitions, ",")), request,
                              std::int64_t{record.nice} - NICE_OFFSET, note, settings_.jobDefaults);
    job.variant().timeLimit = timeLimitOf(record);
    if (holdsResources(record)) {
      job.running = true;
      job.startTime = record.start_time;
      job.protectedUntil = record.preemptable_time;
      job.holdings = holdingsOf(record, note, request, cluster_, machines_);
    } else {
      job.prefer = textOf(record.prefer);
      job.requiredNodes = cluster_.idsOf(record.req_nodes);
      job.variant().allowedNodes = allowed_.of(record);
      while (!partitions.empty())
        job.variants.push_back(movedTo(std::string(takeField(partitions, ",")), job.variant()));
      job.multifactor = record.priority;
    }
    applyNote(note, job);
    if (!job.holdings.empty()) reshapeAsHeld(job);
    return job;
  }

 private:
  ClusterView& cluster_;
  const Settings& settings_;
  const Machines& machines_;
  AllowedNodes allowed_;
};

}  // namespace

Jobs loadJobs(ClusterView& cluster, const Settings& settings, const Machines& machines, Time now) {
  setenv("SLURM_BITSTR_LEN", "0", 1);  // Or the list of an array's tasks is cut short.
  const auto reply = ask(slurm_free_job_info_msg, [](auto message) {
    return slurm_load_jobs(0, message, SHOW_ALL | SHOW_DETAIL | SHOW_LOCAL);
  });
  Jobs jobs;
  if (!reply) return jobs;
  const std::span records(reply->job_array, reply->record_count);
  // Hidden nodes become known here, before any set of nodes is made.
  for (const slurm_job_info_t& record : records) {
    if (!cluster.hidesNodes) break;
    for (const char* list : {record.nodes, record.req_nodes, record.exc_nodes}) cluster.idsOf(list);
  }

  JobReader reader(cluster, settings, machines, now);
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
