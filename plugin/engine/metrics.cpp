#include "plugin/engine/metrics.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>
#include <system_error>

#include "base/text.hpp"

namespace cohort {
namespace {

using Bounds = std::span<const double>;
using Histogram = Metrics::Histogram;

constexpr auto kWaitBounds = std::to_array<double>({1, 10, 60, 300, 900, 3600, 14400, 86400, 604800});
constexpr auto kReclaimBounds = std::to_array<double>({1, 2.5, 5, 10, 30, 60, 300, 1800});
constexpr auto kCycleBounds = std::to_array<double>({1e-4, 1e-3, 0.005, 0.025, 0.1, 0.5, 2.5, 10});
constexpr auto kCauses = std::array{Cause::InClusterQueue,      Cause::InCohortReclamation,
                                    Cause::InCohortFairSharing, Cause::InCohortReclaimWhileBorrowing,
                                    Cause::GuestOnOwnersNodes,  Cause::SpreadOverDomains,
                                    Cause::OtherPreemptType};

void observe(Histogram& histogram, Bounds bounds, double value) {
  value = std::max(value, 0.0);  // The clock may have been set back.
  histogram.counts.resize(bounds.size() + 1);
  ++histogram.counts[std::ranges::lower_bound(bounds, value) - bounds.begin()];
  histogram.sum += value;
  histogram.most = std::max(histogram.most, value);
}

std::int64_t countOf(const Histogram& histogram) {
  return std::reduce(histogram.counts.begin(), histogram.counts.end());
}

// Prometheus counts memory in bytes.
double inBaseUnits(std::string_view resource, double amount) {
  return resource == kMemory ? amount * (1 << 20) : amount;
}

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char letter : printable(value)) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

std::string operator|(const std::string& labels, const std::string& more) {
  return labels.empty() ? more : labels + ',' + more;
}

// The samples of one metric have to stand together, so each gathers its own.
class Family {
 public:
  Family(std::string_view name, std::string_view type, std::string_view help)
      : name_(name), text_(fmt::format("# HELP {0} {2}\n# TYPE {0} {1}\n", name, type, help)) {}

  template <typename Number>
  Family& add(const std::string& labels, Number value, std::string_view suffix = "") {
    const auto out = std::back_inserter(text_);
    fmt::format_to(out, "{}{}", name_, suffix);
    if (!labels.empty()) fmt::format_to(out, "{{{}}}", labels);
    if (std::isfinite(value)) fmt::format_to(out, " {}\n", value);
    if (!std::isfinite(value)) text_ += std::isnan(value) ? " NaN\n" : " +Inf\n";
    return *this;
  }

  Family& add(const std::string& labels, const Histogram& histogram, Bounds bounds) {
    std::int64_t count = 0;
    for (std::size_t i = 0; i <= bounds.size(); ++i) {
      count += histogram.counts.empty() ? 0 : histogram.counts[i];
      add(labels | label("le", i < bounds.size() ? fmt::to_string(bounds[i]) : "+Inf"), count, "_bucket");
    }
    return add(labels, histogram.sum, "_sum").add(labels, count, "_count");
  }

  const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

template <typename... Families>
std::string joined(const Families&... families) {
  return (std::string() + ... + families.text());
}

std::string quotaText(std::span<const MemberReport> members) {
  Family used("kueue_cluster_queue_resource_usage", "gauge", "What the queue's running jobs hold.");
  Family nominal("kueue_cluster_queue_nominal_quota", "gauge", "The queue's own quota.");
  Family configured("slurm_cohort_configured_quota", "gauge", "The same before loans and lost hardware.");
  Family mayBorrow("kueue_cluster_queue_borrowing_limit", "gauge", "The most that the queue may borrow.");
  Family mayLend("kueue_cluster_queue_lending_limit", "gauge", "The most that the queue lends.");
  Family borrowed("slurm_cohort_borrowed", "gauge", "What the queue holds beyond its quota.");
  Family lent("slurm_cohort_lent", "gauge", "The queue's part of what others borrow.");
  Family available("slurm_cohort_available", "gauge", "What the queue could take now without preempting.");
  for (const MemberReport& member : members) {
    if (!member.isQueue) continue;
    const std::string queue = label("cluster_queue", member.name) | label("cohort", member.parent);
    for (const Usage& usage : member.usage) {
      if (!usage.listed && usage.used == 0) continue;
      const std::string pair = queue | label("flavor", usage.flavor) | label("resource", usage.resource);
      const auto put = [&](Family& family, std::optional<Amount> amount) {
        family.add(pair, amount ? inBaseUnits(usage.resource, static_cast<double>(*amount)) : HUGE_VAL);
      };
      put(used, usage.used);
      put(nominal, usage.nominal);
      put(configured, usage.configured);
      put(mayBorrow, usage.borrowingLimit);
      put(mayLend, usage.lendingLimit);
      put(borrowed, usage.borrowed);
      put(lent, usage.lent);
      put(available, usage.available);
    }
  }
  return joined(used, nominal, configured, mayBorrow, mayLend, borrowed, lent, available);
}

// As in Kueue, the jobs that have been tried are inadmissible, except in a StrictFIFO queue that is not
// stopped.
std::string memberText(std::span<const MemberReport> members, const Policy& policy) {
  std::set<std::string_view> active;
  for (const ClusterQueue& queue : policy.queues) {
    if (queue.strictFifo && queue.stopPolicy == StopPolicy::None) active.insert(queue.name);
  }
  Family pending("kueue_pending_workloads", "gauge", "The queue's waiting jobs.");
  Family running("kueue_admitted_active_workloads", "gauge", "The queue's running jobs.");
  Family queueShare("kueue_cluster_queue_weighted_share", "gauge", "The queue's dominant resource share.");
  Family cohortShare("kueue_cohort_weighted_share", "gauge", "The cohort's dominant resource share.");
  for (const MemberReport& member : members) {
    const double share = std::isinf(member.share) ? NAN : member.share;
    if (member.isQueue) {
      const std::string queue = label("cluster_queue", member.name);
      const bool isActive = active.contains(member.name);
      pending.add(queue | label("status", "active"), isActive ? member.pending : 0);
      pending.add(queue | label("status", "inadmissible"), isActive ? 0 : member.pending);
      running.add(queue, member.running);
      queueShare.add(queue | label("cohort", member.parent), share);
    } else {
      cohortShare.add(label("cohort", member.name), share);
    }
  }
  return joined(pending, running, queueShare, cohortShare);
}

std::string observedText(std::span<const MemberReport> members, const Observation& observation) {
  Family sooner("slurm_cohort_observed_sooner_starts_total", "counter",
                "Jobs that would have started sooner.");
  Family later("slurm_cohort_observed_later_starts_total", "counter",
               "Jobs that would have been kept waiting.");
  Family victims("slurm_cohort_observed_victims_total", "counter", "Jobs that would have been preempted.");
  for (const MemberReport& member : members) {
    if (!member.isQueue) continue;
    const auto found = observation.queues.find(member.name);
    const ObservedQueue figures = found != observation.queues.end() ? found->second : ObservedQueue();
    const std::string queue = label("cluster_queue", member.name);
    sooner.add(queue, figures.sooner);
    later.add(queue, figures.later);
    victims.add(queue, figures.victims);
  }
  return joined(sooner, later, victims);
}

std::string cycleText(const Histogram& fruitful, const Histogram& idle, const Histogram& locks) {
  const std::string success = label("result", "success");
  const std::string inadmissible = label("result", "inadmissible");
  return joined(
      Family("kueue_admission_attempts_total", "counter", "Cycles of the planner.")
          .add(success, countOf(fruitful))
          .add(inadmissible, countOf(idle)),
      Family("kueue_admission_attempt_duration_seconds", "histogram", "Planning time of a cycle.")
          .add(success, fruitful, kCycleBounds)
          .add(inadmissible, idle, kCycleBounds),
      Family("slurm_cohort_lock_hold_seconds", "histogram", "Stretches under slurmctld's locks.")
          .add("", locks, kCycleBounds),
      Family("slurm_cohort_lock_hold_max_seconds", "gauge", "The longest such stretch.").add("", locks.most));
}

}  // namespace

void Metrics::admitted(const std::string& queue, Time waited) {
  observe(queues_[queue].waits, kWaitBounds, static_cast<double>(waited));
}

void Metrics::preempted(const std::string& queue, const std::string& forQueue, Cause cause,
                        const Resources& held, Time ran) {
  ++queues_[forQueue].victims[cause];
  ++queues_[queue].preempted;
  lose(queues_[queue], held, ran);
}

void Metrics::drained(const std::string& queue, const Resources& held, Time ran) {
  ++queues_[queue].drained;
  lose(queues_[queue], held, ran);
}

void Metrics::lose(QueueEvents& queue, const Resources& held, Time ran) {
  for (const auto& [resource, amount] : held) {
    queue.lost[resource] += static_cast<double>(amount) * static_cast<double>(std::max<Time>(ran, 0));
  }
}

void Metrics::reclaimed(const std::string& queue, double seconds) {
  observe(queues_[queue].reclaims, kReclaimBounds, seconds);
}

void Metrics::planned(double seconds, bool startedSome) {
  observe(startedSome ? fruitfulCycles_ : idleCycles_, kCycleBounds, seconds);
}

void Metrics::heldLocks(double seconds) { observe(locks_, kCycleBounds, seconds); }

std::string Metrics::text(std::span<const MemberReport> members, const Policy& policy, Time now) const {
  const Settings& settings = policy.settings;
  Family admitted("kueue_admitted_workloads_total", "counter", "Jobs started.");
  Family waits("kueue_admission_wait_time_seconds", "histogram", "Time from submission to start.");
  Family evicted("kueue_evicted_workloads_total", "counter", "Jobs stopped, by the queue that they ran in.");
  Family victims("kueue_preempted_workloads_total", "counter", "Jobs preempted, by the queue that gained.");
  Family reclaims("slurm_cohort_reclaim_time_seconds", "histogram", "Time from choosing victims to start.");
  Family lost("slurm_cohort_lost_resource_seconds_total", "counter",
              "Work lost: amount held times run time.");
  for (const MemberReport& member : members) {
    if (!member.isQueue) continue;
    // A counter starts at 0, or rate() would miss its first event.
    QueueEvents events = queues_.contains(member.name) ? queues_.at(member.name) : QueueEvents();
    for (const Usage& usage : member.usage) events.lost.try_emplace(usage.resource, 0);

    const std::string queue = label("cluster_queue", member.name);
    admitted.add(queue, countOf(events.waits));
    waits.add(queue, events.waits, kWaitBounds);
    reclaims.add(queue, events.reclaims, kReclaimBounds);
    evicted.add(queue | label("reason", "Preempted"), events.preempted);
    evicted.add(queue | label("reason", "ClusterQueueStopped"), events.drained);
    for (const Cause cause : kCauses) {
      victims.add(label("preempting_cluster_queue", member.name) | label("reason", nameOf(cause)),
                  events.victims[cause]);
    }
    for (const auto& [resource, amount] : events.lost) {
      lost.add(queue | label("resource", resource), inBaseUnits(resource, amount));
    }
  }
  return quotaText(members) + memberText(members, policy) +
         (settings.observeOnly ? observedText(members, observer_.observation()) : "") +
         joined(admitted, waits, evicted, victims, reclaims, lost) +
         cycleText(fruitfulCycles_, idleCycles_, locks_) +
         joined(Family("slurm_cohort_info", "gauge", "The version and the mode.")
                    .add(label("mode", settings.observeOnly ? "Observe" : "Enforce") |
                             label("version", COHORT_VERSION),
                         1),
                Family("slurm_cohort_policy_valid", "gauge", "0 while an earlier policy is in force.")
                    .add("", policyValid_ ? 1 : 0),
                Family("slurm_cohort_last_update_timestamp_seconds", "gauge", "When this was written.")
                    .add("", now));
}

void replaceFile(const std::filesystem::path& path, std::string_view content) {
  std::string draft = path.string() + ".XXXXXX";  // The collector reads only *.prom.
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  int error = file < 0 || fchmod(file, 0644) != 0 ? errno : 0;
  while (error == 0 && !content.empty()) {
    const ssize_t written = write(file, content.data(), content.size());
    if (written >= 0) content.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (error == 0 && (fsync(file) != 0 || rename(draft.c_str(), path.c_str()) != 0)) error = errno;
  if (file >= 0) close(file);
  if (error == 0) return;
  if (file >= 0) unlink(draft.c_str());
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

}  // namespace cohort
