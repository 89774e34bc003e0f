// Adds up what was owned, borrowed, lent and lost, from runs in the order of their starts.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/decisions.hpp"

namespace cohort {

// Of one resource in one flavor, in resource-seconds.
struct Hours {
  double quota = 0;
  double own = 0;
  double borrowed = 0;
  double lent = 0;
  double lost = 0;
  Count preemptions = 0;
  std::vector<Time> waits;   // Of the runs that started.
  Time longestOwedWait = 0;  // For which a job had fitted its queue's unused quota when it started.
};

struct HoursKey {
  std::string name;
  std::string flavor;
  std::string resource;

  auto operator<=>(const HoursKey&) const = default;
};

using Timesheet = std::map<HoursKey, Hours>;

// Whose rows the hours go to. A cohort has those of all the queues below it.
enum class GroupBy : std::uint8_t { Queue, Cohort, Holder };

struct MeteredRun {
  Time queued = 0;
  Time start = 0;
  Time end = 0;
  Time lostFrom = kNever;  // If it was preempted: from when on its work was in vain.
  std::string_view queue;
  std::string_view holder;  // Its account or user. It has to outlive the meter.
  const std::vector<Charged>* charges = nullptr;
};

// Time passes in stretches, in each of which one policy holds and one sheet is filled.
class HourMeter {
 public:
  explicit HourMeter(GroupBy groupBy);
  HourMeter(const HourMeter&) = delete;
  HourMeter& operator=(const HourMeter&) = delete;
  ~HourMeter();

  // The policy's nominal quotas count as they stand, so it has its loans applied.
  void begin(Policy policy, Time from, Time until, Timesheet& sheet);
  // For each run that overlaps the stretch, those from before it first.
  void add(const MeteredRun& run);
  void end();

 private:
  class Stretch;
  // When the queue's unused quota last stood how low. Both figures rise from one entry to the next.
  using Lows = std::vector<std::pair<Time, Amount>>;

  GroupBy groupBy_;
  std::map<HoursKey, Lows> lows_;
  std::unique_ptr<Stretch> stretch_;
};

}  // namespace cohort
