// Quota and nodes that are set aside for waiting jobs, from the time at which running jobs will have freed
// them. Another job may use them only if it ends by then, or if the holder could preempt it.
#pragma once

#include "core/quota/flavors.hpp"

namespace cohort::core {

struct Hold {
  Workload workload;
  std::int64_t ticket = 0;  // A holder passes the holds with later tickets.
  Time from = kNever;       // kNever while the running jobs' limits promise no start.
  Time until = kNever;
  Footprint spareRoom;  // What the holder will leave free on each of its nodes.
  Demand spareQuota;    // The same for its accounts, and for those of its cohorts.
};

class Holds {
 public:
  explicit Holds(Cluster& cluster);

  // Each queue has at most one.
  const Hold* of(const Queue& queue) const { return byQueue_[queue.index].get(); }
  void put(Hold hold);
  void erase(const Queue& queue);

  Time earliest() const { return begins_.empty() ? kNever : *begins_.begin(); }
  // Whether any hold begins before the job would end.
  bool mayBind(const Workload& workload, Time now) const {
    return endOf(now, workload.timeLimit) > earliest();
  }
  // A hold that the start would break, if any. All that it breaks are then taken out of the job's reach:
  // their accounts are barred, and their nodes capped. With `thorough`, so are the nodes of all that bind the
  // job.
  const Hold* enforce(const Workload& workload, const Demand& demand, const Footprint& footprint,
                      Conditions& conditions, bool thorough);
  // Takes what a starting job uses out of the spare amounts.
  void deduct(const Workload& workload, const Demand& demand, const Footprint& footprint, Time now);
  Time heldFrom(DomainId leaf) const;

 private:
  struct Newcomer {
    const Workload& workload;
    const Tenant* lender;  // The lowest tenant that has its whole demand. Its queue, unless it borrows.
    Time now;

    Newcomer(const Workload& asked, const Demand& demand, Time time);
    bool borrows() const { return lender != workload.queue->tenant; }
  };
  struct HeldNode {
    Hold* hold;
    Allocation* spare;
  };

  bool binds(const Hold& hold, const Newcomer& newcomer) const;
  template <typename Visit>
  void visitQuota(const Newcomer& newcomer, const Demand& demand, Visit visit);
  template <typename Visit>
  void visitRoom(const Newcomer& newcomer, const Footprint& footprint, Visit visit);
  void capNodes(const Hold& hold);

  Cluster& cluster_;
  std::vector<std::unique_ptr<Hold>> byQueue_;
  std::vector<std::vector<HeldNode>> byLeaf_;
  std::vector<Hold*> againstBorrowers_;  // Those whose holders cannot reclaim from every borrower.
  std::multiset<Time> begins_;
};

}  // namespace cohort::core
