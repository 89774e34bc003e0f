#include "plugin/slurm/hooks.hpp"

#include "plugin/engine/service.hpp"

namespace cohort::hooks {
namespace {

// Not a smart pointer: at exit() it would wait for a thread that may be waiting for slurmctld's locks.
Service* service = nullptr;

bool enforces() { return !service->setup().settings().observeOnly; }

}  // namespace

void start() { service = new Service(); }

void stop() { delete std::exchange(service, nullptr); }

void reconfigure() { service->reconfigure(); }

void select(slurm::Selection& selection) {
  using Purpose = slurm::Selection::Purpose;
  Engine* engine = service->engine();
  try {
    if (engine != nullptr && engine->isLoaded()) {
      engine->select(selection, std::time(nullptr));
      if (selection.purpose() == Purpose::Start) service->wake();
      return;
    }
  } catch (const std::exception& error) {
    service->fail(error);
  }
  // Without a ledger no job of a queue may start. The engine has Slurm try again once it is loaded.
  if (selection.purpose() != Purpose::Estimate && enforces() &&
      service->setup().queues.contains(selection.partition())) {
    return selection.refuse();
  }
  selection.passThrough();
}

void jobBegan(slurm::JobRecord job) {
  try {
    if (Engine* engine = service->engine()) engine->jobBegan(job, std::time(nullptr));
  } catch (const std::exception& error) {
    service->fail(error);
  }
  service->wake();
}

void jobEnded(slurm::JobRecord job) {
  if (Engine* engine = service->engine()) engine->jobEnded(job.id());
  service->wake();
}

void clusterChanged() { service->clusterChanged(); }

std::uint32_t prioritize(slurm::JobRecord job, std::uint32_t multifactor) {
  Engine* engine = service->engine();
  const Rank rank = engine != nullptr ? engine->jobChanged(job) : firstRank(job, service->setup());
  service->wake();
  return enforces() ? priorityOf(rank, squeezed(multifactor)) : multifactor;
}

bool governs(const char* partition) {
  return partition != nullptr && enforces() && service->setup().queues.contains(std::string_view(partition));
}

std::string otherPreemptType() { return service->setup().settings().otherPreemptType; }

}  // namespace cohort::hooks
