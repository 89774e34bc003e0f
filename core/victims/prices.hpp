// What it costs to preempt a job: its dominant resource times the time that it has run.
#pragma once

#include "core/victims/victims.hpp"

namespace cohort::core {

class Prices {
 public:
  Prices(const Cluster& cluster, Time now);

  double of(const Running& job) const;
  double of(const Victims& victims) const;

 private:
  Time now_;
  double restart_;
};

struct Priced {
  Running* job = nullptr;
  double cost = 0;
};

using Bundle = std::vector<Priced>;

double costOf(std::span<const Priced> bundle);
bool isCheaper(const Priced& a, const Priced& b);

// Jobs that could stand in for the usual victims, from the queues that `mayGo` admits. The cheapest first.
Bundle cheapestCandidates(Cluster& cluster, const Claim& claim, const Victims& usual,
                          const std::function<bool(const Queue&)>& mayGo);

}  // namespace cohort::core
