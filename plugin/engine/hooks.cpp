#include "plugin/slurm/hooks.hpp"

#include <algorithm>

#include "plugin/engine/service.hpp"

namespace cohort::hooks {
namespace {

// Not a smart pointer: at exit() it would wait for a thread that may be waiting for slurmctld's locks.
Service* service = nullptr;

}  // namespace

void start() { service = new Service(); }

void stop() { delete std::exchange(service, nullptr); }

void reconfigure() { service->reconfigure(); }

void select(slurm::Selection& selection) {
  using Purpose = slurm::Selection::Purpose;
  if (selection.purpose() == Purpose::Start) service->wake();
  if (service->withEngine(
          [&](Engine& engine) { engine.select(selection, service->mayPlan(), std::time(nullptr)); }))
    return;
  // Without a ledger no job of a queue may start. The engine starts it once it is loaded.
  if (selection.purpose() != Purpose::Estimate &&
      hasQueue(selection.job(), selection.choice().partition.c_str()))
    return selection.refuse();
  selection.passThrough();
}

bool refuses(slurm::JobRecord job, const char* partition) {
  bool refused = false;
  if (!hasQueue(job, partition)) return false;
  service->withEngine([&](Engine& engine) {
    refused = service->mayPlan() && engine.refuses(job, partition, std::time(nullptr));
  });
  return refused;
}

void jobBegan(slurm::JobRecord job) {
  service->withEngine([&](Engine& engine) { engine.jobBegan(job, std::time(nullptr)); });
  service->jobMoved(job.id());
}

void jobEnded(slurm::JobRecord job) { service->jobMoved(job.id()); }

void clusterChanged() { service->clusterChanged(); }

void jobChanged(slurm::JobRecord job) { service->jobChanged(job.id()); }

// In a queue the planner knows who is first. Outside, only other jobs without a queue count.
bool isTriedAtOnce(slurm::JobRecord job) {
  if (!enforces() || service->engine() == nullptr) return false;
  const auto isOurs = [&](const std::string& partition) { return hasQueue(job, partition.c_str()); };
  return std::ranges::all_of(job.partitions(), isOurs) || !service->engine()->hasUnqueuedJobBefore(job);
}

bool enforces() { return !service->setup().settings().observeOnly; }

bool governs(const char* partition) {
  return partition != nullptr && enforces() && service->chooser().governs(partition);
}

bool hasQueue(slurm::JobRecord job, const char* partition) {
  return enforces() && !service->chooser().queueOf(partition, job.account(), job.qos()).empty();
}

std::string otherPreemptType() { return service->setup().settings().otherPreemptType; }

}  // namespace cohort::hooks
