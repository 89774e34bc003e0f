#include "cli/live/jobs.hpp"

#include <fmt/format.h>
#include <pwd.h>

#include <algorithm>
#include <set>

#include "cli/holdings.hpp"
#include "cli/live/job_record.hpp"
#include "cli/live/terms.hpp"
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

// Of a list such as "ann,bob", or "-eve" for all others.
bool entitles(const std::string& list, const std::string& name) {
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

// As in the plugin, a node counts as room for the first seconds in which it completes jobs.
void settleCompletingNodes(std::span<const slurm_job_info_t> jobs, ClusterView& cluster, Time now) {
  constexpr Time kPatience = 10;
  std::set<NodeId> stuck;
  for (const slurm_job_info_t& job : jobs) {
    if ((job.job_state & JOB_COMPLETING) == 0 || now < job.end_time + kPatience) continue;
    for (const NodeId node : cluster.idsOf(job.nodes)) stuck.insert(node);
  }
  for (NodeId node = 0; node < std::ssize(cluster.nodes); ++node) {
    NodeState& state = cluster.nodes[node].state;
    if (state == NodeState::Completing && !stuck.contains(node)) state = NodeState::Up;
  }
}

// Slurm leaves a job with the priority of the partition that it has tried last.
std::uint32_t highestPriorityOf(const slurm_job_info_t& job) {
  std::uint32_t highest = job.priority;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)
  const std::size_t count = job.priority_array != nullptr ? listOf(job.priority_array_names).size() : 0;
  for (const std::uint32_t each : std::span(job.priority_array, count)) highest = std::max(highest, each);
#endif
  return highest;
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
  JobReader(ClusterView& cluster, const Policy& policy,
            const std::map<std::string, std::string>& accountParents, const Machines& machines, Time now)
      : cluster_(cluster),
        policy_(policy),
        accountParents_(accountParents),
        chooser_(policy, accountParents),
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
  struct Choices {
    std::vector<Variant> open;
    std::vector<Variant> closed;
  };

  const std::string& userOf(uid_t uid) {
    const auto [entry, isNew] = users_.try_emplace(uid);
    if (isNew) {
      const passwd* user = getpwuid(uid);
      entry->second = user != nullptr ? user->pw_name : std::to_string(uid);
    }
    return entry->second;
  }

  bool isQueue(const std::string& name) const {
    return std::ranges::find(policy_.queues, name, &ClusterQueue::name) != policy_.queues.end();
  }

  Variant variantOf(const slurm_job_info_t& record, const JobNote& note, const Request& request,
                    const std::string& partition, const std::string& qos) const {
    std::string_view queue = chooser_.queueOf(partition, textOf(record.account), qos);
    if (holdsResources(record) && queue == kLacksQueue && isQueue(note.queue)) queue = note.queue;
    std::int64_t nice = std::int64_t{record.nice} - NICE_OFFSET;
    if (cluster_.usersMayTop) nice = std::max<std::int64_t>(nice, 0);
    Variant variant = variantIn(partition, queue, request, nice, note, policy_.settings.jobDefaults);
    variant.qos = qos;
    return variant;
  }

  // A QOS that PrivateData hides has the note's.
  std::int64_t qosPriority(const std::string& qos, const JobNote& note) const {
    const auto found = cluster_.qos.find(qos);
    return found != cluster_.qos.end() ? found->second.priority : note.priority;
  }

  void readRunning(const slurm_job_info_t& record, JobNote note, Job& job) {
    const std::string partition = listOf(record.partition).at(0);
    const std::string qos = textOf(record.qos);
    const std::int64_t priority = qosPriority(qos, note);
    note.priority = note.flavors.empty() ? priority : std::min(note.priority, priority);
    const Request request = requestOf(record, note, cluster_, partition);
    Variant& variant = job.variant() = variantOf(record, note, request, partition, qos);
    variant.reservation = textOf(record.resv_name);
    if (record.time_limit != INFINITE || record.preempt_time != 0) {
      variant.timeLimit = std::max<Time>(record.end_time - record.start_time, 0);
    }
    job.running = true;
    job.startTime = record.start_time;
    job.protectedUntil = record.priority > cluster_.exemptPriority ? kNever
                         : record.preemptable_time != 0            ? record.preemptable_time
                                                        : job.startTime + exemptTimeOf(variant, cluster_);
    job.preemptClass = preemptClassOf(record, variant, policy_.settings);
    job.holdings = holdingsOf(record, note, request, cluster_, machines_);
  }

  void readPending(const slurm_job_info_t& record, const JobNote& note, Job& job) {
    job.multifactor = highestPriorityOf(record);
    job.displaced = wasDisplaced(note);
    job.constraint = textOf(record.features);
    job.prefer = textOf(record.prefer);
    if (!choosesFromNodeList(record, note, cluster_)) job.requiredNodes = cluster_.idsOf(record.req_nodes);
    Choices choices;
    for (const std::string& reservation : reservationsOf(record, job)) {
      const auto first = std::ssize(choices.open);
      for (const std::uint32_t minutes : minutesOf(record))
        addVariants(record, note, reservation, minutes, choices);
      std::stable_sort(choices.open.begin() + first, choices.open.end(),
                       [&](const Variant& a, const Variant& b) { return tierOf(a) > tierOf(b); });
    }
    // Slurm has found some open, by the reason that it gives.
    job.variants = std::move(choices.open.empty() ? choices.closed : choices.open);
    // Those without a queue mean nothing to the planner, but may have one under another policy.
    std::stable_partition(job.variants.begin(), job.variants.end(),
                          [](const Variant& variant) { return !variant.queue.empty(); });
  }

  void addVariants(const slurm_job_info_t& record, JobNote note, const std::string& reservation,
                   std::uint32_t minutes, Choices& choices) {
    std::vector<std::string> qosNames = listOf(record.qos);
    if (qosNames.empty()) qosNames.emplace_back();
    const bool isDrawn = record.resv_name == nullptr && !reservation.empty();
    for (const std::string& partition : listOf(record.partition)) {
      const Request request = requestOf(record, note, cluster_, partition);
      for (const std::string& qos : qosNames) {
        note.priority = qosPriority(qos, note);
        Variant variant = variantOf(record, note, request, partition, qos);
        variant.reservation = reservation;
        variant.timeLimit = timeLimitOf(record, minutes, variant, cluster_, now_);

        usable_.narrow(record, variant);
        if (isDrawn && variant.allowedNodes && std::ranges::count(*variant.allowedNodes, true) == 0) continue;
        variant.exemptTime = exemptTimeOf(variant, cluster_);
        variant.preemptableClasses = preemptableClassesOf(variant, cluster_, policy_.settings);
        const bool open = isOpen(record, request, variant, cluster_, accountParents_);
        (open ? choices.open : choices.closed).push_back(std::move(variant));
      }
    }
  }

  int tierOf(const Variant& variant) const {
    const auto found = std::ranges::find(cluster_.partitions, variant.partition, &Partition::name);
    return found != cluster_.partitions.end() ? found->priorityTier : 0;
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
      if (each.magnetic && each.start <= now_ && job.leader == 0 && entitles(each.users, job.user) &&
          entitles(each.accounts, job.account)) {
        names.push_back(each.name);
      }
    }
    names.emplace_back();
    return names;
  }

  ClusterView& cluster_;
  const Policy& policy_;
  const std::map<std::string, std::string>& accountParents_;
  const QueueChooser chooser_;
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

  settleCompletingNodes(records, cluster, now);
  JobReader reader(cluster, policy, jobs.accountParents, machines, now);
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
