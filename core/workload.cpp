#include "core/workload.hpp"

namespace cohort::core {
namespace {

bool goesFirstInQueue(const Running* a, const Running* b) {
  const double scoreA = scoreOf(a->user);
  const double scoreB = scoreOf(b->user);
  return scoreA != scoreB ? scoreA > scoreB : VictimFirst()(a, b);
}

}  // namespace

StopPolicy Workload::stopPolicy() const {
  return std::max(queue->policy->stopPolicy, user == nullptr ? StopPolicy::None : user->policy.stopPolicy);
}

User* Queue::user(const std::string& name) {
  if (!policy->usageBasedAdmission && !policy->userPreemption && policy->localQueues.empty()) return nullptr;
  const auto own = policy->localQueues.find(name);
  return &users.try_emplace(name, User{own == policy->localQueues.end() ? LocalQueue() : own->second})
              .first->second;
}

void Queue::add(Running& job) {
  running.insert(std::ranges::lower_bound(running, &job, goesFirstInQueue), &job);
  if (policy->usageBasedAdmission) numberTurns();
}

void Queue::remove(Running& job) {
  running.erase(std::ranges::lower_bound(running, &job, goesFirstInQueue));
  if (policy->usageBasedAdmission) numberTurns();
}

void Queue::sortVictims() {
  std::ranges::sort(running, goesFirstInQueue);
  numberTurns();
}

void Queue::numberTurns() {
  const Running* before = nullptr;
  for (Running* job : running) {
    job->turn = {job->priority, 0};
    if (before != nullptr) {
      job->turn = {std::max(job->priority, before->turn.priority),
                   before->turn.heavierUsers + (before->user->score > job->user->score ? 1 : 0)};
    }
    before = job;
  }
}

}  // namespace cohort::core
