#include "plugin/engine/publisher.hpp"

#include <fmt/core.h>

#include <utility>

#include "conf/published.hpp"
#include "conf/usage_file.hpp"
#include "plugin/engine/metrics.hpp"
#include "plugin/slurm/cluster/controller.hpp"
#include "plugin/slurm/cluster/parameters.hpp"

namespace cohort {
namespace {

namespace fs = std::filesystem;

// Every `scontrol show config` carries the items.
constexpr std::size_t kMostItemBytes = std::size_t{64} << 10;
constexpr Time kObservationPause = 5;

fs::path statePath(const char* name) { return fs::path(slurm::configuration().stateFolder) / name; }

void save(const fs::path& path, const std::string& text) {
  try {
    replaceFile(path, text);
  } catch (const std::system_error& error) {
    slurm::logError(error.what());
  }
}

// A file that cannot be read is set aside, and never overwritten.
template <typename Content>
Content restore(const fs::path& path, Content (*read)(const fs::path&), bool mayWrite) {
  std::error_code ignored;
  try {
    return fs::exists(path, ignored) ? read(path) : Content();
  } catch (const InputError& error) {
    if (!mayWrite) return {};
    const std::string aside = fmt::format("{}.{}", path.string(), std::time(nullptr));
    fs::rename(path, aside, ignored);
    slurm::logError(fmt::format("{}; it is kept as {}", error.what(), aside));
    return {};
  }
}

// As many of the newest versions as fit.
std::string itemOf(const PolicyHistory& history) {
  for (std::size_t count = history.versions().size(); count > 0; count /= 2) {
    std::string item = publishedItem(kPublishedPolicies, history.text(count));
    if (item.size() <= kMostItemBytes) return item;
  }
  slurm::logInfo("the policy is too large to publish, so scohort needs a copy of it on login nodes");
  return "";
}

}  // namespace

void Publisher::follow(const std::shared_ptr<const Setup>& setup, Observer& observer, Time now) {
  bool isNew = std::exchange(setup_, setup) != setup;
  if (const bool inCharge = slurm::inCharge(); std::exchange(inCharge_, inCharge) != inCharge) isNew = true;
  if (inCharge_ && followPartitions(now)) isNew = true;
  if (isNew) adoptPolicy(observer, now);
  if (followObservation(observer.observation(), now)) isNew = true;
  // Reading slurm.conf again wipes the items.
  if (isNew || slurm::priorityParameters().size() != publishedSize_) publish();
}

void Publisher::publishUsage(const History& history) {
  usageItem_ = publishedItem(kPublishedUsage, usageText(history));
  publishedSize_ = SIZE_MAX;
}

// Slurm's times of change are whole seconds, so one that equals the last look may be news.
bool Publisher::followPartitions(Time now) {
  if (slurm::lastChanges().partitions < std::exchange(partitionsReadAt_, now)) return false;
  std::map<std::string, std::string> qos;
  for (const Partition& partition : slurm::partitions()) {
    if (!partition.qos.empty()) qos[partition.name] = partition.qos;
  }
  return std::exchange(qosOfPartition_, qos) != qos;
}

// From the files each time, since the other controller may have been in charge meanwhile.
void Publisher::adoptPolicy(Observer& observer, Time now) {
  PolicyHistory history = restore(statePath(kPolicyHistoryFile), PolicyHistory::read, inCharge_);
  const bool keepsQos = !inCharge_ && !history.versions().empty();
  if (history.add(now, setup_->loaded.manifests,
                  keepsQos ? history.versions().back().qosOfPartition : qosOfPartition_) &&
      inCharge_) {
    save(statePath(kPolicyHistoryFile), history.text());
  }
  policiesItem_ = itemOf(history);
  checksumItem_ = publishedItem(kPublishedChecksum, checksumOf(setup_->loaded.manifests));

  const Time since = history.versions().back().since;
  if (observer.observation().since != since) {
    const Observation saved = restore(statePath(kObservationFile), readObservation, inCharge_);
    observer.resume(saved.since == since ? saved : Observation{since});
  }
  observationItem_.clear();
  published_ = {};
  observedAt_ = 0;
}

bool Publisher::followObservation(const Observation& observation, Time now) {
  if (!setup_->settings().observeOnly || now < observedAt_ + kObservationPause || observation == published_)
    return false;
  observedAt_ = now;
  const std::string text = observationText(observation);
  observationItem_ = publishedItem(kPublishedObservation, text);
  // On a thread of its own, so that a file system that hangs stops nothing else.
  if (inCharge_ &&
      (!saving_.valid() || saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)) {
    saving_ = std::async(std::launch::async, save, statePath(kObservationFile), text);
    published_ = observation;
  }
  return true;
}

void Publisher::publish() {
  std::string parameters = withoutPublished(slurm::priorityParameters());
  const auto append = [&](const std::string& item) {
    if (!item.empty() && item.size() <= kMostItemBytes) parameters += (parameters.empty() ? "" : ",") + item;
  };
  append(slurm::partitionsArePrivate() || policiesItem_.empty() ? checksumItem_ : policiesItem_);
  if (!slurm::partitionsArePrivate() && !slurm::usageIsPrivate()) {
    append(observationItem_);
    append(usageItem_);
  }
  slurm::setPriorityParameters(parameters);
  publishedSize_ = parameters.size();
}

}  // namespace cohort
