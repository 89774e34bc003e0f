// Our own kind of manifest, Settings.
#include <fmt/format.h>

#include "base/text.hpp"
#include "conf/manifests.hpp"
#include "conf/state_fields.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr auto kPlacements =
    std::to_array<Word<Strategy>>({{"MostAllocated", Strategy::MostAllocated},
                                   {"BestFit", Strategy::MostAllocated},
                                   {"LeastAllocated", Strategy::LeastAllocated},
                                   {"LeastFreeCapacity", Strategy::LeastFreeCapacity},
                                   {"Compact", Strategy::Compact}});
constexpr auto kVictimOrders =
    std::to_array<Word<VictimOrder>>({{"NewestFirst", VictimOrder::NewestFirst},
                                      {"LeastLostWork", VictimOrder::LeastLostWork},
                                      {"LeastDisruption", VictimOrder::LeastDisruption}});
constexpr auto kObserves = std::to_array<Word<bool>>({{"Enforce", false}, {"Observe", true}});
constexpr auto kNeverBorrows = std::to_array<Word<bool>>({{"MayBorrow", false}, {"NeverBorrow", true}});
constexpr auto kProtectsGuests = std::to_array<Word<bool>>({{"Preemptible", false}, {"Protected", true}});
constexpr auto kPreemptTypes =
    std::to_array<Word<std::string_view>>({{"preempt/none", ""},
                                           {"preempt/qos", "preempt/qos"},
                                           {"preempt/partition_prio", "preempt/partition_prio"}});

Time readDuration(const Value& value) {
  const std::optional<Time> seconds = parseDuration(readText(value));
  if (!seconds) {
    value.fail(fmt::format("'{}' must be minutes, minutes:seconds or [days-]hours:minutes:seconds, but is {}",
                           value.key, quoted(value.scalar)));
  }
  return *seconds;
}

// A relative path starts from the folder of the file that names it.
std::string readPath(const Value& value) {
  if (readText(value).empty()) return "";
  return (std::filesystem::path(*value.file).parent_path() / value.scalar).lexically_normal().string();
}

TopologyRequest readRequest(const Value& value, Draft& draft) {
  Fields fields(value);
  TopologyRequest request{Mode::Preferred};
  fields.choose("mode", kModes, request.mode);
  const Value* level = request.mode == Mode::Required ? &fields.need("level") : fields.find("level");
  if (request.mode != Mode::Unconstrained) request.level = level != nullptr ? readName(*level) : "node";
  draft.finishOwn(fields);
  return request;
}

void readQueueSettings(const Value& value, Draft& draft) {
  Fields fields(value);
  const Value& name = fields.need("name");
  draft.settingsQueues.push_back(&name);
  Settings& settings = draft.policy.settings;
  const Value* minRuntime = fields.find("minRuntime");
  if (!settings.minRuntime.try_emplace(readName(name), minRuntime != nullptr ? readDuration(*minRuntime) : 0)
           .second) {
    name.fail(fmt::format("the queue {} appears twice", quoted(name.scalar)));
  }
  if (const Value* value = fields.find("defaultTopology")) {
    settings.jobDefaults.queueTopology[name.scalar] = readRequest(*value, draft);
  }
  draft.finishOwn(fields);
}

std::vector<HwlocFile> readHwlocFiles(const Value& list, Draft& draft) {
  std::vector<HwlocFile> files;
  std::set<std::string> described;
  for (const Value& entry : list.list()) {
    Fields fields(entry);
    const Value& nodes = fields.need("nodes");
    files.push_back({nodes.hosts(), readPath(fields.need("file"))});
    for (const std::string& node : files.back().nodes) {
      if (!described.insert(node).second) nodes.fail(fmt::format("the node {} appears twice", quoted(node)));
    }
    if (described.size() > kMostHosts) nodes.fail(fmt::format("more than {} nodes", kMostHosts));
    draft.finishOwn(fields);
  }
  return files;
}

}  // namespace

void readSettings(const Manifest& manifest, Draft& draft) {
  Fields spec(manifest.spec);
  Settings& settings = draft.policy.settings;
  spec.choose("placement", kPlacements, settings.placement);
  spec.choose("victimOrder", kVictimOrders, settings.victimOrder);
  spec.choose("mode", kObserves, settings.observeOnly);
  spec.choose("otherPreemptType", kPreemptTypes, settings.otherPreemptType);
  spec.choose("nonRequeueableJobs", kNeverBorrows, settings.onlyRequeueableBorrow);
  if (const Value* value = spec.find("reclaimPatience")) settings.reclaimPatience = readDuration(*value);
  spec.choose("guests", kProtectsGuests, settings.guestsAreProtected);
  if (const Value* value = spec.find("guaranteeLevel");
      value != nullptr && lowercase(readText(*value)) != "none") {
    settings.guaranteeLevel = readName(*value);
  }
  if (const Value* value = spec.find("holdAfter")) {
    settings.holdAfter = lowercase(readText(*value)) == "unlimited" ? kNever : readDuration(*value);
  }
  if (const Value* value = spec.find("metricsFile")) settings.metricsFile = readPath(*value);
  if (const Value* value = spec.find("defaultTopology"))
    settings.jobDefaults.topology = readRequest(*value, draft);
  for (const Value& queue : spec.orEmpty("queues").list()) readQueueSettings(queue, draft);
  settings.hwloc = readHwlocFiles(spec.orEmpty("hwloc"), draft);
  draft.finishOwn(spec);
}

}  // namespace cohort
