// What people want to know of a job, beyond what the planner needs.
#pragma once

#include <optional>
#include <string>

#include "job/note.hpp"

namespace cohort {

struct JobInfo {
  JobId id = 0;
  std::string label;  // As squeue shows it: 12, 12_3, 12_[4-9] or 12+1.
  std::string partition;
  std::string state;  // "PENDING", "RUNNING", "CANCELLED" and so on.
  // From here on, a state file has only the account, the QOS, the user and the queues.
  std::string name;
  std::optional<std::uint32_t> uid;
  std::string account;
  std::string reason;  // As in squeue.
  Time eligibleTime = 0;
  JobNote note;
  std::string qos;
  std::string user;
  std::string queue;  // A list, like the partition. Empty if no queue takes it.

  bool pending() const { return state == "PENDING"; }
  bool active() const { return pending() || state == "RUNNING" || state == "SUSPENDED"; }
  // Whether a user who types 12, 12_3 or 12+1 means this job, alone or among others.
  bool isNamed(std::string_view wanted) const;
  // More than 1 for the pending remainder of an array.
  Count tasks() const;
};

// For the pending remainder of each array, how many of its tasks the array's throttle would let start.
std::map<JobId, Count> startableTasks(const std::vector<JobInfo>& jobs);

}  // namespace cohort
