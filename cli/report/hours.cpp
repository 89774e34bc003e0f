#include "cli/report/hours.hpp"

#include <queue>
#include <unordered_map>
#include <utility>

#include "core/quota/loans.hpp"

namespace cohort {

class HourMeter::Stretch {
  using Account = core::Account;
  using Tenant = core::Tenant;

 public:
  Stretch(HourMeter& owner, Policy policy, Time from, Time until, Timesheet& sheet)
      : owner_(owner),
        policy_(std::move(policy)),
        ledger_(policy_),
        from_(from),
        until_(until),
        sheet_(sheet) {
    for (const Tenant* tenant : ledger_.tenants()) {
      if (!tenant->isQueue && owner.groupBy_ != GroupBy::Cohort) continue;
      for (Account* account : tenant->accounts) {
        if (account->quota == nullptr) continue;
        const double quota = static_cast<double>(account->nominal()) * static_cast<double>(until - from);
        for (Hours* row : meterOf(*account).rows) row->quota += quota;
      }
    }
  }

  void add(const MeteredRun& run) {
    Tenant* queue = ledger_.queue(run.queue);
    if (queue == nullptr) return;
    const Time start = std::max(run.start, from_);
    const Time end = std::min(run.end, until_);
    releaseUntil(start);
    uses_.clear();
    Time fittedSince = run.queued;
    for (const Charged& each : *run.charges) {
      const auto flavor = ledger_.flavors().find(each.flavor);
      if (!flavor) continue;
      Meter& meter = meterOf(ledger_.account(*queue, *flavor, ledger_.resources().add(each.resource)));
      charge(meter, each.amount, start);
      fittedSince = std::max(fittedSince, lastTimeBelow(*meter.lows, each.amount));
      uses_.push_back({end, start, each.amount, meter.ownSeconds, &meter, &rowsOf(meter, run.holder)});
    }
    for (const Use& use : uses_) {
      for (Hours* row : *use.rows) {
        if (run.lostFrom < end)
          row->lost +=
              static_cast<double>(use.amount) * static_cast<double>(end - std::max(run.lostFrom, start));
        if (run.lostFrom < kNever && run.end <= until_) ++row->preemptions;
        if (run.start < from_) continue;
        row->waits.push_back(std::max<Time>(run.start - run.queued, 0));
        row->longestOwedWait = std::max(row->longestOwedWait, run.start - fittedSince);
      }
      running_.push(use);
    }
  }

  void finish() {
    releaseUntil(until_);
    for (auto& entry : meters_) settle(entry.second, until_);
  }

 private:
  using Rows = std::vector<Hours*>;

  // All accounts of one pair in one tree.
  struct Pool {
    const Account* root = nullptr;
    Time settledAt = 0;
    int borrowers = 0;
  };

  struct Meter {
    Account* account = nullptr;
    Pool* pool = nullptr;
    Lows* lows = nullptr;
    Time settledAt = 0;
    double ownSeconds = 0;  // Each second counts with the part of the use that lay within the quota.
    Rows rows;
    std::unordered_map<std::string_view, Rows> rowsOfHolder;
  };

  struct Use {
    Time end = 0;
    Time start = 0;
    Amount amount = 0;
    double ownSecondsAtStart = 0;
    Meter* meter = nullptr;
    const Rows* rows = nullptr;

    bool operator<(const Use& other) const { return end > other.end; }
  };

  HoursKey keyOf(std::string_view name, const Account& account) const {
    return {std::string(name), ledger_.flavors()[account.flavor], ledger_.resources()[account.resource]};
  }

  Meter& meterOf(Account& account) {
    const auto [entry, isNew] = meters_.try_emplace(&account);
    if (!isNew) return entry->second;
    const Account* root = &account;
    while (root->parent != nullptr) root = root->parent;
    Meter& meter = entry->second = {&account, &pools_.try_emplace(root, Pool{root, from_}).first->second,
                                    &ignoredLows_, from_};
    if (account.tenant->isQueue)
      meter.lows =
          &owner_.lows_.try_emplace(keyOf(account.tenant->name, account), Lows{{from_, -1}}).first->second;
    for (const Tenant* tenant = account.tenant; tenant != nullptr; tenant = tenant->parent) {
      if (owner_.groupBy_ == (tenant->isQueue ? GroupBy::Queue : GroupBy::Cohort))
        meter.rows.push_back(&sheet_[keyOf(tenant->name, account)]);
    }
    return meter;
  }

  const Rows& rowsOf(Meter& meter, std::string_view holder) {
    if (owner_.groupBy_ != GroupBy::Holder) return meter.rows;
    Rows& rows = meter.rowsOfHolder[holder];
    if (rows.empty()) rows.push_back(&sheet_[keyOf(holder, *meter.account)]);
    return rows;
  }

  static Time lastTimeBelow(const Lows& lows, Amount amount) {
    const auto enough = std::ranges::lower_bound(lows, amount, {}, &Lows::value_type::second);
    return enough == lows.begin() ? 0 : std::prev(enough)->first;
  }

  void settle(Meter& meter, Time now) {
    const Account& account = *meter.account;
    const auto seconds = static_cast<double>(now - std::exchange(meter.settledAt, now));
    if (seconds <= 0) return;
    const Amount unused = account.nominal() - account.used;
    meter.ownSeconds +=
        unused >= 0 ? seconds
                    : seconds * static_cast<double>(account.nominal()) / static_cast<double>(account.used);
    while (!meter.lows->empty() && meter.lows->back().second >= unused) meter.lows->pop_back();
    meter.lows->emplace_back(now, unused);
  }

  void settle(Pool& pool, Time now) {
    const auto seconds = static_cast<double>(now - std::exchange(pool.settledAt, now));
    if (seconds <= 0 || pool.borrowers == 0 || owner_.groupBy_ == GroupBy::Holder) return;
    core::forEachLoan(*pool.root, [&](const Account& lender, double lent) {
      if (lent == 0 || !lender.tenant->isQueue) return;
      for (Hours* row : meters_.at(&lender).rows) row->lent += lent * seconds;
    });
  }

  void charge(Meter& meter, Amount change, Time now) {
    settle(meter, now);
    settle(*meter.pool, now);
    meter.pool->borrowers -= meter.account->over() ? 1 : 0;
    meter.account->charge(change);
    meter.pool->borrowers += meter.account->over() ? 1 : 0;
  }

  void releaseUntil(Time now) {
    for (; !running_.empty() && running_.top().end <= now; running_.pop()) {
      const Use& use = running_.top();
      charge(*use.meter, -use.amount, use.end);
      const double own = use.meter->ownSeconds - use.ownSecondsAtStart;
      for (Hours* row : *use.rows) {
        row->own += static_cast<double>(use.amount) * own;
        row->borrowed +=
            static_cast<double>(use.amount) * std::max(static_cast<double>(use.end - use.start) - own, 0.0);
      }
    }
  }

  HourMeter& owner_;
  const Policy policy_;
  core::Ledger ledger_;
  Time from_;
  Time until_;
  Timesheet& sheet_;
  std::unordered_map<const Account*, Meter> meters_;
  std::unordered_map<const Account*, Pool> pools_;
  Lows ignoredLows_;  // Of cohorts.
  std::priority_queue<Use> running_;
  std::vector<Use> uses_;
};

HourMeter::HourMeter(GroupBy groupBy) : groupBy_(groupBy) {}
HourMeter::~HourMeter() = default;

void HourMeter::begin(Policy policy, Time from, Time until, Timesheet& sheet) {
  stretch_ = std::make_unique<Stretch>(*this, std::move(policy), from, until, sheet);
}

void HourMeter::add(const MeteredRun& run) { stretch_->add(run); }

void HourMeter::end() { std::exchange(stretch_, nullptr)->finish(); }

}  // namespace cohort
