#include "cli/simulate/denials.hpp"

#include <algorithm>
#include <map>

namespace cohort {
namespace {

using Unused = std::map<std::pair<std::string_view, std::string_view>, Amount>;  // By flavor and resource.

enum class Step : std::uint8_t { Queued, Started, Ended };

struct Event {
  Time time;
  Step step;
  const Run* run;

  auto operator<=>(const Event&) const = default;
};

Unused nominalOf(const Member& queue) {
  Unused nominal;
  for (const ResourceGroup& group : queue.resourceGroups) {
    for (const FlavorQuotas& flavor : group.flavors) {
      for (const Quota& quota : flavor.quotas) nominal[{flavor.flavor, quota.resource}] = quota.nominal;
    }
  }
  return nominal;
}

bool fits(const Run& run, Unused& unused) {
  const auto isThere = [&](const Charged& each) {
    return each.amount <= unused[{each.flavor, each.resource}];
  };
  return !run.charges.empty() && std::ranges::all_of(run.charges, isThere);
}

}  // namespace

std::vector<Time> denialsOf(const Member& queue, std::span<const Run* const> runs) {
  std::vector<Event> events;
  for (const Run* run : runs) {
    events.insert(
        events.end(),
        {{run->queued, Step::Queued, run}, {run->start, Step::Started, run}, {run->end, Step::Ended, run}});
  }
  std::ranges::sort(events);

  Unused unused = nominalOf(queue);
  std::map<std::size_t, const Run*> waiting;  // The trace is in order of submission.
  std::vector<Time> denials;
  const Run* denied = nullptr;
  Time since = 0;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto [time, step, run] = events[i];
    if (step == Step::Queued) waiting[run->job] = run;
    if (step == Step::Started && waiting[run->job] == run) waiting.erase(run->job);
    for (const Charged& each : run->charges) {
      if (step != Step::Queued)
        unused[{each.flavor, each.resource}] += step == Step::Ended ? each.amount : -each.amount;
    }
    if (i + 1 < events.size() && events[i + 1].time == time) continue;
    const Run* oldest =
        !waiting.empty() && fits(*waiting.begin()->second, unused) ? waiting.begin()->second : nullptr;
    if (oldest == denied) continue;
    if (denied != nullptr && time - since > kShortestDenial) denials.push_back(time - since);
    std::tie(denied, since) = std::pair(oldest, time);
  }
  return denials;
}

}  // namespace cohort
