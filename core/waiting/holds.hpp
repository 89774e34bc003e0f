// Quota and nodes that are set aside for waiting jobs, from the time at which running jobs will have freed
// them. Another job may use them only if it ends by then, or if the holder is sure to be able to preempt it.
#pragma once

#include <set>

#include "core/quota/flavors.hpp"
#include "core/victims/rights.hpp"

namespace cohort::core {

// Each queue has a hold for its first job. If that one has to borrow, the first that need not has one too.
enum class HoldKind : std::uint8_t { Borrower, OnOwnQuota };
constexpr std::array kHoldKinds{HoldKind::Borrower, HoldKind::OnOwnQuota};

inline std::size_t slotOf(const Queue& queue, HoldKind kind) {
  return queue.index * kHoldKinds.size() + static_cast<std::size_t>(kind);
}

struct Hold {
  // The time since which the job has been first, and what breaks a tie. Lower is older.
  using Ticket = std::tuple<Time, Time, JobId, std::size_t>;

  Workload workload;
  Ticket ticket;
  Time from = kNever;  // kNever while nothing is held.
  Time until = kNever;
  bool isOpenEnded = false;  // It waits for jobs without a time limit, so no job is known to end in time.
  std::set<JobId> awaited;   // Those jobs.
  Demand demand;
  const Tenant* lender = nullptr;  // Of the demand, when the job starts.
  Footprint spareRoom;             // What the holder will leave free on each of its nodes.
  Demand spareQuota;               // The same for its accounts, and for those of its cohorts.

  std::size_t slot() const { return std::get<3>(ticket); }
};

class Holds {
 public:
  struct HeldNode {
    Hold* hold;
    Allocation* spare;
  };

  explicit Holds(Cluster& cluster);

  // By slot. Some are null.
  const std::vector<std::unique_ptr<Hold>>& all() const { return bySlot_; }
  // The one that is kept for this workload, or null.
  const Hold* of(const Workload& workload) const;
  std::span<const HeldNode> on(DomainId leaf) const { return byLeaf_[leaf]; }
  bool isCurrent(HoldVersion version) const { return versions_[version.slot] == version.number; }
  void put(Hold hold);
  void erase(std::size_t slot);

  // Of those that are not open-ended.
  Time earliest() const { return begins_.empty() ? kNever : *begins_.begin(); }
  const std::multiset<Time>& ends() const { return ends_; }
  // Whether any hold begins before the job would end.
  bool mayBind(const Workload& workload, Time now) const {
    return mayBindUntil(endOf(now, workload.timeLimit));
  }
  bool mayBindUntil(Time end) const { return active_.size() > begins_.size() || end > earliest(); }
  // The shortest time limit with which a job would outlast the same holds as this one.
  Time shortestBoundLike(const Workload& workload, Time now) const {
    const auto unbinding = begins_.lower_bound(endOf(now, workload.timeLimit));
    return unbinding == begins_.begin() ? 0 : *std::prev(unbinding) - now + 1;
  }
  // A hold that the start would break, if any. What it breaks is then taken out of the job's reach: accounts
  // are barred, and nodes capped. With `thorough`, so are the nodes of all holds that bind the job.
  const Hold* enforce(const Workload& workload, const Demand& demand, const Footprint& footprint,
                      Conditions& conditions, bool thorough);
  // Takes what a starting job uses out of the spare amounts.
  void deduct(const Workload& workload, const Demand& demand, const Footprint& footprint, Time now);

 private:
  // The spare amount is a copy, so that passing over thousands of holds touches none of them.
  struct HeldQuota {
    Amount spare;
    Hold* hold;
    Charge* original;
  };

  bool binds(const Hold& hold, const Starter& newcomer, bool room) const;
  bool goesBefore(const Hold& hold, const Starter& newcomer) const;
  template <typename Visit>
  void visitQuota(const Starter& newcomer, bool onlyShort, Visit visit);
  void capNodes(const Hold& hold);

  Cluster& cluster_;
  std::vector<std::unique_ptr<Hold>> bySlot_;
  std::vector<std::int64_t> versions_;
  std::vector<std::vector<HeldNode>> byLeaf_;
  std::unordered_map<const Account*, std::vector<HeldQuota>> byAccount_;
  std::vector<Hold*> active_;
  std::multiset<Time> begins_;
  std::multiset<Time> ends_;
};

}  // namespace cohort::core
