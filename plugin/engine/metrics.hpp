// Prometheus metrics, as text for node_exporter's textfile collector. docs/admins.md lists them.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/decisions.hpp"
#include "plugin/engine/observer.hpp"

namespace cohort {

// Counts events, cheaply. It is a plain value without a lock: copy it, and call text() on the copy elsewhere.
class Metrics {
 public:
  // A job has started, so long after its submission.
  void admitted(const std::string& queue, Time waited);
  // A job was preempted for one of `forQueue`. It had `held` these resources in all, for `ran` seconds.
  void preempted(const std::string& queue, const std::string& forQueue, Cause cause, const Resources& held,
                 Time ran);
  // The same for a job that HoldAndDrain stopped.
  void drained(const std::string& queue, const Resources& held, Time ran);
  // A job has started, so long after victims were first chosen for it.
  void reclaimed(const std::string& queue, double seconds);
  // One cycle of the planner.
  void planned(double seconds, bool startedSome);
  // One stretch under slurmctld's locks.
  void heldLocks(double seconds);
  // A policy was read. If it was not valid, an earlier one is in force.
  void policyRead(bool valid) { policyValid_ = valid; }

  // What would have happened in Observe mode, which none of the above counts.
  Observer& observer() { return observer_; }

  // `members` count only the jobs that really run.
  std::string text(std::span<const MemberReport> members, const Policy& policy, Time now) const;

  struct Histogram {
    std::vector<std::int64_t> counts;  // For each bucket alone. Empty before the first value.
    double sum = 0;
    double most = 0;
  };

 private:
  struct QueueEvents {
    Histogram waits;
    Histogram reclaims;
    std::int64_t preempted = 0;
    std::int64_t drained = 0;
    std::map<Cause, std::int64_t> victims;
    std::map<std::string, double> lost;  // By resource, times seconds.
  };

  static void lose(QueueEvents& queue, const Resources& held, Time ran);

  std::map<std::string, QueueEvents> queues_;
  Histogram fruitfulCycles_;
  Histogram idleCycles_;
  Histogram locks_;
  Observer observer_;
  bool policyValid_ = true;
};

// Readers see the old content or the new, never a part, and every user may read it. It can block, so hold no
// lock of slurmctld. Throws std::system_error, whose text names the file.
void replaceFile(const std::filesystem::path& path, std::string_view content);

}  // namespace cohort
