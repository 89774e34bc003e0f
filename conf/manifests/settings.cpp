// Our own kind of manifest, Settings.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "conf/manifests/manifests.hpp"
#include "conf/manifests/times.hpp"
#include "conf/state_fields.hpp"
#include "topology/hostlist.hpp"

namespace cohort {
namespace {

constexpr auto kPlacements =
    std::to_array<Word<Strategy>>({{"MostAllocated", Strategy::MostAllocated},
                                   {"BestFit", Strategy::MostAllocated},
                                   {"LeastAllocated", Strategy::LeastAllocated},
                                   {"LeastFreeCapacity", Strategy::LeastFreeCapacity},
                                   {"Compact", Strategy::Compact},
                                   {"Balanced", Strategy::Balanced}});
constexpr auto kVictimOrders =
    std::to_array<Word<VictimOrder>>({{"NewestFirst", VictimOrder::NewestFirst},
                                      {"LeastLostWork", VictimOrder::LeastLostWork},
                                      {"LeastDisruption", VictimOrder::LeastDisruption}});
constexpr auto kObserves = std::to_array<Word<bool>>({{"Enforce", false}, {"Observe", true}});
constexpr auto kNeverBorrows = std::to_array<Word<bool>>({{"MayBorrow", false}, {"NeverBorrow", true}});
constexpr auto kProtectsGuests = std::to_array<Word<bool>>({{"Preemptible", false}, {"Protected", true}});
constexpr auto kQueueBy = std::to_array<Word<QueueBy>>(
    {{"Partition", QueueBy::Partition}, {"Account", QueueBy::Account}, {"QOS", QueueBy::Qos}});
constexpr auto kOrdersByMultifactor = std::to_array<Word<bool>>({{"Priority", false}, {"Multifactor", true}});
constexpr auto kPreemptTypes =
    std::to_array<Word<std::string_view>>({{"preempt/none", ""},
                                           {"preempt/qos", "preempt/qos"},
                                           {"preempt/partition_prio", "preempt/partition_prio"}});

// A relative path starts from the folder of the file that names it.
std::string readPath(const Value& value) {
  if (readText(value).empty()) return "";
  return (std::filesystem::path(*value.file).parent_path() / value.scalar).lexically_normal().string();
}

TopologyRequest readRequest(const Value& value, Draft& draft) {
  Fields fields(value);
  TopologyRequest request{.mode = Mode::Preferred, .implicit = true};
  fields.choose("mode", kModes, request.mode);
  const Value* level = request.mode == Mode::Required ? &fields.need("level") : fields.find("level");
  if (request.mode != Mode::Unconstrained) request.level = level != nullptr ? readName(*level) : "node";
  draft.finishOwn(fields);
  return request;
}

// The items of a list, or the value itself if it is none.
std::span<const Value> oneOrMany(const Value& value) {
  return value.kind == Value::Kind::List ? std::span(value.children) : std::span(&value, 1);
}

// Partitions, accounts or QOS. A field without any is refused, as it could mean all as well as none.
std::vector<std::string> readSlurmNames(const Value& map, Fields& fields, std::string_view field,
                                        const std::string& kind, Draft& draft) {
  fields.find(field);
  const auto value = std::ranges::find(map.children, field, &Value::key);
  if (value == map.children.end()) return {};
  if (value->kind != Value::Kind::Scalar && value->list().empty())
    value->fail(fmt::format("'{}' is empty; name at least one, or leave the field out", field));
  std::vector<std::string> names;
  for (const Value& name : oneOrMany(*value)) {
    names.push_back(readName(name));
    draft.slurmNames.try_emplace(kind + "/" + name.scalar, &name);
  }
  return names;
}

void readMatch(const Value& value, const std::string& queue, Draft& draft) {
  if (value.kind == Value::Kind::Null) value.fail("an entry of 'match' is empty; {} matches every job");
  Fields fields(value);
  draft.policy.settings.queueRules.matches.push_back(
      {queue, readSlurmNames(value, fields, "partitions", "partition", draft),
       readSlurmNames(value, fields, "accounts", "account", draft),
       readSlurmNames(value, fields, "qos", "qos", draft)});
  draft.finishOwn(fields);
}

void readQueueSettings(const Value& value, Draft& draft) {
  Fields fields(value);
  const Value& name = fields.need("name");
  Settings& settings = draft.policy.settings;
  const Value* minRuntime = fields.find("minRuntime");
  if (!settings.minRuntime
           .try_emplace(readName(name), minRuntime != nullptr ? readDurationOrUnlimited(*minRuntime) : 0)
           .second) {
    name.fail(fmt::format("the queue {} appears twice", quoted(name.scalar)));
  }
  if (const Value* value = fields.find("defaultTopology")) {
    settings.jobDefaults.queueTopology[name.scalar] = readRequest(*value, draft);
  }
  QueueSettings& queue = draft.queueSettings.emplace_back(QueueSettings{&name});
  if (const Value* match = fields.find("match")) {
    queue.hasMatch = true;
    for (const Value& entry : oneOrMany(*match)) readMatch(entry, name.scalar, draft);
  }
  if (const Value* value = fields.find("userPreemption")) queue.userPreemption = value->boolean();
  if (const Value* value = fields.find("maxBorrowTime"))
    queue.maxBorrowTime = readDurationOrUnlimited(*value);
  draft.finishOwn(fields);
}

void readQueueRules(const Value& value, Fields& spec, Draft& draft) {
  QueueRules& rules = draft.policy.settings.queueRules;
  spec.choose("queueBy", kQueueBy, rules.queueBy);
  rules.partitions = readSlurmNames(value, spec, "partitions", "partition", draft);
  draft.defaultQueue = spec.find("defaultQueue");
  if (draft.defaultQueue == nullptr) return;
  rules.defaultQueue = readName(*draft.defaultQueue);
  if (rules.queueBy == QueueBy::Partition)
    draft.warnings.add(*draft.defaultQueue, "'defaultQueue' has no effect unless queueBy is Account or QOS");
}

void readSharing(Fields& spec, Draft& draft) {
  Settings& settings = draft.policy.settings;
  spec.choose("queueOrder", kOrdersByMultifactor, settings.ordersByMultifactor);
  if (const Value* value = spec.find("usageHalfLife")) settings.usageHalfLife = readDuration(*value);
  if (const Value* value = spec.find("usageWeight")) {
    settings.usageWeight = std::min(readQuantity(*value).real(), static_cast<double>(kMostAmount));
    if (settings.usageHalfLife == 0)
      draft.warnings.add(*value, "'usageWeight' has no effect without 'usageHalfLife'");
  }
  if (const Value* value = spec.find("quotaFollowsCapacity"))
    settings.quotaFollowsCapacity = value->boolean();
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
  if (const Value* value = spec.find("holdAfter")) settings.holdAfter = readDurationOrUnlimited(*value);
  readQueueRules(manifest.spec, spec, draft);
  readSharing(spec, draft);
  if (const Value* value = spec.find("metricsFile")) settings.metricsFile = readPath(*value);
  if (const Value* value = spec.find("defaultTopology"))
    settings.jobDefaults.topology = readRequest(*value, draft);
  for (const Value& queue : spec.orEmpty("queues").list()) readQueueSettings(queue, draft);
  settings.hwloc = readHwlocFiles(spec.orEmpty("hwloc"), draft);
  draft.finishOwn(spec);
}

}  // namespace cohort
