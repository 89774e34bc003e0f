#include "core/victims/claim.hpp"

namespace cohort::core {

Without::Without(Cluster& cluster, const Victims& victims, bool onNodesToo)
    : cluster_(cluster), victims_(victims), onNodesToo_(onNodesToo) {
  for (const Target& victim : victims_) {
    for (Running* part : cluster_.partsOf(victim.job)) cluster_.takeAway(*part, onNodesToo_);
  }
}

Without::~Without() {
  for (const Target& victim : victims_) {
    for (Running* part : cluster_.partsOf(victim.job)) cluster_.giveBack(*part, onNodesToo_);
  }
}

Trial::Trial(Cluster& cluster, const Claim& claim)
    : cluster_(cluster), claim_(claim), dryRun_(cluster.gauges), withJob_(claim.demand) {
  cluster_.effort += std::ssize(claim.demand);
}

void Trial::take(Running* job) {
  for (Running* part : cluster_.partsOf(job)) cluster_.takeAway(*part, claim_.fit.has_value());
}

void Trial::giveBack(Running* job) {
  for (Running* part : cluster_.partsOf(job)) cluster_.giveBack(*part, claim_.fit.has_value());
}

}  // namespace cohort::core
