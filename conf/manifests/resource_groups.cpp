// The resourceGroups of a queue or cohort. They are checked as written; what Slurm has no resource for
// is left out afterwards.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "conf/manifests/manifests.hpp"
#include "conf/manifests/quantity.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostGroups = 16;
constexpr std::size_t kMostInGroup = 64;
constexpr std::size_t kMostPairsInGroup = 512;
constexpr std::size_t kMostInQueue = 256;

Amount readMemory(const Value& value, const Quantity& mebibytes, Draft& draft) {
  const Amount amount = mebibytes.floor();
  if (mebibytes.isZero()) return 0;
  if (std::string_view("MGTP").find(value.scalar.back()) != std::string_view::npos) {
    draft.warnings.add(value, fmt::format("memory {0} is decimal, as in Kubernetes, and makes {1} MiB; "
                                          "Slurm's {0} is written {0}i",
                                          value.scalar, amount));
  } else if (value.scalar.back() != 'i' && !mebibytes.isWhole()) {
    draft.warnings.add(value,
                       fmt::format("memory {} is in bytes and makes {} MiB; add a unit such as Mi or Gi",
                                   value.scalar, amount));
  }
  return amount;
}

class GroupReader {
 public:
  GroupReader(const Member& member, bool isQueue, Draft& draft)
      : member_(member), isQueue_(isQueue), draft_(draft) {}

  ResourceGroup read(const Value& value) {
    Fields fields(value);
    ResourceGroup group;
    std::vector<std::string_view> covered;
    for (const Value& name : readList(fields.need("coveredResources"), 1, kMostInGroup)) {
      covered.emplace_back(readName(name));
      if (std::string resource = cover(name); !resource.empty()) group.coveredResources.push_back(resource);
    }
    const std::vector<Value>& flavors = readList(fields.need("flavors"), 1, kMostInGroup);
    if (flavors.size() * covered.size() > kMostPairsInGroup) {
      value.fail(fmt::format("a group may have at most {} pairs of flavor and resource", kMostPairsInGroup));
    }
    for (const Value& flavor : flavors) group.flavors.push_back(readFlavor(flavor, covered));
    if (isQueue_ && std::max(flavors_.size(), resources_.size()) > kMostInQueue) {
      value.fail(fmt::format("a queue may have at most {0} flavors and {0} resources", kMostInQueue));
    }
    fields.finish(draft_.warnings);
    return group;
  }

 private:
  std::string cover(const Value& name) {
    std::string resource = resourceNamed(name.scalar, draft_);
    const auto [first, isNew] =
        resources_.try_emplace(resource.empty() ? name.scalar : resource, name.scalar);
    if (!isNew && first->second == name.scalar) {
      name.fail(
          fmt::format("the resource {} appears twice in {}", quoted(name.scalar), quoted(member_.name)));
    }
    if (!isNew) {
      name.fail(
          fmt::format("{} and {} are both gres/gpu to Slurm; cover it once, with a flavor for each kind",
                      quoted(first->second), quoted(name.scalar)));
    }
    if (resource == kGpu) draft_.gpuSpellings.insert(name.scalar);
    if (resource.empty()) warnOfForeignResource(name, name.scalar, draft_);
    return resource;
  }

  FlavorQuotas readFlavor(const Value& value, const std::vector<std::string_view>& covered) {
    Fields fields(value);
    const Value& name = fields.need("name");
    if (!flavors_.insert(readName(name)).second) {
      name.fail(fmt::format("the flavor {} appears twice in {}", quoted(name.scalar), quoted(member_.name)));
    }
    (isQueue_ ? draft_.queueFlavors : draft_.cohortFlavors).push_back(&name);

    std::vector<std::optional<Quota>> quotas(covered.size());
    for (const Value& entry : fields.need("resources").list()) {
      const Value& resource = Fields(entry).need("name");
      const auto place =
          static_cast<std::size_t>(std::ranges::find(covered, resource.text()) - covered.begin());
      if (place == covered.size()) {
        resource.fail(fmt::format("the resource {} is not among the group's coveredResources{}",
                                  quoted(resource.scalar), didYouMean(resource.scalar, covered)));
      }
      if (quotas[place]) resource.fail(fmt::format("the resource {} appears twice", quoted(resource.scalar)));
      quotas[place] = readQuota(entry);
    }
    fields.finish(draft_.warnings);

    FlavorQuotas flavor{name.scalar, {}};
    for (std::size_t i = 0; i < covered.size(); ++i) {
      const std::optional<Quota>& quota = quotas[i];
      if (!quota) {
        name.fail(fmt::format("the flavor {} lacks a quota for the covered resource {}", quoted(name.scalar),
                              quoted(covered[i])));
      }
      if (!quota->resource.empty()) flavor.quotas.push_back(*quota);
    }
    return flavor;
  }

  Quota readQuota(const Value& value) {
    Fields fields(value);
    Quota quota{resourceNamed(fields.need("name").text(), draft_)};
    const Value& nominal = fields.need("nominalQuota");
    quota.nominal = readAmount(nominal, quota.resource, draft_);
    if (const Value* limit = fields.find("borrowingLimit")) quota.borrowingLimit = readLimit(*limit, quota);
    if (const Value* limit = fields.find("lendingLimit")) {
      quota.lendingLimit = readLimit(*limit, quota);
      if (isQueue_ && readQuantity(*limit).real() > readQuantity(nominal).real()) {
        limit->fail(fmt::format("a queue's lendingLimit ({}) must not exceed its nominalQuota ({})",
                                limit->scalar, nominal.scalar));
      }
    }
    fields.finish(draft_.warnings);
    return quota;
  }

  Amount readLimit(const Value& limit, const Quota& quota) {
    // A queue may yet get a cohort from its partition, so conf/audit/audit.cpp looks at that.
    if (!isQueue_ && member_.parent.empty()) {
      draft_.warnings.add(limit,
                          fmt::format("'{}' has no effect on a cohort without a parentName", limit.key));
    }
    return readAmount(limit, quota.resource, draft_);
  }

  const Member& member_;
  bool isQueue_;
  Draft& draft_;
  std::map<std::string, std::string> resources_;  // Slurm's name to the one written.
  std::set<std::string> flavors_;
};

}  // namespace

std::string resourceNamed(const std::string& name, const Draft& draft) {
  if (std::ranges::count(kGpuSpellings, name) > 0) return std::string(kGpu);
  const bool isSlurms = name == kCpu || name == kMemory || (name.starts_with("gres/") && name != "gres/");
  return isSlurms || draft.outputs.contains(name) ? name : "";
}

void warnOfForeignResource(const Value& at, const std::string& name, Draft& draft) {
  draft.warnings.add(at, fmt::format("the resource {} has no counterpart in Slurm and is ignored{}",
                                     quoted(name), resourceHint(name)));
}

std::string resourceHint(const std::string& name) {
  if (lowercase(name).starts_with("gpu")) return "; did you mean 'gres/gpu'?";
  if (lowercase(name) == "mem") return "; did you mean 'memory'?";
  return didYouMean(name, std::to_array<std::string_view>({kCpu, kMemory, kGpu, kGpuSpellings[0]}));
}

Quantity readQuantity(const Value& value) {
  const std::optional<Quantity> quantity = Quantity::parse(readText(value));
  if (!quantity) {
    value.fail(fmt::format("'{}' must be a quantity such as 8, 500m or 64Gi, but is {}", value.key,
                           quoted(value.scalar)));
  }
  if (quantity->isNegative()) value.fail(fmt::format("'{}' must not be negative", value.key));
  return *quantity;
}

Amount readAmount(const Value& value, const std::string& resource, Draft& draft) {
  const Quantity written = readQuantity(value);
  if (resource == kMemory) return readMemory(value, written.inMebibytes(), draft);
  if (!written.isWhole() && !resource.empty()) {
    draft.warnings.add(value, fmt::format("{} of {} is rounded down to {}", value.scalar, printable(resource),
                                          written.floor()));
  }
  if (written.floor() == kMostAmount && draft.outputs.contains(resource)) {
    draft.warnings.add(value, fmt::format("{} of {} is so much that it counts as no limit; use larger units",
                                          value.scalar, printable(resource)));
  }
  return written.floor();
}

std::vector<ResourceGroup> readResourceGroups(const Value& groups, const Member& member, bool isQueue,
                                              Draft& draft) {
  GroupReader reader(member, isQueue, draft);
  std::vector<ResourceGroup> kept;
  for (const Value& value : readList(groups, 0, kMostGroups)) {
    ResourceGroup group = reader.read(value);
    if (!group.coveredResources.empty()) kept.push_back(std::move(group));
  }
  return kept;
}

}  // namespace cohort
