// What it costs to preempt jobs.
#pragma once

#include "core/victims/rights.hpp"

namespace cohort::core {

// Of one victim or of a set. The first difference decides.
struct Price {
  int resort = 0;  // See Ground. Grounds that are equally good share a number.
  std::int64_t priority = INT64_MIN;
  int cancelled = 0;     // Jobs that cannot be requeued.
  int heavierUsers = 0;  // See Turn.
  double loss = 0;       // Dominant resource × time run.

  auto operator<=>(const Price&) const = default;
  Price operator+(const Price& other) const {
    return {std::max(resort, other.resort), std::max(priority, other.priority), cancelled + other.cancelled,
            std::max(heavierUsers, other.heavierUsers), loss + other.loss};
  }
};

class Prices {
 public:
  Prices(Cluster& cluster, Time now, Reach reach = Reach::Lawful);

  Price of(Running* job, Ground ground) const;
  // On some ground that is no worse than the bound's.
  bool mayBeBelow(const Price& bound, Running* job) const { return of(job, Ground::Reclaim) < bound; }
  // What it adds if the claimant starts apart from its queue's other jobs: on that node, or where the victims
  // were.
  Price ofSpreading(const Claim& claim, DomainId leaf) const;
  Price ofSpreading(const Claim& claim, const Victims& victims) const;

 private:
  Cluster& cluster_;
  Time now_;
  bool onlyWaits_;
  double averageJob_;  // Its size, or 0 where only lost work counts.
};

}  // namespace cohort::core
