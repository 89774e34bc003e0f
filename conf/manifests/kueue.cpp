// Kueue's kinds of manifest, but for the Configuration.
#include "conf/manifests/manifests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "conf/manifests/quantity.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostNameLength = 253;
constexpr std::size_t kMostNodeLabels = 8;
constexpr std::size_t kMostLevels = 16;

constexpr auto kStrictness = std::to_array<Word<bool>>({{"BestEffortFIFO", false}, {"StrictFIFO", true}});
constexpr auto kStopPolicies = std::to_array<Word<StopPolicy>>(
    {{"None", StopPolicy::None}, {"Hold", StopPolicy::Hold}, {"HoldAndDrain", StopPolicy::HoldAndDrain}});
constexpr auto kPreferences =
    std::to_array<Word<Preference>>({{"BorrowingOverPreemption", Preference::BorrowingOverPreemption},
                                     {"PreemptionOverBorrowing", Preference::PreemptionOverBorrowing}});
constexpr Word<Preempts> kNobody{"Never", Preempts::Never};
constexpr Word<Preempts> kLower{"LowerPriority", Preempts::LowerPriority};
constexpr Word<Preempts> kLowerOrNewer{"LowerOrNewerEqualPriority", Preempts::LowerOrNewerEqualPriority};
constexpr Word<Preempts> kAnybody{"Any", Preempts::Any};
constexpr auto kAdmissionModes =
    std::to_array<Word<bool>>({{"NoAdmissionFairSharing", false}, {"UsageBasedAdmissionFairSharing", true}});

double readWeight(const Value& fairSharing, Draft& draft) {
  Fields fields(fairSharing);
  const Value* value = fields.find("weight");
  fields.finish(draft.warnings);
  if (value == nullptr) return 1;
  const std::optional<Quantity> weight = Quantity::parse(readText(*value));
  if (!weight || !(weight->isZero() || weight->real() > 1e-9)) {
    value->fail(fmt::format("'weight' must be 0 or a quantity above 1e-9, but is {}", quoted(value->scalar)));
  }
  return weight->real();
}

// The field that names a member's parent had another name in older versions.
struct ParentField {
  std::string_view name;
  std::string_view oldName;
};

std::string readParent(Fields& spec, ParentField field, bool isOld, Draft& draft) {
  const Value* current = spec.find(field.name);
  const Value* old = spec.find(field.oldName);
  if (old != nullptr && current != nullptr) {
    old->fail(fmt::format("'{}' and '{}' are the same field; keep one", field.oldName, field.name));
  }
  if (old != nullptr && !isOld) {
    draft.warnings.add(*old,
                       fmt::format("'{}' is read as '{}', its name in v1beta2", field.oldName, field.name));
  }
  const Value* parent = current != nullptr ? current : old;
  return parent == nullptr || parent->text().empty() ? "" : readName(*parent);
}

void readFungibility(const Value& value, bool isOld, ClusterQueue& queue, Draft& draft) {
  const auto searches = [isOld](std::string_view oldWord) {
    std::vector<Word<Search>> words{{"MayStopSearch", Search::MayStopSearch},
                                    {"TryNextFlavor", Search::TryNextFlavor}};
    if (isOld) words.push_back({oldWord, Search::MayStopSearch});
    return words;
  };
  Fields fields(value);
  fields.choose("whenCanBorrow", searches("Borrow"), queue.whenCanBorrow);
  fields.choose("whenCanPreempt", searches("Preempt"), queue.whenCanPreempt);
  if (const Value* preference = fields.find("preference")) {
    queue.preference = preference->oneOf(kPreferences);
    if (queue.whenCanBorrow != Search::TryNextFlavor || queue.whenCanPreempt != Search::TryNextFlavor) {
      preference->fail("'preference' needs whenCanBorrow and whenCanPreempt both to be TryNextFlavor");
    }
  }
  fields.finish(draft.warnings);
}

void readPreemption(const Value& value, ClusterQueue& queue, Draft& draft) {
  Fields fields(value);
  fields.choose("withinClusterQueue", std::array{kNobody, kLower, kLowerOrNewer}, queue.withinClusterQueue);
  fields.choose("reclaimWithinCohort", std::array{kNobody, kLower, kAnybody}, queue.reclaimWithinCohort);

  const Value& borrowing = fields.orEmpty("borrowWithinCohort");
  Fields borrow(borrowing);
  borrow.choose("policy", std::array{kNobody, kLower}, queue.borrowWithinCohort);
  if (const Value* threshold = borrow.find("maxPriorityThreshold")) {
    queue.maxPriorityThreshold = threshold->integer(INT32_MIN, INT32_MAX);
  }
  if (queue.borrowWithinCohort != Preempts::Never && queue.reclaimWithinCohort == Preempts::Never) {
    borrowing.fail("borrowWithinCohort.policy LowerPriority needs a reclaimWithinCohort other than Never");
  }
  borrow.finish(draft.warnings);
  fields.finish(draft.warnings);
}

// Kueue leaves it off where the Configuration says nothing of it.
bool readAdmissionScope(const Value& value, Draft& draft) {
  Fields fields(value);
  bool usageBased = false;
  fields.choose("admissionMode", kAdmissionModes, usageBased);
  fields.finish(draft.warnings);
  if (!usageBased || draft.policy.admissionFairSharing) return usageBased;
  draft.warnings.add(value,
                     "'admissionScope' has no effect unless the Configuration has 'admissionFairSharing'");
  return false;
}

}  // namespace

const std::string& readText(const Value& value) {
  if (value.text().find("${") != std::string::npos) {
    value.fail(
        fmt::format("{} holds an unexpanded variable; fill it in, as with envsubst", quoted(value.scalar)));
  }
  return value.scalar;
}

const std::string& readName(const Value& value) {
  const std::string& name = readText(value);
  if (name.empty() || name.size() > kMostNameLength) {
    value.fail(fmt::format("a name must have 1 to {} characters", kMostNameLength));
  }
  if (name.find_first_of(" ,") != std::string::npos || printable(name) != name) {
    value.fail(
        fmt::format("the name {} must not contain spaces, commas or control characters", quoted(name)));
  }
  return name;
}

const std::vector<Value>& readList(const Value& value, std::size_t least, std::size_t most) {
  const std::size_t size = value.list().size();
  if (size < least || size > most) {
    value.fail(fmt::format("'{}' must have {} to {} entries, but has {}", value.key, least, most, size));
  }
  return value.children;
}

void readClusterQueue(const Manifest& manifest, Draft& draft) {
  Fields spec(manifest.spec);
  ClusterQueue& queue = draft.policy.queues.emplace_back();
  queue.name = manifest.name;
  queue.parent = readParent(spec, {"cohortName", "cohort"}, manifest.isOld, draft);
  queue.resourceGroups = readResourceGroups(spec.orEmpty("resourceGroups"), queue, true, draft);
  queue.weight = readWeight(spec.orEmpty("fairSharing"), draft);
  spec.choose("queueingStrategy", kStrictness, queue.strictFifo);
  spec.choose("stopPolicy", kStopPolicies, queue.stopPolicy);
  readFungibility(spec.orEmpty("flavorFungibility"), manifest.isOld, queue, draft);
  readPreemption(spec.orEmpty("preemption"), queue, draft);
  draft.readOnceIgnored(
      [&] { queue.usageBasedAdmission = readAdmissionScope(spec.orEmpty("admissionScope"), draft); });
  spec.finish(draft.warnings, {"namespaceSelector", "admissionChecks", "admissionChecksStrategy"});
}

void readCohort(const Manifest& manifest, Draft& draft) {
  Fields spec(manifest.spec);
  Member& cohort = draft.policy.cohorts.emplace_back();
  cohort.name = manifest.name;
  cohort.parent = readParent(spec, {"parentName", "parent"}, manifest.isOld, draft);
  cohort.resourceGroups = readResourceGroups(spec.orEmpty("resourceGroups"), cohort, false, draft);
  cohort.weight = readWeight(spec.orEmpty("fairSharing"), draft);
  spec.finish(draft.warnings);
}

void readResourceFlavor(const Manifest& manifest, Draft& draft) {
  Fields spec(manifest.spec);
  Flavor& flavor = draft.policy.flavors.emplace_back();
  flavor.name = manifest.name;
  const Value& labels = spec.orEmpty("nodeLabels");
  if (labels.map().size() > kMostNodeLabels) {
    labels.fail(fmt::format("a flavor may have at most {} nodeLabels", kMostNodeLabels));
  }
  for (const Value& label : labels.map()) flavor.nodeLabels[label.key] = readText(label);
  if (const Value* topology = spec.find("topologyName")) {
    if (flavor.nodeLabels.empty()) topology->fail("a flavor with a 'topologyName' needs nodeLabels");
    readName(*topology);
    flavor.hasTopology = true;
    draft.topologyNames.push_back(topology);
  }
  spec.finish(draft.warnings, {"nodeTaints", "tolerations"});
}

// The node is the lowest level whether or not the manifest lists it.
void readTopology(const Manifest& manifest, Draft& draft) {
  Fields spec(manifest.spec);
  const std::vector<Value>& entries = readList(spec.need("levels"), 1, kMostLevels);
  draft.policy.topologyNames.push_back(manifest.name);
  std::vector<std::string>& levels = draft.policy.topologies.emplace_back();
  for (const Value& entry : entries) {
    Fields fields(entry);
    const std::string& name = readName(fields.need("nodeLabel"));
    fields.finish(draft.warnings);
    if (std::ranges::count(levels, name) > 0)
      entry.fail(fmt::format("the level {} appears twice", quoted(name)));
    if (name != "kubernetes.io/hostname" && name != "node") {
      levels.insert(levels.begin(), name);
    } else if (&entry != &entries.back()) {
      entry.fail(fmt::format("{} must be the last level; they go from the top down", quoted(name)));
    }
  }
  spec.finish(draft.warnings);
}

// One that says nothing of its user is left out. Kubernetes has one of the same name in each namespace.
void readLocalQueue(const Manifest& manifest, Draft& draft) {
  Fields spec(manifest.spec);
  const Value* queue = spec.find("clusterQueue");
  LocalQueue local{readWeight(spec.orEmpty("fairSharing"), draft)};
  spec.choose("stopPolicy", kStopPolicies, local.stopPolicy);
  spec.finish(draft.warnings);
  if (local.weight == 1 && local.stopPolicy == StopPolicy::None) {
    draft.warnings.add(manifest.spec,
                       "a LocalQueue without a weight or a stopPolicy has no meaning in Slurm");
    return;
  }
  if (queue == nullptr) manifest.spec.fail("the field 'clusterQueue' is missing");
  const auto [first, isNew] = draft.localQueues[readName(*queue)].try_emplace(manifest.name, local, queue);
  if (!isNew) {
    queue->fail(fmt::format("LocalQueue {} of {} is already defined at {}", quoted(manifest.name),
                            quoted(queue->scalar), first->second.second->where()));
  }
}

}  // namespace cohort
