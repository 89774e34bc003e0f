// The plain fields of a job in a state file. The reader and the writer both walk this one list.
#pragma once

#include <array>

#include "conf/document.hpp"
#include "core/state.hpp"

namespace cohort {

constexpr Time kLatestTime = Time{1} << 40;
constexpr Count kMostTasks = INT32_MAX;

constexpr auto kModes = std::to_array<Word<Mode>>(
    {{"required", Mode::Required}, {"preferred", Mode::Preferred}, {"unconstrained", Mode::Unconstrained}});

struct Bounds {
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// Calls visit(name, field, its value in `other`), with bounds as well for a number.
template <typename MaybeConstJob, typename Visit>
void visitPlainFields(MaybeConstJob& job, const Job& other, Visit visit) {
  constexpr Bounds kTime{0, kLatestTime};
  constexpr Bounds kCount{0, kMostTasks};
  constexpr Bounds kPriority{-kMostAmount, kMostAmount};
  visit("priority", job.priority, other.priority, kPriority);
  visit("multifactor", job.multifactor, other.multifactor, kPriority);
  visit("submitTime", job.submitTime, other.submitTime, kTime);
  visit("startTime", job.startTime, other.startTime, kTime);
  visit("timeLimit", job.timeLimit, other.timeLimit, kTime);
  visit("protectedUntil", job.protectedUntil, other.protectedUntil, Bounds{0, kNever});
  visit("preemptions", job.preemptions, other.preemptions, kCount);
  visit("neverBorrows", job.neverBorrows, other.neverBorrows);
  visit("otherPartitions", job.otherPartitions, other.otherPartitions);
  visit("leader", job.leader, other.leader, Bounds{0, INT64_MAX});
  visit("tasks", job.shape.tasks, other.shape.tasks, Bounds{1, kMostTasks});
  visit("perTask", job.shape.perTask, other.shape.perTask);
  visit("perNode", job.shape.perNode, other.shape.perNode);
  visit("maxTasks", job.shape.maxTasks, other.shape.maxTasks, kCount);
  visit("maxTasksPerNode", job.shape.maxTasksPerNode, other.shape.maxTasksPerNode, kCount);
  visit("minNodes", job.shape.minNodes, other.shape.minNodes, kCount);
  visit("maxNodes", job.shape.maxNodes, other.shape.maxNodes, kCount);
  visit("exclusive", job.shape.exclusive, other.shape.exclusive);
  visit("allMemory", job.shape.allMemory, other.shape.allMemory);
  visit("leastDemand", job.leastDemand, other.leastDemand);
  visit("constraint", job.constraint, other.constraint);
  visit("prefer", job.prefer, other.prefer);
  visit("flavors", job.flavors, other.flavors);
}

}  // namespace cohort
