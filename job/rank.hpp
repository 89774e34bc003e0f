// Slurm's priority of a pending job under priority/cohort: its rank in billions, plus its multifactor
// priority. A job that cannot start blocks all behind it in Slurm's queue, so those that can start have to
// come first.
#pragma once

#include <algorithm>
#include <cstdint>

namespace cohort {

enum class Rank : std::uint8_t {
  Waiting,   // For quota or nodes. Which of these comes first makes no difference, since all are refused.
  Admitted,  // It waits for other jobs to leave its nodes, or for backfill.
  Unqueued,  // Its partition has no ClusterQueue.
  Ready,     // It can start now.
};

constexpr std::uint32_t kRankStep = 1'000'000'000;

// Large values are squeezed, in order, to fit below the next rank.
constexpr std::uint32_t squeezed(std::uint32_t multifactor) {
  constexpr std::uint32_t kExactUpTo = 200'000'000;
  return multifactor <= kExactUpTo ? multifactor : kExactUpTo + (multifactor - kExactUpTo) / 50;
}

// `multifactor` has been squeezed. The result is never 0, which would hold the job.
constexpr std::uint32_t priorityOf(Rank rank, std::uint32_t multifactor) {
  return static_cast<std::uint32_t>(rank) * kRankStep + std::clamp(multifactor, 1U, squeezed(UINT32_MAX));
}

// Job::multifactor. `ranked` is false in Observe mode, and for a priority that an administrator has set.
constexpr std::uint32_t multifactorOf(std::uint32_t priority, bool ranked) {
  return ranked ? std::min(priority % kRankStep, squeezed(UINT32_MAX)) : squeezed(priority);
}

}  // namespace cohort
