#include "plugin/engine/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "conf/audit/slurm_names.hpp"
#include "plugin/engine/metrics.hpp"
#include "plugin/slurm/cluster/accounts.hpp"
#include "topology/fabric_reader.hpp"

namespace cohort {
namespace {

namespace fs = std::filesystem;

// The saved policy is this line, and then each file's path and text, both ended by a zero byte.
constexpr std::string_view kSignature = "slurm-cohort policy 1";
constexpr std::string_view kEnd("\0", 1);
constexpr std::size_t kMostSavedBytes = std::size_t{64} << 20;

fs::path savedPath(const slurm::Configuration& configuration) {
  return fs::path(configuration.stateFolder) / "cohort_policy";
}

void save(const fs::path& path, const std::vector<InputFile>& files) {
  std::string content = fmt::format("{}\n", kSignature);
  for (const InputFile& file : files) content.append(file.path).append(kEnd).append(file.text).append(kEnd);
  try {
    replaceFile(path, content);
  } catch (const std::system_error& error) {
    slurm::logError(fmt::format("cannot keep the policy for the next start: {}", error.what()));
  }
}

std::vector<InputFile> restore(const fs::path& path) {
  const InputFile saved = readInput(path, kMostSavedBytes);
  std::string_view content = saved.text;
  if (takeField(content, "\n") != kSignature || !content.ends_with(kEnd)) {
    throw InputError(saved.path, 1, "this is no saved policy");
  }
  std::vector<InputFile> files;
  while (!content.empty()) {
    InputFile& file = files.emplace_back();
    file.path = takeField(content, kEnd);
    file.text = takeField(content, kEnd);
  }
  return files;
}

Setup withPolicy(LoadedPolicy loaded) {
  Setup setup{std::move(loaded)};
  for (const ClusterQueue& queue : setup.loaded.policy.queues) setup.queues.insert(queue.name);
  return setup;
}

void addFabric(Setup& setup, const slurm::Configuration& configuration) {
  LoadedFabric loaded =
      siteFabric(configuration.confFolder, {configuration.topologyPlugin, configuration.topologyParam});
  setup.fabric = std::move(loaded.fabric);
  std::ranges::move(loaded.warnings, std::back_inserter(setup.loaded.warnings));
}

void addMachines(Setup& setup, const slurm::Configuration& configuration) {
  setup.machines = Machines(setup.settings(), fs::path(configuration.confFolder) / "gres.conf");
}

// Whether there is a last good policy, and it is another than this.
bool wouldDisplace(const std::vector<InputFile>& files, const fs::path& saved) {
  try {
    return !std::ranges::equal(files, restore(saved), {}, &InputFile::text, &InputFile::text);
  } catch (const InputError&) {
    return false;
  }
}

// An unknown account is a reason to keep the policy in force, but none to stay down: it may yet be added.
void checkNames(Setup& setup, const std::vector<InputFile>& files,
                const slurm::Configuration& configuration) {
  try {
    checkSlurmNames(setup.loaded.origins, slurm::accounting());
  } catch (const InputError& error) {
    if (wouldDisplace(files, savedPath(configuration))) throw;
    setup.loaded.warnings.emplace_back(error.what());
  }
}

Setup lastGoodSetup(const slurm::Configuration& configuration) {
  Setup setup = withPolicy(parseAcceptedPolicy(restore(savedPath(configuration))));
  setup.isFallback = true;
  for (const auto add : {addFabric, addMachines}) {
    try {
      add(setup, configuration);
    } catch (const std::runtime_error& error) {
      slurm::logError(fmt::format("{}; placing jobs without this file", error.what()));
    }
  }
  return setup;
}

}  // namespace

Setup readSetup(const slurm::Configuration& configuration) {
  const std::vector<InputFile> files = readPolicyFiles(fs::path(configuration.confFolder) / "cohort.yaml");
  Setup setup = withPolicy(parsePolicy(files));
  checkNames(setup, files, configuration);
  addFabric(setup, configuration);
  addMachines(setup, configuration);
  save(savedPath(configuration), files);
  return setup;
}

Setup startingSetup(const slurm::Configuration& configuration) {
  try {
    return readSetup(configuration);
  } catch (const std::runtime_error& error) {
    if (!fs::exists(savedPath(configuration))) throw;
    try {
      Setup setup = lastGoodSetup(configuration);
      slurm::logError(fmt::format("{}; the last good policy stays in force", error.what()));
      return setup;
    } catch (const InputError& damage) {
      slurm::logError(fmt::format("the last good policy is of no use: {}", damage.what()));
    }
    throw;
  }
}

}  // namespace cohort
