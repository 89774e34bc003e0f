#include "core/teams/histories.hpp"

namespace cohort::core {
namespace {

constexpr Time kSamplesPerHalfLife = 100;
constexpr Time kShortestSample = 60;
constexpr Time kLongestSample = 300;
constexpr double kNegligible = 1e-9;

double fading(Time seconds, Time halfLife) {
  return halfLife == 0 ? 0 : std::exp2(-static_cast<double>(seconds) / static_cast<double>(halfLife));
}

}  // namespace

Histories::Histories(Cluster& cluster, Offers& offers, const History& saved, Time now)
    : cluster_(cluster),
      offers_(offers),
      now_(saved.sampleTime == 0 ? now : std::min(saved.sampleTime, now)) {
  if (cluster.policy.admissionFairSharing) loadUsers(saved);
  if (cluster.policy.settings.usageHalfLife == 0) return;
  for (const Tenant* tenant : cluster.ledger.tenants()) {
    const History::Averages& values = tenant->isQueue ? saved.queues : saved.cohorts;
    const auto value = values.find(tenant->name);
    averages_.push_back({.value = value == values.end() ? 0 : value->second});
  }
  sampleShares();
}

void Histories::loadUsers(const History& saved) {
  nextUserSample_ = now_ + cluster_.policy.admissionFairSharing->samplingInterval;
  for (const auto& [name, users] : saved.users) {
    Queue* queue = cluster_.queue(name);
    if (queue == nullptr || !queue->policy->usageBasedAdmission) continue;
    for (const auto& [userName, averages] : users) {
      User& user = *queue->user(userName);
      for (const auto& [resource, value] : averages)
        user.average[cluster_.ledger.resources().add(resource)] = value;
      user.averagedAt = now_;
      rescore(*queue, user);
    }
  }
}

void Histories::advanceTo(Time now) {
  if (now > now_) {
    const double kept = fading(now - now_, cluster_.policy.settings.usageHalfLife);
    for (Average& each : averages_) each.value = kept * each.value + (1 - kept) * each.ratio;
    now_ = now;
  }
  if (nextShareSample_ <= now_) sampleShares();
  if (nextUserSample_ <= now_) sampleUsers();
}

void Histories::notePlanned() {
  for (std::size_t i = 0; i < averages_.size(); ++i)
    averages_[i].ratio = cluster_.ledger.tenants()[i]->ratio();
}

void Histories::sampleShares() {
  const Settings& settings = cluster_.policy.settings;
  for (Tenant* tenant : cluster_.ledger.tenants())
    tenant->setPastRatio(settings.usageWeight * averages_[tenant->index].value);
  nextShareSample_ =
      now_ + std::clamp(settings.usageHalfLife / kSamplesPerHalfLife, kShortestSample, kLongestSample);
  offers_.noteSharesChanged();
}

void Histories::sampleUsers() {
  for (Queue& queue : cluster_.queues) {
    if (!queue.policy->usageBasedAdmission) continue;
    for (auto& [name, user] : queue.users) {
      update(user);
      rescore(queue, user);
    }
    queue.sortVictims();
  }
  nextUserSample_ = now_ + cluster_.policy.admissionFairSharing->samplingInterval;
}

void Histories::noteStarting(const Workload& workload, const Demand& demand) {
  if (!workload.queue->policy->usageBasedAdmission) return;
  User& user = *workload.user;
  update(user);
  const double part = recency(cluster_.policy.admissionFairSharing->samplingInterval);
  for (const auto& [account, amount] : demand)
    user.average[account->resource] += part * static_cast<double>(amount);
  rescore(*workload.queue, user);
  workload.queue->sortVictims();
}

double Histories::recency(Time seconds) const {
  return 1 - fading(seconds, cluster_.policy.admissionFairSharing->usageHalfLife);
}

// A user who is new to the planner has held what it holds since the last sample.
void Histories::update(User& user) const {
  const Time lastSample = nextUserSample_ - cluster_.policy.admissionFairSharing->samplingInterval;
  const double part = recency(now_ - std::max(user.averagedAt, lastSample));
  user.averagedAt = now_;
  for (auto& [resource, value] : user.average) value *= 1 - part;
  for (const auto& [resource, amount] : user.held)
    user.average[resource] += part * static_cast<double>(amount);
  std::erase_if(user.average, [](const auto& entry) { return entry.second < kNegligible; });
}

void Histories::rescore(const Queue& queue, User& user) {
  offers_.rescore(queue, user, cluster_.weigh(user, user.average));
}

History Histories::history() const {
  History history{.sampleTime = now_};
  for (std::size_t i = 0; i < averages_.size(); ++i) {
    const Tenant& tenant = *cluster_.ledger.tenants()[i];
    if (averages_[i].value >= kNegligible)
      (tenant.isQueue ? history.queues : history.cohorts)[tenant.name] = averages_[i].value;
  }
  for (const Queue& queue : cluster_.queues) {
    for (auto [name, user] : queue.users) {
      if (queue.policy->usageBasedAdmission) update(user);
      for (const auto& [resource, value] : user.average)
        history.users[queue.policy->name][name][cluster_.ledger.resources()[resource]] = value;
    }
  }
  return history;
}

}  // namespace cohort::core
