// Kueue's Configuration.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "conf/manifests/manifests.hpp"
#include "conf/manifests/times.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostTransformations = 256;
constexpr std::string_view kMigPrefix = "nvidia.com/mig-";

constexpr auto kFairStrategies = std::to_array<Word<FairStrategy>>(
    {{"LessThanOrEqualToFinalShare", FairStrategy::LessThanOrEqualToFinalShare},
     {"LessThanInitialShare", FairStrategy::LessThanInitialShare}});
constexpr auto kReplaces = std::to_array<Word<bool>>({{"Retain", false}, {"Replace", true}});
constexpr auto kIgnoresUndeclared =
    std::to_array<Word<bool>>({{"BlockUndeclared", false}, {"IgnoreUndeclared", true}});

std::vector<FairStrategy> readFairSharing(const Value& value, bool isOld, Draft& draft) {
  const std::vector<FairStrategy> both{kFairStrategies[0].value, kFairStrategies[1].value};
  Fields fields(value);
  const Value* enable = fields.find("enable");
  const Value* listed = fields.find("preemptionStrategies");
  fields.finish(draft.warnings);
  if (enable != nullptr && !isOld) {
    draft.warnings.add(*enable, "'enable' is ignored in v1beta2, where any 'fairSharing' turns it on");
  }

  std::vector<FairStrategy> strategies;
  if (listed != nullptr) {
    for (const Value& strategy : listed->list()) strategies.push_back(strategy.oneOf(kFairStrategies));
  }
  if (isOld && (enable == nullptr || !enable->boolean())) return {};
  if (isOld && strategies.empty()) return both;
  if (strategies.size() != 1 && strategies != both) {
    (listed != nullptr ? *listed : value)
        .fail(
            "'preemptionStrategies' must list LessThanOrEqualToFinalShare, LessThanInitialShare, "
            "or both in that order");
  }
  return strategies;
}

AdmissionFairSharing readAdmissionFairSharing(const Value& value, Draft& draft) {
  Fields fields(value);
  AdmissionFairSharing sharing;
  if (const Value* halfLife = fields.find("usageHalfLifeTime"))
    sharing.usageHalfLife = readGoDuration(*halfLife);
  if (const Value* interval = fields.find("usageSamplingInterval")) {
    sharing.samplingInterval = readGoDuration(*interval);
    if (sharing.samplingInterval == 0) interval->fail("'usageSamplingInterval' must be longer than 0");
  }
  for (const Value& weight : fields.orEmpty("resourceWeights").map()) {
    const double number = std::min(readQuantity(weight).real(), static_cast<double>(kMostAmount));
    if (const std::string resource = resourceNamed(weight.key, draft); !resource.empty()) {
      sharing.resourceWeights[resource] = number;
    } else {
      warnOfForeignResource(weight, weight.key, draft);
    }
  }
  fields.finish(draft.warnings);
  return sharing;
}

// A resource of Slurm's by its name there, and any other as it is written.
std::string plainName(const std::string& name, const Draft& draft) {
  if (name.starts_with(kMigPrefix)) return fmt::format("{}:{}", kGpu, name.substr(kMigPrefix.size()));
  const std::string resource = resourceNamed(name, draft);
  return resource.empty() ? name : resource;
}

double readOutput(const Value& value, const std::string& input, const std::string& output, Draft& draft) {
  const Quantity quantity = output == kMemory ? readQuantity(value).inMebibytes() : readQuantity(value);
  if (!quantity.isWhole() && input != kMemory && output != kMemory) {
    draft.warnings.add(value,
                       fmt::format("each job's {} is rounded up to a whole number; to charge fractions, "
                                   "count the quota in smaller units",
                                   printable(output)));
  }
  return std::min(quantity.real(), static_cast<double>(kMostAmount));
}

Transformation readTransformation(const Value& value, Draft& draft) {
  Fields fields(value);
  Transformation transformation{plainName(readName(fields.need("input")), draft)};
  fields.choose("strategy", kReplaces, transformation.replacesInput);
  for (const Value& amount : fields.orEmpty("outputs").map()) {
    Value name = amount;
    name.scalar = amount.key;
    const double each = readOutput(amount, transformation.input, plainName(amount.key, draft), draft);
    if (!transformation.outputs.try_emplace(plainName(readName(name), draft), each).second)
      amount.fail(fmt::format("the resource {} appears twice", quoted(amount.key)));
  }
  fields.finish(draft.warnings, {"multiplyBy"});
  return transformation;
}

// Follows outputs to the transformations that have them as input. `path` has the inputs on the way here.
void followOutputs(std::size_t index, const std::vector<Transformation>& all, const Value& list,
                   std::vector<std::string>& path, std::vector<bool>& done) {
  path.push_back(all[index].input);
  for (const auto& output : all[index].outputs) {
    if (const auto seen = std::ranges::find(path, output.first); seen != path.end()) {
      list.children[index].fail(fmt::format("the transformations form a cycle: {} -> {}",
                                            fmt::join(seen, path.end(), " -> "), output.first));
    }
    const std::size_t next = std::ranges::find(all, output.first, &Transformation::input) - all.begin();
    if (next < all.size() && !done[next]) followOutputs(next, all, list, path, done);
  }
  path.pop_back();
  done[index] = true;
}

void readTransformations(const Value& list, Draft& draft) {
  std::vector<Transformation> all;
  for (const Value& value : readList(list, 0, kMostTransformations)) {
    Transformation transformation = readTransformation(value, draft);
    if (std::ranges::count(all, transformation.input, &Transformation::input) > 0)
      value.fail(fmt::format("the input {} appears twice", quoted(transformation.input)));
    all.push_back(std::move(transformation));
  }
  std::vector<bool> done(all.size());
  std::vector<std::string> path;
  for (std::size_t i = 0; i < all.size(); ++i) followOutputs(i, all, list, path, done);

  std::set<std::string> outputs;
  for (const Transformation& each : all) {
    for (const auto& output : each.outputs) outputs.insert(output.first);
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string& input = all[i].input;
    if (outputs.contains(input)) {
      draft.warnings.add(list.children[i],
                         fmt::format("only what a job asks for of {} is transformed here, and "
                                     "not what other transformations put out",
                                     printable(input)));
    }
    if (resourceNamed(input, draft).empty()) {
      warnOfForeignResource(list.children[i], input, draft);
    } else {
      draft.policy.transformations.push_back(all[i]);
    }
  }
  draft.outputs = std::move(outputs);
}

void readResources(const Value& value, Draft& draft) {
  Fields fields(value);
  for (const Value& prefix : fields.orEmpty("excludeResourcePrefixes").list()) {
    draft.policy.excludedResourcePrefixes.push_back(readName(prefix));
  }
  draft.readOnceIgnored([&] { readTransformations(fields.orEmpty("transformations"), draft); });
  draft.readOnceIgnored(
      [&] { fields.choose("quotaCheckStrategy", kIgnoresUndeclared, draft.policy.ignoresUndeclared); });
  fields.finish(draft.warnings, {"deviceClassMappings"});
}

}  // namespace

// Its other fields set up Kueue's own controller.
void readConfiguration(const Manifest& manifest, Draft& draft) {
  Fields fields(manifest.spec);
  for (const char* name : {"apiVersion", "kind", "metadata"}) fields.find(name);
  if (const Value* fairSharing = fields.find("fairSharing")) {
    draft.policy.fairStrategies = readFairSharing(*fairSharing, manifest.isOld, draft);
  }
  readResources(fields.orEmpty("resources"), draft);
  if (const Value* sharing = fields.find("admissionFairSharing")) {
    draft.readOnceIgnored(
        [&] { draft.policy.admissionFairSharing = readAdmissionFairSharing(*sharing, draft); });
  }
  if (const Value* spec = fields.find("spec")) {
    spec->fail("a Configuration has no 'spec'; its 'fairSharing' and 'resources' stand at the top level");
  }
  fields.finish(
      draft.warnings,
      {"namespace", "health", "metrics", "webhook", "leaderElection", "controller", "clientConnection",
       "integrations", "internalCertManagement", "waitForPodsReady", "manageJobsWithoutQueueName",
       "managedJobsNamespaceSelector", "multiKueue", "featureGates", "objectRetentionPolicies"});
}

}  // namespace cohort
