#include "tests/unit/reference/planner.hpp"

#include <algorithm>
#include <cmath>

namespace cohort::reference {

Planner::Planner(const Policy& policy, const Fabric& fabric, const State& state, History& history)
    : history_(history), site_(policy, fabric, state, history), world_(site_, state.now) {
  for (const Job& job : state.jobs) job.running ? add(job) : void(pending_.emplace(job.id, job));
}

void Planner::add(Job job) {
  const Member& queue = site_.queueOf(job);
  Demand demand = site_.demandOf(job, site_.flavorOf(job.holdings.front().node));
  world_ = world_.with(runs_.emplace_back(Run{std::move(job), &queue, std::move(demand)}));
}

Runs Planner::victimsOf(const Start& start) const {
  Runs victims = world_.running;
  std::erase_if(victims, [&](const Run* run) {
    return std::ranges::count(start.victims, run->job.id, &Victim::job) == 0;
  });
  return victims;
}

std::vector<const Job*> Planner::backlog(const Member& queue) const {
  std::vector<const Job*> jobs;
  for (const auto& [id, job] : pending_) {
    if (job.variant().queue == queue.name) jobs.push_back(&job);
  }
  std::ranges::sort(jobs, {}, [&](const Job* job) {
    const std::int64_t priority = site_.policy.settings.ordersByMultifactor ? 0 : job->variant().priority;
    return std::tuple(site_.scoreOf(*job), -priority, -job->multifactor, job->submitTime, job->id);
  });
  return jobs;
}

std::vector<const Job*> Planner::eligible() const {
  std::vector<const Job*> jobs;
  for (const Member& member : site_.members) {
    for (const Job* job : backlog(member)) {
      jobs.push_back(job);
      if (member.queue->strictFifo) break;
    }
  }
  return jobs;
}

std::optional<Admission> Planner::offer(const Member& queue) const {
  for (const Job* job : backlog(queue)) {
    if (auto admission = admit(world_, *job); admission || queue.queue->strictFifo) return admission;
  }
  return std::nullopt;
}

std::optional<Admission> Planner::pick(const Member& member) const {
  if (member.queue != nullptr) return offer(member);
  const auto standing = [&](const Member& child, const Admission& offer) {
    const Job& job = *offer.job;
    const World withJob = world_.with(site_.queueOf(job), offer.demand);
    const bool fairly = !site_.policy.fairStrategies.empty();
    return std::tuple(
        fairly ? static_cast<int>(withJob.isOver(child, pairsOf(offer.demand))) : offer.distance,
        fairly ? withJob.share(child) : Share(),
        site_.policy.settings.ordersByMultifactor ? 0 : -job.variant().priority, job.submitTime, job.id);
  };
  std::optional<Admission> best;
  const Member* bringer = nullptr;
  for (const Member* child : member.children) {
    std::optional<Admission> offer = pick(*child);
    if (!offer || (best && standing(*bringer, *best) < standing(*child, *offer))) continue;
    best = std::move(offer);
    bringer = child;
  }
  return best;
}

Time Planner::forecast(const Job& job) const {
  Time first = admit(world_, job) ? world_.now : kNever;
  for (const Run* run : world_.running) {
    if (run->end() < first && admit(world_.at(run->end()), job)) first = run->end();
  }
  return first;
}

void Planner::carryOut(const Start& start) {
  world_ = world_.without(victimsOf(start));
  Job job = std::move(pending_.extract(start.job).mapped());
  job.startTime = world_.now;
  job.holdings = start.holdings;
  add(std::move(job));
  const Run& run = runs_.back();
  if (!run.queue->queue->usageBasedAdmission) return;
  for (const auto& [pair, amount] : run.demand) {
    history_.users[run.queue->name][run.job.user][std::string(kResources[pair % kResources.size()])] +=
        recency() * static_cast<double>(amount);
  }
}

void Planner::rememberShares(Time seconds) {
  const Time halfLife = site_.policy.settings.usageHalfLife;
  if (halfLife == 0) return;
  const double kept = std::exp2(-static_cast<double>(seconds) / static_cast<double>(halfLife));
  for (const Member& member : site_.members) {
    double& average = (member.queue != nullptr ? history_.queues : history_.cohorts)[member.name];
    average = kept * average + (1 - kept) * world_.ratio(member);
  }
}

void Planner::rememberUsers() {
  std::map<double*, Amount> held;
  for (auto& [queue, users] : history_.users) {
    for (auto& [user, averages] : users) {
      for (auto& [resource, average] : averages) held[&average] = 0;
    }
  }
  for (const Run* run : world_.running) {
    if (!run->queue->queue->usageBasedAdmission) continue;
    History::Averages& averages = history_.users[run->queue->name][run->job.user];
    for (const auto& [pair, amount] : run->demand)
      held[&averages[std::string(kResources[pair % kResources.size()])]] += amount;
  }
  for (const auto& [average, amount] : held)
    *average = *average * (1 - recency()) + recency() * static_cast<double>(amount);
}

double Planner::recency() const {
  const AdmissionFairSharing& sharing = site_.policy.admissionFairSharing.value();
  return 1 - std::exp2(-static_cast<double>(sharing.samplingInterval) /
                       static_cast<double>(sharing.usageHalfLife));
}

}  // namespace cohort::reference
