#include "conf/policy_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "conf/manifests/manifests.hpp"
#include "conf/manifests/times.hpp"

namespace cohort {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostPolicyBytes = std::size_t{16} << 20;  // Of all files together.
constexpr std::int64_t kMostValues = 2'000'000;
constexpr int kMostCohortDepth = 100;

constexpr std::string_view kKueue = "kueue.x-k8s.io";
constexpr std::string_view kKueueConfig = "config.kueue.x-k8s.io";
constexpr std::string_view kOurs = "slurm-cohort";

struct ManifestKind {
  std::string_view name;
  std::string_view group;
  void (*read)(const Manifest&, Draft&);
};

constexpr auto kKinds = std::to_array<ManifestKind>({
    {"ClusterQueue", kKueue, readClusterQueue},
    {"Cohort", kKueue, readCohort},
    {"ResourceFlavor", kKueue, readResourceFlavor},
    {"Topology", kKueue, readTopology},
    {"LocalQueue", kKueue, readLocalQueue},
    {"Configuration", kKueueConfig, readConfiguration},
    {"Settings", kOurs, readSettings},
    {"Loan", kOurs, readLoan},
});

// The *.yaml and *.yml of a folder, by name. Hidden files are editors' leftovers.
std::vector<fs::path> yamlFilesIn(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    const bool isYaml = path.extension() == ".yaml" || path.extension() == ".yml";
    if (isYaml && !path.filename().string().starts_with('.')) paths.push_back(path);
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw InputError(folder.string(), 1, "cannot read the folder: " + error.message());
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<fs::path> policyPaths(const fs::path& given) {
  std::error_code ignored;  // Reading the file reports it.
  const bool isFolder = fs::is_directory(given, ignored);
  if (!isFolder && given.filename() != "cohort.yaml") return {given};

  const fs::path folder = isFolder ? given : given.parent_path();
  std::vector<fs::path> paths = yamlFilesIn(folder / "cohort.d");
  if (fs::exists(fs::symlink_status(folder / "cohort.yaml", ignored)) || (!isFolder && paths.empty())) {
    paths.insert(paths.begin(), folder / "cohort.yaml");
  }
  if (paths.empty()) paths = yamlFilesIn(folder);
  if (paths.empty()) throw InputError(given.string(), 1, "the folder holds no *.yaml file");
  return paths;
}

// Whether the version is older than v1beta2.
bool isOldVersion(const Value& apiVersion, const ManifestKind& kind) {
  const std::string prefix = std::string(kind.group) + "/";
  std::vector<std::string> versions{prefix + "v1beta2", prefix + "v1beta1", prefix + "v1alpha1"};
  if (kind.group == kOurs) versions = {prefix + "v1"};
  if (std::ranges::count(versions, apiVersion.scalar) == 0) {
    apiVersion.failChoice(std::vector<std::string_view>(versions.begin(), versions.end()));
  }
  return apiVersion.scalar != versions.front();
}

// A local time would mean another moment to a scohort in another zone.
void writeTimesInUtc(Value& loanSpec) {
  for (Value& field : loanSpec.children) {
    if ((field.key == "start" || field.key == "end") && field.kind == Value::Kind::Scalar)
      field.scalar = timestampText(readTimestamp(field));
  }
}

// Annotations and the like decide nothing, and need not be for every user's eyes.
InputFile essenceOf(Value manifest, const ManifestKind& kind) {
  std::erase_if(manifest.children, [](const Value& field) { return field.key == "status"; });
  for (Value& field : manifest.children) {
    if (field.key == "metadata")
      std::erase_if(field.children, [](const Value& each) { return each.key != "name"; });
    if (field.key == "spec" && kind.read == readLoan) writeTimesInUtc(field);
  }
  return {*manifest.file, manifest.yaml()};
}

class PolicyReader {
 public:
  explicit PolicyReader(bool wasAccepted) { draft_.wasAccepted = wasAccepted; }

  void readDocument(const Value& document) {
    if (document.kind == Value::Kind::List) return readItems(document);
    if (document.kind == Value::Kind::Scalar) {
      document.fail("expected a manifest with an apiVersion and a kind, but found " +
                    quoted(document.scalar));
    }
    Fields fields(document);
    const Value& kindName = fields.need("kind");
    if (kindName.text().ends_with("List")) return readItems(fields.orEmpty("items"));
    const Value& apiVersion = fields.need("apiVersion");
    if (const ManifestKind* kind = recognize(kindName, apiVersion.text())) {
      found_.push_back({&document, kind});
    }
  }

  LoadedPolicy finish() {
    // The Configuration comes first, since it names resources that quotas may cover.
    std::stable_partition(found_.begin(), found_.end(),
                          [](const Found& each) { return each.kind->group == kKueueConfig; });
    for (const Found& each : found_) {
      const auto read = [&] { readManifest(*each.document, *each.kind); };
      each.kind->read == readLocalQueue ? draft_.readOnceIgnored(read) : read();
    }
    checkFlavors();
    checkLoops();
    checkLoans(draft_);
    for (const Value* name : draft_.topologyNames) warnIfUndefined("Topology", *name);
    completeQueues();
    excludeGpusByTheirOtherNames();
    LoadedPolicy loaded{std::move(draft_.policy), draft_.warnings.lines()};
    std::ranges::move(draft_.ignoredErrors, std::back_inserter(loaded.warnings));
    for (const auto& [key, name] : draft_.slurmNames) loaded.origins[key] = name->where();
    loaded.manifests = std::move(essences_);
    for (const auto& [key, document] : manifests_) loaded.origins[key] = document->where();
    return loaded;
  }

 private:
  struct Found {
    const Value* document;
    const ManifestKind* kind;
  };

  void readItems(const Value& items) {
    for (const Value& item : items.list()) readDocument(item);
  }

  // Null for a kind that is none of ours. A near miss is an error, lest a queue vanish unnoticed.
  const ManifestKind* recognize(const Value& name, std::string_view apiVersion) {
    const std::string_view group = apiVersion.substr(0, apiVersion.find('/'));
    const bool meantForUs = !didYouMean(group, std::array{kKueue, kKueueConfig, kOurs}).empty();
    for (const ManifestKind& kind : kKinds) {
      const bool sharedName = kind.group != kKueue || kind.name == "Topology";
      if (kind.name == name.scalar && (meantForUs || !sharedName)) return &kind;
      if (const std::string hint = didYouMean(name.scalar, {&kind.name, 1}); meantForUs && !hint.empty()) {
        name.fail(fmt::format("unknown kind {}{}", quoted(name.scalar), hint));
      }
    }
    draft_.warnings.add(name, fmt::format("the kind {} of {} has no meaning in Slurm and is ignored",
                                          quoted(name.scalar), printable(group)));
    return nullptr;
  }

  void readManifest(const Value& document, const ManifestKind& kind) {
    Fields fields(document);
    const bool isOld = isOldVersion(fields.need("apiVersion"), kind);
    for (const char* name : {"kind", "status"}) fields.find(name);
    const bool hasName = kind.group == kKueue || kind.read == readLoan;
    const Value* metadata = hasName ? &fields.need("metadata") : fields.find("metadata");
    const std::string name = hasName ? readName(Fields(*metadata).need("name")) : "";
    const Value nothing{Value::Kind::Null, document.line, document.file};
    const Value* spec = kind.group == kKueueConfig ? &document : fields.find("spec");
    if (kind.group == kOurs) draft_.finishOwn(fields);
    if (kind.group == kKueue) fields.finish(draft_.warnings);
    kind.read({name, isOld, spec != nullptr ? *spec : nothing}, draft_);
    essences_.push_back(essenceOf(document, kind));
    if (kind.read == readLocalQueue) return;  // Its name need only be unique in its ClusterQueue.

    const auto [first, isNew] = manifests_.try_emplace(fmt::format("{}/{}", kind.name, name), &document);
    if (!isNew && !(kind.read == readResourceFlavor && dropRepeatedFlavor())) {
      document.fail(fmt::format("{}{} is already defined at {}", kind.name,
                                name.empty() ? "" : " " + quoted(name), first->second->where()));
    }
    if (draft_.policy.queues.size() + draft_.policy.cohorts.size() > kMostMembers / 2) {
      document.fail(fmt::format("more than {} queues and cohorts", kMostMembers / 2));
    }
  }

  // Each team's file may bring its own copy of a flavor.
  bool dropRepeatedFlavor() {
    std::vector<Flavor>& flavors = draft_.policy.flavors;
    const Flavor last = flavors.back();
    flavors.pop_back();
    const Flavor& first = *std::ranges::find(flavors, last.name, &Flavor::name);
    return first.nodeLabels == last.nodeLabels && first.hasTopology == last.hasTopology;
  }

  // Empty if the name is defined.
  std::string undefined(const std::string& kind, const Value& name) const {
    const std::string prefix = kind + "/";
    if (manifests_.contains(prefix + name.scalar)) return "";
    std::vector<std::string_view> names;
    for (auto each = manifests_.lower_bound(prefix);
         each != manifests_.end() && each->first.starts_with(prefix) && names.size() < 100; ++each) {
      names.push_back(std::string_view(each->first).substr(prefix.size()));
    }
    return fmt::format("there is no {} named {}{}", kind, quoted(name.scalar),
                       didYouMean(name.scalar, names));
  }

  void warnIfUndefined(const std::string& kind, const Value& name) {
    if (const std::string cause = undefined(kind, name); !cause.empty()) draft_.warnings.add(name, cause);
  }

  // A job would go to this queue, and without it escape every quota.
  void needQueue(const Value& name) const {
    if (const std::string cause = undefined("ClusterQueue", name); !cause.empty()) name.fail(cause);
  }

  // Gives each ClusterQueue what other manifests say of it.
  void completeQueues() {
    std::map<std::string_view, ClusterQueue*> queues;
    for (ClusterQueue& queue : draft_.policy.queues) queues[queue.name] = &queue;
    if (draft_.defaultQueue != nullptr) needQueue(*draft_.defaultQueue);
    for (const QueueSettings& settings : draft_.queueSettings) {
      if (settings.hasMatch) needQueue(*settings.name);
      warnIfUndefined("ClusterQueue", *settings.name);
      if (const auto queue = queues.find(settings.name->scalar); queue != queues.end()) {
        queue->second->userPreemption = settings.userPreemption;
        queue->second->maxBorrowTime = settings.maxBorrowTime;
      }
    }
    for (const auto& [name, users] : draft_.localQueues) {
      const auto queue = queues.find(name);
      for (const auto& [user, local] : users) {
        warnIfUndefined("ClusterQueue", *local.second);
        if (queue != queues.end()) queue->second->localQueues[user] = local.first;
      }
    }
  }

  void checkFlavors() {
    const auto isMissing = [&](const Value* name) {
      return !manifests_.contains("ResourceFlavor/" + name->scalar);
    };
    if (const auto first = std::ranges::find_if(draft_.queueFlavors, isMissing);
        first != draft_.queueFlavors.end()) {
      std::set<std::string> others;
      for (const Value* name : draft_.queueFlavors) {
        if (isMissing(name) && name->scalar != (*first)->scalar && others.size() < 10)
          others.insert(quoted(name->scalar));
      }
      (*first)->fail(undefined("ResourceFlavor", **first) +
                     (others.empty() ? "" : fmt::format(" (also missing: {})", fmt::join(others, ", "))));
    }
    // No job can use a flavor that only cohorts list, but its quota still counts in shares.
    std::set<std::string> added;
    for (const Value* name : draft_.cohortFlavors) {
      if (!isMissing(name) || !added.insert(name->scalar).second) continue;
      warnIfUndefined("ResourceFlavor", *name);
      draft_.policy.flavors.push_back({name->scalar});
    }
  }

  void checkLoops() const {
    std::map<std::string_view, std::string_view> parents;
    for (const Member& cohort : draft_.policy.cohorts) parents[cohort.name] = cohort.parent;
    for (const Member& cohort : draft_.policy.cohorts) {
      std::vector<std::string_view> path{cohort.name};
      for (auto up = parents.find(cohort.parent); up != parents.end(); up = parents.find(up->second)) {
        const auto seen = std::ranges::find(path, up->first);
        if (seen != path.end()) {
          manifests_.at("Cohort/" + std::string(up->first))
              ->fail(fmt::format("the cohorts' parentName links form a loop: {} -> {}",
                                 fmt::join(seen, path.end(), " -> "), up->first));
        }
        path.push_back(up->first);
        if (path.size() > kMostCohortDepth) {
          manifests_.at("Cohort/" + cohort.name)
              ->fail(fmt::format("cohorts are nested deeper than the limit of {}", kMostCohortDepth));
        }
      }
    }
  }

  // "nvidia.com/" excludes gres/gpu, unless some quota is written for GPUs under a name that still counts.
  void excludeGpusByTheirOtherNames() {
    std::vector<std::string>& prefixes = draft_.policy.excludedResourcePrefixes;
    const auto excluded = [&](std::string_view name) {
      return std::ranges::any_of(prefixes,
                                 [&](const std::string& prefix) { return name.starts_with(prefix); });
    };
    if (std::ranges::any_of(kGpuSpellings, excluded) && std::ranges::all_of(draft_.gpuSpellings, excluded)) {
      prefixes.emplace_back(kGpu);
    }
  }

  Draft draft_;
  std::vector<Found> found_;
  std::map<std::string, const Value*> manifests_;
  std::vector<InputFile> essences_;
};

LoadedPolicy parse(const std::vector<InputFile>& files, bool wasAccepted) {
  std::vector<Value> documents;
  std::int64_t budget = kMostValues;
  for (const InputFile& file : files)
    std::ranges::move(parseYaml(file, budget), std::back_inserter(documents));
  // An empty file is more likely an accident than a wish to lift every quota.
  if (documents.empty()) {
    throw InputError(files.empty() ? "cohort.yaml" : files[0].path, 1, "the policy holds no manifest");
  }

  PolicyReader reader(wasAccepted);
  for (const Value& document : documents) reader.readDocument(document);
  return reader.finish();
}

}  // namespace

std::vector<InputFile> readPolicyFiles(const fs::path& fileOrFolder) {
  std::vector<InputFile> files;
  std::size_t bytes = 0;
  for (const fs::path& path : policyPaths(fileOrFolder)) {
    bytes += files.emplace_back(readInput(path, kMostPolicyBytes)).text.size();
    if (bytes > kMostPolicyBytes) {
      throw InputError(
          path.string(), 1,
          fmt::format("the policy's files are larger than the limit of {} MiB", kMostPolicyBytes >> 20));
    }
  }
  return files;
}

std::vector<InputFile> readPolicyFilesWith(const fs::path& part, const fs::path& rest) {
  std::vector<InputFile> files = readPolicyFiles(rest);
  std::erase_if(files,
                [&](const InputFile& file) { return fs::path(file.path).filename() == part.filename(); });
  files.push_back(readInput(part, kMostPolicyBytes));
  return files;
}

LoadedPolicy parsePolicy(const std::vector<InputFile>& files) { return parse(files, false); }

LoadedPolicy parseAcceptedPolicy(const std::vector<InputFile>& files) { return parse(files, true); }

}  // namespace cohort
