// Which queue's offer is admitted next. Each cohort remembers the best offer beneath it, so after a change
// only the cohorts above the queues concerned compare again.
#pragma once

#include "core/cluster.hpp"

namespace cohort::core {

struct Bid {
  const Workload* workload = nullptr;
  Demand demand;
  int distance = 0;
};

// How a bid fares in the tenant that brings it. Lower is better.
struct Standing {
  int borrowing = 0;
  Share share;
  std::int64_t lowPriority = 0;
  Time submitTime = 0;
  JobId id = 0;
  int ordinal = 0;  // Of one job in several queues, its earlier variant.

  auto operator<=>(const Standing&) const = default;
};

// Of two bids of different queues.
bool isAdmittedFirst(const Cluster& cluster, const Bid& a, const Bid& b);

class Tournament {
 public:
  explicit Tournament(const Cluster& cluster);

  // The bid has to stay where it is until it is replaced. Null withdraws the queue's.
  void enter(const Queue& queue, const Bid* bid);
  // The queue may have a bid, and is asked for it only if that could win.
  void enterUnknown(const Queue& queue);
  // Any bid of that job's will be charged in one of the pairs of its leading resource.
  void expect(const Workload& workload);
  // The queue's use of quota has changed.
  void touch(const Queue& queue);
  // Every tenant's share or quota may have changed.
  void touchAll();
  struct Entrant {
    const Queue* queue = nullptr;  // Null if there is none.
    const Bid* bid = nullptr;      // Null if it is unknown.
  };
  Entrant winner();

 private:
  struct Entry {
    Entrant entrant;
    Standing standing;              // Of an unknown bid, the best that it could be.
    std::uint64_t leadingBits = 0;  // The pairs that expect() has named beneath it.
    bool stale = false;
  };

  Entrant bestOf(std::span<Tenant* const> tenants);
  void refresh(const Tenant& tenant);

  const Cluster& cluster_;
  std::vector<Entry> entries_;  // By tenant.
  std::vector<Tenant*> roots_;
};

}  // namespace cohort::core
