#include "plugin/engine/usage_keeper.hpp"

#include <fmt/format.h>

#include <utility>

#include "conf/usage_file.hpp"
#include "plugin/engine/metrics.hpp"
#include "plugin/slurm/cluster/controller.hpp"

namespace cohort {
namespace {

constexpr std::size_t kMostUsageBytes = std::size_t{256} << 20;

}  // namespace

UsageKeeper::UsageKeeper(const std::filesystem::path& stateFolder) : path_(stateFolder / kUsageFile) {}

History UsageKeeper::load() {
  saved_ = {};
  try {
    if (std::filesystem::exists(path_)) saved_ = parseUsage(readInput(path_, kMostUsageBytes));
  } catch (const std::runtime_error& error) {
    slurm::logError(fmt::format("{}; the history of usage begins anew", error.what()));
  }
  return saved_;
}

void UsageKeeper::save(const History& history) {
  if (history == saved_) return;
  try {
    replaceFile(path_, usageText(history));
    saved_ = history;
    isFailing_ = false;
  } catch (const std::system_error& error) {
    if (!std::exchange(isFailing_, true))
      slurm::logError(fmt::format("cannot keep the history of usage: {}", error.what()));
  }
}

}  // namespace cohort
