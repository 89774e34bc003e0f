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

constexpr auto kNodeStates = std::to_array<Word<NodeState>>({{"up", NodeState::Up},
                                                             {"idle", NodeState::Up},
                                                             {"mixed", NodeState::Up},
                                                             {"allocated", NodeState::Up},
                                                             {"poweredDown", NodeState::PoweredDown},
                                                             {"booting", NodeState::Booting},
                                                             {"completing", NodeState::Completing},
                                                             {"drain", NodeState::Drained},
                                                             {"down", NodeState::Down}});

constexpr Bounds kTimeBounds{0, kLatestTime};
constexpr Bounds kCountBounds{0, kMostTasks};
constexpr Bounds kPriorityBounds{-kMostAmount, kMostAmount};

// The field `history`. The second throws InputError.
std::string historyJson(const History& history);
History readHistory(const Value& value, Warnings& warnings);

// Both call visit(name, field, its value in `other`), with bounds as well for a number.
template <typename MaybeConstJob, typename Visit>
void visitJobFields(MaybeConstJob& job, const Job& other, Visit visit) {
  visit("account", job.account, other.account);
  visit("user", job.user, other.user);
  visit("multifactor", job.multifactor, other.multifactor, kPriorityBounds);
  visit("submitTime", job.submitTime, other.submitTime, kTimeBounds);
  visit("startTime", job.startTime, other.startTime, kTimeBounds);
  visit("protectedUntil", job.protectedUntil, other.protectedUntil, Bounds{0, kNever});
  visit("preemptions", job.preemptions, other.preemptions, kCountBounds);
  visit("neverBorrows", job.neverBorrows, other.neverBorrows);
  visit("displaced", job.displaced, other.displaced);
  visit("requeueable", job.requeueable, other.requeueable);
  visit("preemptClass", job.preemptClass, other.preemptClass);
  visit("leader", job.leader, other.leader, Bounds{0, INT64_MAX});
  visit("constraint", job.constraint, other.constraint);
  visit("prefer", job.prefer, other.prefer);
  visit("flavors", job.flavors, other.flavors);
}

template <typename MaybeConstVariant, typename Visit>
void visitVariantFields(MaybeConstVariant& variant, const Variant& other, Visit visit) {
  visit("qos", variant.qos, other.qos);
  visit("queue", variant.queue, other.queue);
  visit("priority", variant.priority, other.priority, kPriorityBounds);
  visit("timeLimit", variant.timeLimit, other.timeLimit, kTimeBounds);
  visit("exemptTime", variant.exemptTime, other.exemptTime, kTimeBounds);
  visit("tasks", variant.shape.tasks, other.shape.tasks, Bounds{1, kMostTasks});
  visit("perTask", variant.shape.perTask, other.shape.perTask);
  visit("perNode", variant.shape.perNode, other.shape.perNode);
  visit("maxTasks", variant.shape.maxTasks, other.shape.maxTasks, kCountBounds);
  visit("maxTasksPerNode", variant.shape.maxTasksPerNode, other.shape.maxTasksPerNode, kCountBounds);
  visit("minNodes", variant.shape.minNodes, other.shape.minNodes, kCountBounds);
  visit("maxNodes", variant.shape.maxNodes, other.shape.maxNodes, kCountBounds);
  visit("wantedNodes", variant.shape.wantedNodes, other.shape.wantedNodes, kCountBounds);
  visit("exclusive", variant.shape.exclusive, other.shape.exclusive);
  visit("allMemory", variant.shape.allMemory, other.shape.allMemory);
  visit("leastDemand", variant.leastDemand, other.leastDemand);
  visit("awaitsReservedNodes", variant.awaitsReservedNodes, other.awaitsReservedNodes);
  visit("topologyName", variant.slurmTopology.name, other.slurmTopology.name);
  visit("segmentNodes", variant.slurmTopology.segment, other.slurmTopology.segment, kCountBounds);
  visit("spreadSegments", variant.slurmTopology.spreadSegments, other.slurmTopology.spreadSegments);
  visit("consolidateSegments", variant.slurmTopology.consolidateSegments,
        other.slurmTopology.consolidateSegments);
  visit("exclusiveTopo", variant.slurmTopology.exclusive, other.slurmTopology.exclusive);
  visit("reservation", variant.reservation, other.reservation);
  visit("preemptableClasses", variant.preemptableClasses, other.preemptableClasses);
}

}  // namespace cohort
